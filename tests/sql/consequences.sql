-- What the views say after a message has left, and that a skip or a move does no more than it was asked to.
begin;
select plan(25);
select pg_temp.add_route('orders', group_by => 'json:/customer');

create function pg_temp.shown(key text) returns text
language sql return (select concat_ws(' | ', state, last_error) from siding.parked_groups where group_key = key);
create function pg_temp.version(key text) returns text
language sql return (select version from siding.parked_groups where group_key = key);
create function pg_temp.in_doubt() returns text
language sql return (select string_agg(group_key, ' ' order by group_key) from siding.parked_messages where may_have_arrived);

-- What follows a skip.
select pg_temp.park('A1 A2', 'busy', verdict => 'transient'), pg_temp.park('B1 B2 C1', 'slow', verdict => 'transient');
select is(pg_temp.outcome(format($$ select siding.skip_message(%s, afterwards => 'stop') $$, pg_temp.id('A1'))), 'SD006',
          'afterwards is release or hold');
select siding.skip_message(pg_temp.id('A1'), afterwards => 'hold'), siding.skip_by_reason('orders', 'slow', afterwards => 'hold');
select is(pg_temp.groups(), 'A:held:1 B:held:1 C:ready:0', 'what is left of a retrying group is held');
select pg_temp.park('D1 D2', 'closed'), siding.skip_by_reason('orders', 'closed', afterwards => 'release');
select is((select state from siding.parked_groups where group_key = 'D'), 'ready', 'or released');
select siding.hold('orders', 'D');

-- The error is that of the first message.
select pg_temp.park('E1 E2 E3 E4', 'shut');
select siding.skip_message(pg_temp.id('E4'));
select is(pg_temp.shown('E'), 'blocked | shut', 'a skip behind the first message leaves the error');
select siding.skip_by_reason('orders', 'shut'), siding.skip_message(pg_temp.id('E2'));
select is(pg_temp.shown('E'), 'blocked | ' || siding._gone_error(), 'a skipped message takes its error with it');
select is(array(select reason from siding.failure_reasons), array[siding._gone_error()], 'and the group is still listed');
select is(siding.release_by_reason('orders', 'shut'), 1::bigint, 'a script can release it by the reason that it had');
select siding.hold('orders', 'E');

select pg_temp.park_all(array_fill(''::bytea, '{5}'), '{v,w,x,y,z}', '{no value,not JSON,no value,no value,no value}');
select min(id) as first from siding.parked_messages where group_key = '(no key)' \gset
select is(array(select distinct kind from siding.parked_groups order by 1), '{no_key,ordinary}', 'a group says whether it sends');
select is((select count(*) from siding.failed_messages where reason = 'no value'), 4::bigint, 'a reason can cover many of its messages');
select is(pg_temp.outcome($$ select siding.skip_by_reason('orders', 'no value', exactly => 1) $$), 'SD011', 'which go only if so many were meant');
select is(pg_temp.outcome($$ select siding.skip_by_reason('orders', 'no value', exactly => 4) $$), 'ok', 'and then do');
select siding.regroup(:first, 'A'), siding._take_inbox(r) from siding._routes r;
select is(pg_temp.shown('(no key)'), 'blocked | not JSON', 'after a move, the error is that of the next message');
select is(siding.skip_by_reason('orders', 'not JSON', afterwards => 'hold'), 1::bigint, 'whose reason skips it');
select is(pg_temp.shown('(no key)'), 'blocked | no value', 'and (no key) is not held');

-- A move is on record in both groups.
select pg_temp.version('A') as saw \gset
select siding.regroup(:first, 'B'), siding._take_inbox(r) from siding._routes r;
select results_eq($$ select group_key, detail from siding.history where action = 'regroup' order by id $$,
                  $$ values ('(no key)', 'to A'), ('A', 'from (no key)'), ('A', 'to B'), ('B', 'from A') $$, 'each move has two rows');
select throws_like(format($$ select siding.release('orders', 'A', seen => %L) $$, :'saw'), '%moved message%',
                   'and counts as acting on the group that it left');
select siding.erase('orders', '(no key)');
select is((select count(*) from siding.history where action = 'regroup' and group_key is not null), 3::bigint,
          'erasing (no key) leaves the history of a message that was moved out');

-- Messages that may have arrived.
select is(pg_temp.in_doubt(), null, 'a refused message has not arrived');
select pg_temp.park('F1', null), siding.hold('orders', 'F');
select siding._record_outcomes(r, array[m.id], array[m.identity], array[failure::jsonb])
from siding._routes r, siding._messages m,
     unnest(array['{"verdict": "transient", "tries": 1, "attempts": 1, "error": "timeout", "doubt_ms": 1}',
                  '{"verdict": "blocked", "tries": 2, "attempts": 2, "error": "exists"}']) failure
where m.id = pg_temp.id('F1');
select siding.fix(pg_temp.id('F1'), '{}');
select is(pg_temp.in_doubt(), 'F', 'one without an answer may have, even after a refusal and a fix');

select pg_temp.park('G1', null), pg_temp.round(20, 1, takeover_ms => -1), pg_temp.report();
update siding._groups set doubt_until = now() where spelling = 'G'; -- as a round does unless retry.doubt_wait is 0s
select is(pg_temp.in_doubt(), 'F G', 'so may one that a dead drain had marked');
select siding.hold('orders', 'G'), siding.release('orders', 'G'), pg_temp.round(30, 1), pg_temp.round(30, 2);
select ok((select is_unanswered from siding._messages where id = pg_temp.id('G1')), 'which the next drain notes');

select pg_temp.step(1, 1, 'acquire', takeover_ms => -1);
select siding._note_cleared(pg_temp.route(), 1, 9, siding._group_tag(sha256('H')) || siding._topic_tag('q') || int4send(0)
                                                   || siding._identity_tag(md5('H1')::uuid), now() - interval '1 hour');
select pg_temp.step(2, 1, 'acquire'), pg_temp.step(2, 2, 'renew', '{H1,H2}');
select is(pg_temp.in_doubt(), 'F G H', 'and one that a dead subscriber was cleared to send, but not the one behind it');

select pg_temp.park('I1 I2', 'late');
update siding._messages set received_at = '2000-01-01' where id = pg_temp.id('I1');
update siding._groups set head_at = '2000-01-01' where spelling = 'I';
select siding._expire(pg_temp.route(), 86400000, 10);
select is(pg_temp.shown('I'), 'blocked | ' || siding._gone_error(), 'an expired message takes its error with it too');

select is((select release_waits_for from siding.parked_groups where group_key = 'I'), null, 'a release usually acts at once');
select siding.pause('orders');
select is((select release_waits_for from siding.parked_groups where group_key = 'I'), 'the route to be resumed', 'but not on a paused route');
