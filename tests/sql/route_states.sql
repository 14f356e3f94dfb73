-- A route's state follows from what its processes report. tests/system/test_route_states.py has the real faults.
begin;
select no_plan();

create function pg_temp.state() returns text
language sql return (select concat_ws(': ', state, cause) from siding.routes where route = 'orders');

-- This and the next three are reports of one process. Each returns the state that the route then has.
create function pg_temp.report(token bigint, evidence jsonb default '{}', state text default 'running', lag bigint default null)
returns text
language sql begin atomic
    select from siding._report(pg_temp.route(), token, state, lag, 60000, null, null, p_evidence => evidence);
    select pg_temp.state();
end;

-- `groups` says for each whether it has failed for good.
create function pg_temp.fail(token bigint, class text, groups jsonb, ago_ms bigint default 9000) returns text
language sql return pg_temp.report(token, jsonb_build_object('answers', jsonb_build_object(
    'class', class, 'cause', 'it was ' || class, 'ago_ms', ago_ms, 'groups', groups)));

-- It dates the delivery a minute back, so that failures can be given an age.
create function pg_temp.deliver(token bigint) returns text
language sql begin atomic
    select from siding._report(pg_temp.route(), token, 'running', null, 60000, 60000, null, 1,
                               p_evidence => '{"answers": {"has_delivered": true}}');
    select pg_temp.state();
end;

create function pg_temp.source(token bigint, source jsonb, lag bigint default null) returns text
language sql return pg_temp.report(token, jsonb_build_object('source', '{"listed": ["a"], "ago_ms": 9000}' || source), lag => lag);

create function pg_temp.lag() returns bigint
language sql return (select lag from siding.routes where route = 'orders');

-- The kinds of the notices that one more look makes.
create function pg_temp.told() returns text
language plpgsql as $$
declare
    v_kinds text;
begin
    perform siding._make_notices(pg_temp.route(), '{webhook}', 3600000, 86400000, false);
    select string_agg(kind, ' ' order by id) into v_kinds from siding._notices n where (siding._word_notice(n)).subject is not null;
    delete from siding._notices;
    return v_kinds;
end $$;

select is(pg_temp.state(), 'stopped', 'a route that nobody runs is stopped');
select is(pg_temp.told(), null, 'which alone is worth no notice from a process that is just starting');
select siding._note_stop('orders', 'no connection');
select is(pg_temp.state(), 'stopped: no connection', 'another connection can say why');
update siding._route_activity set stop_since = stop_since - interval '4 seconds';
select is(pg_temp.told(), 'stopped', 'and that is told once it has lasted');
select siding._note_stop('unheard-of', 'refused');
select is((select state || ': ' || cause from siding.routes where route = 'unheard-of'), 'stopped: refused',
          'a route that was never accepted shows too');
select is_empty($$select from siding._known_routes() where route = 'unheard-of'$$, 'without claiming its name');
update siding._route_activity set stop_until = now() - interval '1 second' where stop_cause = 'refused';
select is_empty($$select from siding.routes where route = 'unheard-of'$$, 'and only while a process has it');
select pg_temp.report(1, '{"cause": "no second connection"}', 'stopped');
select is(pg_temp.state(), 'stopped: no second connection', 'a process that reports but cannot take anything in does not run it');
select is(pg_temp.report(2), 'running', 'one process that does is enough');
select is(pg_temp.told(), 'stopped_ended', 'and the end is told');
select pg_temp.report(1);

select is(pg_temp.fail(1, 'transient', '{"A": false}', ago_ms => 0), 'running', 'one failure may be a blip');
select pg_temp.deliver(1);
select pg_temp.fail(1, 'transient', '{}');
select is(pg_temp.state(), 'running', 'a message that went on failing while others were accepted says nothing about the target');
select pg_temp.park('B1');
update siding._group_states set state = 'retrying', due_at = now() + interval '5 minutes';
select is(pg_temp.fail(1, 'transient', '{"A": false}'), 'failing: it was transient', 'the only group that is being tried does');
update siding._group_states set alert = null;
select is(pg_temp.told(), 'failing', 'and that is told');
update siding._route_activity set streak_at = streak_at - interval '2 minutes';
select is(pg_temp.report(1), 'failing: it was transient', 'also during a long wait for its next try');
update siding._group_states set state = 'blocked', due_at = null;
select is(pg_temp.report(1), 'running', 'but not once it is blocked');
select is(pg_temp.told(), null, 'which is no recovery');
update siding._told_troubles set quiet_at = quiet_at - interval '2 minutes';
select pg_temp.fail(1, 'unreachable', '{}');
select is(pg_temp.told(), 'outage', 'and hides no later trouble');
select siding.skip_group('orders', 'B');
select pg_temp.deliver(1);
update siding._told_troubles set since = now() - interval '1 hour';
select is(pg_temp.told(), 'outage_ended', 'whose end is told');
select pg_temp.deliver(1);
select pg_temp.fail(1, 'transient', '{"A": false}');
select is(pg_temp.fail(2, 'transient', '{"B": false}'), 'failing: it was transient', 'two that keep failing add up over processes');
select is(pg_temp.told(), 'failing', 'and are told of');
select is(pg_temp.fail(1, 'outage', '{}'), 'failing: it was outage', 'a mix of classes does not make it flap');
delete from siding._processes;
select is(pg_temp.report(3), 'failing: it was outage', 'a restart does not hide it');
select is(pg_temp.told(), null, 'nor tell of it again');
select pg_temp.deliver(3);
update siding._told_troubles set since = now() - interval '1 hour';
select is(pg_temp.state(), 'running', 'a delivery ends it');
select is(pg_temp.told(), 'failing_ended', 'with a notice');

