-- Keyless messages and spread groups, in interleavings that a running process meets only by chance.
begin;
select plan(13);
select pg_temp.add_route('orders', group_by => 'json:/customer', traits => '{"type": "log"}');

-- Parks one message in a step of its own.
create function pg_temp.arrive(label text, kafka_key bytea, partition integer default 0) returns text
language sql
return pg_temp.step(1, nextval('steps'), 'renew', array[label], kafka_key => kafka_key, partition => partition, blocks_spread => true);

create function pg_temp.id_of(label text) returns bigint
language sql return (select id from siding._messages where body = label::bytea);

create function pg_temp.clearance(group_key bytea, partition integer) returns bytea
language sql return siding._group_tag(sha256(group_key)) || siding._topic_tag('q') || int4send(partition) || int4send(0);

select pg_temp.step(1, 1, 'acquire');

-- A follower was fixed too, and the drain is reading it just as the keyless message arrives in its group.
select pg_temp.arrive('A1', 'a'), pg_temp.arrive('2', 'a'), pg_temp.arrive('A3', 'a');
select siding.fix(pg_temp.id_of('A3'), 'A3'::bytea);
select is(pg_temp.round(10, 1), 'A3', 'a fixed message is marked for reading wherever it stands');
select siding.regroup(pg_temp.id_of('2'), 'A'), pg_temp.step(1, nextval('steps'), 'renew');
select is(pg_temp.parked(), 'A1 2 A3', 'a keyless message goes ahead of a follower that is being read');
select pg_temp.round(10, 2, takeover_ms => -1), pg_temp.report(), siding.skip_group('orders', 'A'), siding.release('orders', 'A');

-- The spread of a group ends with its messages, although its row is still there.
select pg_temp.arrive('B1', 'b', 0), pg_temp.arrive('B2', 'b', 1);
select is((select state from siding.parked_groups where group_key = 'B'), 'blocked', 'a spread group is blocked');
select siding.skip_group('orders', 'B'), pg_temp.arrive('B3', 'b', 1);
select is(pg_temp.round(20, 1), 'B3', 'once its messages are skipped, a later one is not taken for spread');
select pg_temp.arrive('B4', 'b', 0);
select is(pg_temp.round(20, 2, '{B3}'), '', 'but a new spread blocks it again');

-- A full buffer or an outage parks messages without a look-up, while another process is sending from partition 1.
select siding._note_cleared(pg_temp.route(), 2, 1, pg_temp.clearance('F', 1) || pg_temp.clearance('G', 1), now() + '1 hour');
select pg_temp.arrive('F1', 'f', 0), pg_temp.arrive('G1', 'g', 1);
select is(pg_temp.round(20, 3), 'G1', 'a group that another process has in another partition is not sent');
select is((select last_error from siding.parked_groups where group_key = 'F'), (select siding._spread_error(r) from siding._routes r), 'but blocked as spread');

-- Two messages are fixed, perhaps to name one other group, while a try of the first is in doubt.
select pg_temp.arrive('H1', 'h'), pg_temp.arrive('H2', 'h');
select siding.fix(pg_temp.id_of('H1'), 'H1'::bytea), siding.fix(pg_temp.id_of('H2'), 'H2'::bytea);
select siding._note_doubts(pg_temp.route(), array[siding._group_tag(sha256('H'))], '{null}', array[now() + '1 hour']);
select is(pg_temp.round(20, 4), '', 'the second is not read, and so not moved, before the first');
delete from siding._doubts;
select siding.release('orders', 'H');
select is(pg_temp.round(20, 5), 'H1', 'which is read once the doubt has ended');
select siding.hold('orders', 'H');

-- A keyless message is on its way to a group that cannot take it yet, because a subscriber is sending from there.
select pg_temp.arrive('5', 'c'), pg_temp.arrive('C6', 'c'), pg_temp.arrive('D7', 'd'), pg_temp.arrive('8', 'x');
select siding._note_cleared(pg_temp.route(), 2, 2, pg_temp.clearance('E', 0), now() + '1 hour');
select siding.regroup(pg_temp.id_of('5'), 'E');

create temporary table job as select * from siding._plan(pg_temp.route(), 30, 60000, null, false, null, null);

-- A round of a `siding drain` that has one slot.
create function pg_temp.job_round(number bigint, out taken integer, out marked integer)
language sql as $$
    select r.taken, r.marked
    from job, siding._round(pg_temp.route(), 30, number, 60000, 0, false, 1, 0, 0, 0, 1000000, 1000000, started_at, through_id, false,
                            '{}', '{}', '{}', '{}', '{}', '{}') r
$$;

select is((select marked from pg_temp.job_round(1)), 0, 'a follower waits for a message that is changing its group');
select is((select marked from pg_temp.job_round(2)), 1, 'and does not keep a job from the groups behind it');
select is((select taken from pg_temp.job_round(3)), 0, 'looking at it again is no progress, so the job can end');
delete from siding._clearances;
select marked from pg_temp.job_round(4); -- it takes E, which regroup has held
select is((select marked from pg_temp.job_round(5)), 1, 'it is sent if the message arrives in time');
