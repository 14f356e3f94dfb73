"""plpgsql_check over schema siding. `./dev lint` runs this; its name keeps it out of `./dev test`."""

# A trigger function is checked once for each table or view that uses it.
FUNCTIONS = """
    select distinct p.oid, p.oid::regprocedure::text as name, coalesce(t.tgrelid, 0) as relation,
           t.tgoldtable as old_table, t.tgnewtable as new_table
    from pg_proc p
    join pg_language l on l.oid = p.prolang
    left join pg_trigger t on t.tgfoid = p.oid
    where p.pronamespace = 'siding'::regnamespace and l.lanname = 'plpgsql'
    order by name
"""

CHECK = """
    select * from plpgsql_check_function(%s::oid::regprocedure, %s::oid::regclass, fatal_errors => false,
                                         oldtable => %s::name, newtable => %s::name)
"""


def test_plpgsql_check_finds_nothing(migrated):
    migrated.execute("create extension plpgsql_check schema public")
    functions = migrated.rows(FUNCTIONS)

    findings = [
        f"{each.name}: {line}"
        for each in functions
        for line in migrated.column(CHECK, each.oid, each.relation, each.old_table, each.new_table)
    ]

    assert functions
    assert not findings, "\n".join(findings)
