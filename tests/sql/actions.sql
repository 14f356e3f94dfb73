-- What each action and each edit of a view does, and the error of each one that cannot apply.
begin;
select no_plan();

select pg_temp.park('A1 A2 A3 B1');
select pg_temp.park('C1', 'HTTP 500: later', verdict => 'transient');
select pg_temp.park_one('{"n": 1}', key => '') as keyless \gset
select pg_temp.park_one('\x00ff') as binary \gset
select pg_temp.id('A1') as a1, pg_temp.id('A2') as a2 \gset
select pg_temp.add_route('busy') as busy \gset
select siding._report(:busy, 1, 'running', 0, 60000, null, null);

select is(pg_temp.outcome(statement), state, statement) from (values
    ('SD001', $$ select siding.release('order', 'A') $$),
    ('SD001', $$ select siding.pause(null) $$),
    ('SD002', $$ select siding.release('orders', 'a') $$),
    ('SD002', $$ select siding.skip_group('orders', 'Z') $$),
    ('SD002', $$ select siding.erase('orders', 'Z') $$),
    ('SD002', $$ select siding.skip_message(999) $$),
    ('SD002', $$ select siding.fix(null, '{}') $$),
    ('SD002', $$ select siding.regroup(999, 'A') $$),
    ('SD002', $$ select siding.release_by_reason('orders', 'HTTP 422') $$),
    ('SD002', $$ select siding.release_by_reason('orders', null) $$),
    ('SD002', $$ select siding.skip_by_reason('orders', null) $$),
    ('SD002', $$ select siding.revoke_route('orders', 'pg_monitor') $$),
    ('SD005', $$ select pg_temp.add_route('orders', group_by => 'body') $$),
    ('SD006', $$ select siding.hold('orders', '') $$),
    ('SD006', $$ select siding.release('orders', null) $$),
    ('SD006', format($$ select siding.fix(%s, null::text) $$, :a1)),
    ('SD006', format($$ select siding.fix(%s, null::bytea) $$, :a1)),
    ('SD006', format($$ select siding.fix_text(%s, '', 'x') $$, :a1)),
    ('SD006', format($$ select siding.fix_text(%s, 'A', null) $$, :a1)),
    ('SD006', format($$ select siding.regroup(%s, '(no key)') $$, :keyless)),
    ('SD006', $$ select siding.grant_route('orders', 'pg_monitor', 'admin') $$),
    ('SD006', $$ select siding.grant_route('orders', 'siding_viewer', 'operator') $$),
    ('SD006', $$ update siding.parked_groups set state = 'retrying' where group_key = 'A' $$),
    ('SD006', $$ update siding.parked_groups set state = null $$),
    ('SD006', $$ update siding.parked_messages set payload = null $$),
    ('SD006', $$ update siding.parked_messages set payload = '{}', payload_bytes = '[]' $$),
    ('SD007', format($$ select siding.fix_text(%s, '}', '') $$, :a1)),
    ('SD007', $$ update siding.parked_messages set payload = 'x' where group_key = 'A' $$),
    ('SD008', format($$ select siding.fix(%s, 'text') $$, :binary)),
    ('SD009', format($$ select siding.fix_text(%s, 'Customer', 'x') $$, :a1)),
    ('SD010', format($$ select siding.fix_text(%s, '": ', '":') $$, :a1)),
    ('SD012', format($$ select siding.regroup(%s, 'B') $$, :a1)),
    ('SD013', $$ select siding.drop_route('orders') $$),
    ('SD014', $$ select siding.drop_route('busy') $$),
    ('SD015', $$ select siding.grant_route('orders', 'nobody at all', 'viewer') $$),
    ('SD016', $$ delete from siding.parked_groups $$),
    ('SD016', $$ delete from siding.parked_messages $$),
    ('SD016', $$ insert into siding.parked_groups (route) values ('orders') $$),
    ('SD016', $$ insert into siding.parked_messages (route) values ('orders') $$),
    ('SD030', $$ select siding.enqueue('orders', 'A', 'text'::text) $$)
) t (state, statement);

select is_empty($$
    select view_name, name from public_columns
    where view_name in ('parked_groups', 'parked_messages') and name not in ('state', 'note', 'payload', 'payload_bytes')
      and pg_temp.outcome(format('update siding.%I set %I = %L where group_key in (''A'', ''C'')', view_name, name,
                                 case when name in ('waiting_for', 'order_value', 'gap', 'held_by', 'release_waits_for') then '1' end)) <> 'SD016' $$,
    'no other column can be edited');

