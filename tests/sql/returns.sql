-- What is parked while a queue may have further returned messages waits until its owner has seen them.
begin;
select plan(7);
select pg_temp.add_route('orders', traits => '{"type": "queue"}');

create function pg_temp.make_due() returns void
language sql
begin atomic
    update siding._group_states set due_at = now();
end;

select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew', '{A1}');
-- The whole test is one transaction, so the first message is dated back to before the wait.
update siding._messages set received_at = now() - interval '1 second';
select pg_temp.step(1, 3, 'renew', '{A2, B2}', awaits_returns => true);
select is(pg_temp.round(10, 1), 'A1', 'only what was parked earlier is sent');
select is(pg_temp.round(10, 2, '{A1}'), '', 'a group that is being drained stops at its first such message');
select is(array(select state from siding.parked_groups), '{ready, ready}', 'the groups do not look troubled');

select pg_temp.step(1, 4, 'renew'), pg_temp.make_due();
select is(pg_temp.round(10, 3), 'A2 B2', 'they go once the owner has seen all returned messages');

select pg_temp.step(1, 5, 'renew', '{C2}', awaits_returns => true);
select is(pg_temp.round(10, 4, '{A2, B2}'), '', 'the next subscription makes its own wait');
select pg_temp.step(1, 6, 'renew', takeover_ms => -60000, awaits_returns => true), pg_temp.make_due();
select is(pg_temp.round(10, 5), '', 'the wait outlasts the lease of an owner that has died');
update siding._streams set awaits_returns_since = now() - interval '11 minutes';
select pg_temp.make_due();
select is(pg_temp.round(10, 6), 'C2', 'it ends if nobody reads the queue again');