select pg_temp.fail(3, 'permanent', '{"A": true, "B": true, "C": true, "D": true}');
select is(pg_temp.state(), 'running', 'four customers may be refused in a row');
select is(pg_temp.fail(3, 'permanent', '{"E": true}'), 'failing: it was permanent', 'five are too many');
update siding._route_activity set streak_at = now() - interval '2 minutes';
select is(pg_temp.report(3), 'running', 'old failures count no more once nothing is parked');

select is(pg_temp.fail(3, 'outage', '{"A": false}'), 'outage: it was outage', 'one group is enough to show that the login is refused');
select pg_temp.fail(3, 'unreachable', '{"A": false}');
select is(pg_temp.state(), 'outage: it was unreachable', 'one group is enough to show that there is no connection');
select is(pg_temp.fail(3, 'permanent', '{"A": true}'), 'running', 'and an answer that there is one');
select pg_temp.deliver(3);

select pg_temp.report(4, '{"cause": "HTTP 503"}', 'outage', lag => 5);
select is(pg_temp.deliver(3), 'outage: HTTP 503', 'a breaker that keeps messages waiting counts, though another process delivers');
select is(pg_temp.report(4, '{"cause": "HTTP 503"}', 'outage', lag => 0), 'running', 'one that has nothing left to try does not');
delete from siding._processes;

select is(pg_temp.report(1, '{"silence": {"target_ms": 11000}}'), 'running', 'an answer may take a while');
select pg_temp.report(1, '{"silence": {"target_ms": 13000}}');
select matches(pg_temp.state(), '^slow: no answer for 1\d s from the target$', 'but a long silence shows');
select is(pg_temp.told(), null, 'and is not told while the answer may still come');
select is(pg_temp.deliver(2), 'running', 'an answer to another process ends it');
delete from siding._processes;
select pg_temp.report(1, '{"silence": {"source_ms": 13000, "source_timeout_ms": 300000}}');
select matches(pg_temp.state(), '^slow: no answer for 1\d s from the source$', 'a pull whose timeout was raised is expected to wait');
select is(pg_temp.told(), null, 'and is not told of');
select pg_temp.report(1, '{"silence": {"source_ms": 13000, "source_timeout_ms": 60000}}');
select matches(pg_temp.state(), '^source_away: no answer', 'any other is not');
savepoint pulling;
select pg_temp.told() as told_before_timeout \gset
update siding._routes set traits.type = 'feed';
select siding._feed_acquire(pg_temp.route(), 7, 1, 60000, null);
select siding._feed_note_fault(pg_temp.route(), 7, 'timed out');
select pg_temp.report(1, '{"silence": {}}');
select pg_temp.state() as state_at_timeout, coalesce(pg_temp.told(), 'nothing') as told_at_timeout \gset
rollback to pulling;
select is(:'told_before_timeout'::text, 'source_away', 'and is told of before its timeout');
select is(:'state_at_timeout'::text, 'source_away: timed out', 'which follows without a break');
select is(:'told_at_timeout'::text, 'nothing', 'and is not told again');
select is(pg_temp.report(1, '{"silence": {}}'), 'running', 'an answer ends the silence');

select is(pg_temp.source(1, '{"fault": "wrong password", "ago_ms": 0}'), 'running', 'a source may be away for a moment');
select is(pg_temp.lag(), null, 'but its lag is unknown meanwhile');
update siding._processes set source_since = source_since - interval '9 seconds';
select is(pg_temp.state(), 'source_away: wrong password', 'not for longer');
select siding.pause('orders');
select is(pg_temp.told(), null, 'on a paused route that may be on purpose');
select is((select source_is_up from siding.routes where route = 'orders'), false, 'though it still shows');
select siding.resume('orders');
select is(pg_temp.told(), 'source_away', 'otherwise it is told');
select pg_temp.source(2, '{"listed": ["b"], "has_streams": true}', lag => 7);
select is(pg_temp.state(), 'source_away: wrong password', 'a process that reads something else does not make up for it');
select is(pg_temp.lag(), null, 'and its lag is not the route''s');
select is(pg_temp.source(2, '{"listed": ["a", "b"], "has_streams": true}', lag => 7), 'running', 'one that reads the same does');
select is(pg_temp.lag(), 7::bigint, 'and gives the lag');
select is(pg_temp.told(), null, 'the source must stay readable');
update siding._told_troubles set quiet_at = quiet_at - interval '4 seconds';
select is(pg_temp.told(), 'source_away_ended', 'for its return to be told');
select pg_temp.source(1, '{"fault": "a damaged batch", "is_assigned": true}');
select is(pg_temp.state(), 'source_away: a damaged batch', 'nobody makes up for a process that holds what it cannot read');
select pg_temp.source(1, '{"has_streams": true}');
select is(pg_temp.lag(), null, 'a lag of which one part is unknown is unknown');

select siding._report(pg_temp.route(), 1, 'running', 0, 60000, null, 'HTTP 500');
select ok(last_error = 'HTTP 500' and last_error_at >= now() and cause is null, 'an error is dated, and is no cause by itself')
from siding.routes where route = 'orders';

select pg_temp.deliver(1);
delete from siding._processes;
select pg_temp.add_route('orders', group_by => 'none');
select pg_temp.fail(1, 'transient', '{"A": false}');
select is(pg_temp.state(), 'failing: it was transient', 'a route that has only one group fails when that group does');
select pg_temp.deliver(1);
select pg_temp.park('A1');
select is(pg_temp.state(), 'failing: its only group is blocked', 'and when it is blocked');
