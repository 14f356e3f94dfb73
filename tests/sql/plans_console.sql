-- The console's own statements read no message, and find a few rows of a long history without reading the rest.
-- It commits, because VACUUM cannot run in a transaction.
\ir support/reads.sql
select no_plan();

\set history `cat engine/console/statements/history.sql`
\set groups `cat engine/console/statements/groups.sql`
\set reasons `cat engine/console/statements/reasons.sql`
\set variants `cat engine/console/statements/variants.sql`

insert into siding._history (occurred_at, actor, action, route, group_key)
values ('2020-01-01', 'Anna', 'pause', 'orders', null), ('2020-01-02', 'siding', 'park', 'orders', 'Customer-17');
insert into siding._history (actor, action, route, group_key)
select case when n % 10 = 0 then 'bert' else 'siding' end, case when n % 10 = 0 then 'release' else 'park' end, 'orders', 'c' || n
from generate_series(1, 20000) n;
select pg_temp.park_all(array_agg(('g' || n)::bytea), array_agg('{}'::bytea),
                        array_agg(format('HTTP 422: order %s: plant %s is shut', n, n % 2)))
from generate_series(1, 1000) n;
vacuum analyze;

-- Runs a statement as the console does, planned for its values. It must give `row_count` rows, and read no message.
create function pg_temp.check(name text, statement text, fields jsonb, row_count integer, tuples_max numeric) returns setof text
language plpgsql as $$
declare
    v_tuples   numeric := pg_temp.tuples_read();
    v_messages numeric := pg_temp.messages_read();
    v_rows     integer;
begin
    for v_number in reverse 10 .. 1 loop
        statement := replace(statement, '$' || v_number, quote_nullable(fields ->> v_number::text));
    end loop;
    execute statement;
    get diagnostics v_rows = row_count;
    return next is(v_rows, row_count, name);
    return next cmp_ok(pg_temp.tuples_read() - v_tuples, '<', tuples_max, name || ' reads little');
    return next is(pg_temp.messages_read(), v_messages, name || ' reads no message');
end $$;

select pg_temp.check(name, :'history', fields::jsonb, row_count, 500) from (values
    ('the newest page', '{}', 26),
    ('an old page', '{"8": 100}', 26),
    ('the page before the second', '{"9": 20970}', 26),
    ('a key as it is typed', '{"3": " CUSTOMER-17 "}', 1),
    ('a person', '{"4": "Anna"}', 1),
    ('nobody', '{"4": "cleo"}', 0),
    ('an action', '{"5": "pause"}', 1),
    ('a day', '{"6": "2020-01-01", "7": "2020-01-02"}', 1),
    ('all of them', '{"1": "orders", "4": "Anna", "5": "pause", "7": "2021-01-01"}', 1)
) t (name, fields, row_count);

-- Each may read the 1,000 groups and their states twice, by an index.
select pg_temp.check('the reasons', :'reasons', '{}', 1, 9000);
select pg_temp.check('their variants', :'variants', '{}', 2, 9000);
select pg_temp.check('a variant''s groups', :'groups', '{"3": "HTTP 422: order #: plant 1 is shut"}', 500, 9000);
select pg_temp.check('the total of groups', format('select count(*) from (%s) listed', :'groups'), '{"5": "none"}', 1, 9000);

create function pg_temp.plan_of(query text) returns jsonb
language plpgsql as $$
declare
    v_plan json;
begin
    execute 'explain (verbose, format json) ' || query into v_plan;
    return v_plan -> 0 -> 'Plan';
end $$;
select cmp_ok((pg_temp.plan_of('select * from siding.parked_groups') ->> 'Total Cost')::numeric, '<',
              (select boot_val::numeric / 100 from pg_settings where name = 'jit_above_cost'),
              'a hundred times as many whole groups would still be read without compiling the query');
select ok(jsonb_path_query_first(pg_temp.plan_of('select * from siding.parked_groups order by oldest_at limit 9'),
                                 'strict $.** ? (@."Node Type" == "Sort")')::text !~ 'SubPlan',
          'their look-ups are made only for the rows that a limit lets through');

select pg_temp.park_all(array[convert_to('Müller', 'UTF8'), convert_to(e'Mu\u0308ller AG', 'UTF8'), convert_to('MÜLLER ', 'UTF8'), 'Miller'],
                        array_fill('{}'::bytea, '{4}'), array_fill('refused'::text, '{4}'));
select pg_temp.check('a key without its accents', :'groups', '{"4": "muller"}', 3, 9000);
select pg_temp.check('a key with them', :'groups', '{"4": "müller"}', 2, 9000);
