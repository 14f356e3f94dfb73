-- Counts what the engine reads, with the statistics held still.

-- Rows and index entries of schema siding that this connection has read and not yet reported.
create function pg_temp.tuples_read() returns numeric
language sql return (select sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid))
                     from pg_class where relnamespace = 'siding'::regnamespace);

create function pg_temp.messages_read() returns numeric
language sql return pg_stat_get_xact_tuples_returned('siding._messages'::regclass)
    + (select sum(pg_stat_get_xact_tuples_returned(indexrelid)) from pg_index where indrelid = 'siding._messages'::regclass);

create temporary sequence rounds;

-- No entry counts as dead while an older transaction is open, be it another test's in another database.
create procedure pg_temp.outlast_transactions()
language plpgsql as $$
declare
    v_grown xid8 := pg_snapshot_xmax(pg_current_snapshot());
begin
    while pg_snapshot_xmin(pg_current_snapshot()) < v_grown loop
        perform pg_sleep(0.05);
        commit;
    end loop;
end $$;

do $$
declare
    v_table regclass;
begin
    for v_table in select oid from pg_class where relnamespace = 'siding'::regnamespace and relkind = 'r' loop
        execute format('alter table %s set (autovacuum_enabled = false)', v_table);
    end loop;
end $$;