-- The drain has marked A1.
savepoint sending;
select siding.release('orders', 'A');
select pg_temp.round(10, 1) as marked \gset
select array_agg(pg_temp.outcome(statement)) as refusals from (values
    (format($$ select siding.fix(%s, '{}') $$, :a1)), (format($$ select siding.skip_message(%s) $$, :a1)),
    ($$ select siding.skip_group('orders', 'A') $$), ($$ select siding.erase('orders', 'A') $$),
    ($$ update siding.parked_messages set payload = '{}' where group_key = 'A' $$),
    (format($$ select siding.fix(%s, '{}') $$, :a2)), ($$ select siding.hold('orders', 'A') $$)) t (statement) \gset
rollback to sending;
select is(:'refusals'::text, '{SD003,SD003,SD003,SD003,SD003,ok,ok}', 'only the message that is being sent is out of reach');

select siding.skip_message(:binary);
select pg_temp.round(11, 1);
select is(pg_temp.groups(), '(no key):blocked:1 A:blocked:3 B:blocked:1 C:retrying:1', 'an emptied group is removed');

update siding.parked_groups set state = 'held', note = 'asking' where group_key = 'B';
select siding.hold('orders', 'Z', 'not parked');
select results_eq($$ select group_key, message_count, note from siding.parked_groups where state = 'held' order by 1 $$,
                  $$ values ('B', 1::bigint, 'asking'), ('Z', 0, 'not parked') $$, 'a group is held by an edit, or before it is parked');
update siding.parked_groups set note = 'asked' where group_key = 'B';
select is((select note from siding.parked_groups where group_key = 'B'), 'asked', 'a note can be edited');

update siding.parked_messages set payload = replace(payload, '2', '20') where id = :a2;
update siding.parked_messages set payload = payload where id = :a1;
update siding.parked_messages set payload_bytes = '[3]' where group_key = 'A' and position = 3;
select results_eq($$ select payload, edited from siding.parked_messages where group_key = 'A' order by position $$,
                  $$ values (pg_temp.body('A1'), false), (pg_temp.body('A20'), true), ('[3]', true) $$,
                  'an edited message keeps its place');

select siding.skip_message(:a1);
select results_eq($$ select state, message_count, head_message_id from siding.parked_groups where group_key = 'A' $$,
                  format($$ values ('blocked', 2::bigint, %s::bigint) $$, :a2), 'what is left after a skip keeps its state');

select siding.regroup(:keyless, 'A');
select is(pg_temp.outcome(format('select siding.skip_message(%s)', :keyless)), 'SD003', 'a regrouped message is on its way');
select is(pg_temp.groups(), '(no key):ready:0 A:held:3 B:held:1 C:retrying:1 Z:held:0', 'and counts in its new group, which is held');
select siding._report(pg_temp.route(), 1, 'running', 0, 0, null, null);
select is((select id from siding.parked_messages where group_key = 'A' and position = 4), :keyless::bigint, 'it comes last, with its id');

select is(siding.release_all('orders'), 1::bigint, 'release_all leaves held groups');
update siding.parked_groups set state = ' Ready' where group_key in ('A', 'Z');
select is(siding.skip_group('orders', 'B'), 1::bigint, 'skip_group counts messages');
select is(pg_temp.groups(), '(no key):ready:0 A:ready:3 B:held:0 C:ready:1', 'only a release ends a hold');
select is((select max(attempts) from siding.parked_groups), 0, 'a release gives fresh attempts');
select results_eq($$ select * from siding._parked_totals(pg_temp.route()) $$, 'select count(*), sum(size)::bigint from siding._messages',
                  'the counters agree with the messages after all that');

select siding.pause('orders');
select is((select state from siding.routes where route = 'orders'), 'paused', 'pause');
select siding.resume('orders');
select is((select state from siding.routes where route = 'orders'), 'stopped', 'resume');

select siding._report(:busy, 1, null, null, 0, null, null);
select siding.drop_route('busy');
select is((select array_agg(route) from siding.routes), '{orders}', 'a dropped route is gone');
select is((select action from siding.history where route = 'busy'), 'drop_route', 'and its history stays');

select unnest(array[
    is(siding._spelling(key), spelling, format('%s is spelled %s', key, spelling)),
    is(pg_temp.answer(format('select siding.skip_group(''orders'', %L)', spelling), session_user), '1', 'and found by that')])
from (values ('Müller & Co'::bytea, 'Müller & Co'), ('\xff00', '\xff00'), (' A', '\x2041'), ('\x410a', '\x410a'),
             ('(no key)', '\x286e6f206b657929'), ('\\x41', '\x5c783431'), ('', '(no key)')) t (key, spelling),
     lateral (select pg_temp.park_one('x', key => key) offset 0) parked;
