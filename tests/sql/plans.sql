-- Plans made while the tables were vacuumed and empty stay index probes once they are large.
-- It commits, because VACUUM cannot run in a transaction.
\ir support/reads.sql
select plan(3);

-- Parks two groups, and drains them. Returns how many tuples that read.
create function pg_temp.park_and_drain() returns numeric
language plpgsql as $$
declare
    v_before numeric := pg_temp.tuples_read();
begin
    perform pg_temp.step(1, nextval('steps'), 'renew', '{A1,A2,B1}', look_ups => array[sha256('A'), sha256('Z')]);
    assert pg_temp.round(10, nextval('rounds'), wanted => 2) = 'A1 B1';
    assert pg_temp.round(10, nextval('rounds'), '{A1,B1}', wanted => 0) = 'A2';
    assert pg_temp.round(10, nextval('rounds'), '{A2}', wanted => 0) = '';
    return pg_temp.tuples_read() - v_before;
end $$;

-- 4,000 groups that are due later, half of them held, and one group of 4,000 messages.
create procedure pg_temp.grow()
language plpgsql as $$
begin
    for v_batch in 1..4 loop
        perform pg_temp.step(1, nextval('steps'), 'renew',
                             array(select format('g%s-%s-1', v_batch, n) from generate_series(1, 1000) n)
                             || array(select 'H' || v_batch * 1000 + n from generate_series(1, 1000) n));
    end loop;
    update siding._group_states set due_at = now() + interval '1 day';
    insert into siding._holds select route_id, key_hash, spelling, now() from siding._groups where id % 2 = 0 and key <> 'H';
end $$;

vacuum analyze;

select pg_temp.step(1, 1, 'acquire');
select count(pg_temp.park_and_drain()) from generate_series(1, 10);
call pg_temp.grow();
call pg_temp.outlast_transactions();
select pg_temp.park_and_drain(); -- passes over the index entries that growing has left dead

select cmp_ok(pg_temp.park_and_drain(), '<', 1000::numeric, 'steps and rounds read only what they touch');

begin;
update siding._group_states set due_at = now() where group_id = pg_temp.group_of('H');
select pg_temp.tuples_read() as before \gset
select pg_temp.round(10, nextval('rounds'), wanted => 1) as first \gset
select pg_temp.round(10, nextval('rounds'), array[:'first'], wanted => 0) as second \gset
select is(:'first' || ' ' || :'second', 'H1001 H1002', 'a huge group is drained from its start');
select cmp_ok(pg_temp.tuples_read() - :before, '<', 1000::numeric, 'and its next message is found by a probe');
commit;
