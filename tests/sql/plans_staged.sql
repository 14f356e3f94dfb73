-- What a sequence costs does not grow with what its group has staged, although the plans were made on small tables.
\ir support/reads.sql
select plan(3);

update siding._routes set table_only = true, ordering = jsonb_populate_record(
    null::siding._ordering, '{"kind": "sequence", "wait_ms": 3600000, "remember_ms": 3600000, "start": 1, "step": 1}');

-- Stages the next number and drains it. Returns how many tuples that read.
create function pg_temp.pass(n integer) returns numeric
language plpgsql as $$
declare
    v_before numeric := pg_temp.tuples_read();
begin
    perform pg_temp.stage(n);
    assert pg_temp.round(10, nextval('rounds')) = 'A' || n;
    assert pg_temp.round(10, nextval('rounds'), array['A' || n]) = '';
    return pg_temp.tuples_read() - v_before;
end $$;

select pg_temp.step(1, 1, 'acquire');
-- At this size the index of staged messages is the taller one, and so looks the dearer.
select pg_temp.stage(variadic array(select generate_series(101, 400)));
select count(pg_temp.pass(n)) from generate_series(1, 10) n;
select pg_temp.stage(variadic array(select generate_series(1001, 5000)));
call pg_temp.outlast_transactions();
select pg_temp.pass(11); -- passes over dead index entries

select cmp_ok(pg_temp.pass(12), '<', 1000::numeric, 'a number passes by thousands that wait');
select is((select message_count from siding.parked_groups), 4300::bigint, 'which stay');
select is((select waiting_for from siding.parked_groups), 'number 13', 'and wait for the next');
