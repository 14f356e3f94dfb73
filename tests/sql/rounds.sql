-- A round applies once, in order, and only to the groups that its drain has claimed.
begin;
select plan(18);
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew', '{A1,A2,A3,A4}');

select is(pg_temp.round(10, 1), 'A1', 'a round marks the first message');
select is(pg_temp.round(10, 2, '{A1}'), 'A2', 'a delivery brings the next');
select is(pg_temp.round(10, 2, '{A1}'), 'A2', 'a round sent twice gives the same answer');
select is(pg_temp.parked(), 'A2 A3 A4', 'and removes nothing more');
select is(pg_temp.round(10, 3, '{A2}'), 'A3', 'the next round applies');
select is(pg_temp.round(10, 2, '{A1}'), 'dead', 'a late copy of an earlier round does not');
select is(pg_temp.parked(), 'A3 A4', 'and leaves the marked message');

select pg_temp.report();
select is(pg_temp.round(20, 1), '', 'a claimed group is not taken during the wait');
select is(pg_temp.round(20, 2, '{A3}'), '', 'nor handed in by another drain');
select is(pg_temp.parked(), 'A3 A4', 'whose word removes nothing');

select pg_temp.round(10, 4, takeover_ms => -1), pg_temp.report();
select is(pg_temp.round(20, 3), 'A3', 'after the wait it is taken, from the message that was open');
select is(pg_temp.round(10, 5, '{A3}'), 'dead', 'the former drain is fenced off');
select is(pg_temp.parked(), 'A3 A4', 'and removes nothing');

select is(pg_temp.round(20, 4, '{A3}'), 'A4', 'the successor goes on');
select is(pg_temp.round(20, 5, '{A4}'), '', 'to the end of the group');
select is_empty('select * from siding.parked_groups', 'which is then no longer parked');

select pg_temp.step(1, 3, 'renew', '{A5}');
select is(pg_temp.round(20, 6), 'A5', 'a message parked just after its group was emptied is not stranded');

select pg_temp.step(1, 4, 'renew', '{B1}');
select siding._round(pg_temp.route(), 20, 7, 60000, 0, false, 0, 0, 0, 0, 1000000, 1000000, null, null, false,
                     array[pg_temp.group_of('A')], '{false}', array[md5('A5')::uuid], '{null}', '{true}', '{}');
select is(pg_temp.round(20, 8, wanted => 1), 'A5', 'a mark that is given back unsent keeps its place in the queue');
