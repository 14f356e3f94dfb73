-- A batch is replaced by its parts once, and only by the drain that has claimed it.
begin;
select plan(7);
update siding._routes set splits = true;
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew', '{(unsplit)1}');
update siding._routes set traits.type = 'table';
select id as batch from siding._messages \gset

create function pg_temp.record_parts(token bigint, batch bigint, identity text) returns bigint
language plpgsql as $$
begin
    perform siding._record_parts(pg_temp.route(), array[token], array[batch], array[md5(identity)::uuid], array[''::bytea], '{0}', '{3}',
                                 array[md5('A1'), md5('B1'), md5('A2')]::uuid[], '{A,B,A}', '{A1,B1,A2}', '{null,null,null}',
                                 '{null,null,null}');
    return (select count(*) from siding._inbox);
end $$;

select is(pg_temp.round(10, 1), '(unsplit)1', 'a round marks the batch');
select is(pg_temp.record_parts(20, :batch, '(unsplit)1'), 0::bigint, 'another drain cannot replace it');
select is(pg_temp.record_parts(10, :batch, 'before a fix'), 0::bigint, 'nor can the parts of another body');
select is(pg_temp.record_parts(10, :batch, '(unsplit)1'), 3::bigint, 'its own drain can');
select is(pg_temp.record_parts(10, :batch, '(unsplit)1'), 3::bigint, 'and a call that is sent again adds nothing');
select is((siding._plan(pg_temp.route(), 30, 60000, null, false, null, null)).through_id >= :batch, true,
          'a run of siding drain that starts now covers the parts');
select pg_temp.round(10, 2, takeover_ms => -1), pg_temp.report(), pg_temp.round(20, 1), pg_temp.report();
select is(pg_temp.parked(), 'A1 A2 B1', 'the parts join their groups in the order of the batch');
