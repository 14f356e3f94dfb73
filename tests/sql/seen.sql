-- An action that is given the version that its caller saw is refused if that no longer stands, and says who changed what.
begin;
select no_plan();

create role seen_bob in role siding_operator;

create function pg_temp.version(key text) returns text
language sql return (select version from siding.parked_groups where group_key = key);

create function pg_temp.as_bob(statement text) returns void
language plpgsql as $$
begin
    set local session authorization seen_bob;
    execute statement;
    reset session authorization;
end $$;

-- Runs a statement and undoes it. Returns 'ok', or what its error says has changed, without the times.
create function pg_temp.refusal(statement text, seen text) returns text
language plpgsql as $$
begin
    execute statement using seen;
    raise sqlstate 'ZZ000';
exception when others then
    return case sqlstate when 'ZZ000' then 'ok'
           else sqlstate || regexp_replace(regexp_replace(sqlerrm, '^[^:]*', ''), ' at [-0-9 :]+ UTC', '', 'g') end;
end $$;

select pg_temp.park('A1 A2');
select pg_temp.id('A1') as a1, pg_temp.id('A2') as a2, pg_temp.version('A') as saw \gset
create temporary table actions (name, statement) as values
    ('release', $$ select siding.release('orders', 'A', seen => $1) $$),
    ('hold', $$ select siding.hold('orders', 'A', seen => $1) $$),
    ('skip_group', $$ select siding.skip_group('orders', 'A', seen => $1) $$),
    ('erase', $$ select siding.erase('orders', 'A', seen => $1) $$),
    ('skip_message', format($$ select siding.skip_message(%s, seen => $1) $$, :a1)),
    ('fix', format($$ select siding.fix(%s, '{}', seen => $1) $$, :a1)),
    ('fix with bytes', format($$ select siding.fix(%s, '{}'::bytea, seen => $1) $$, :a1)),
    ('fix_text', format($$ select siding.fix_text(%s, 'customer', 'client', seen => $1) $$, :a1));

select is(pg_temp.refusal(statement, :'saw'), 'ok', name || ' applies to what is as it was seen') from actions;
select is(left(pg_temp.refusal(statement, '1.2'), 5), 'SD006', name || ' takes no other kind of version') from actions;

select pg_temp.park('A3');
select is(pg_temp.refusal(statement, :'saw'),
          case when name in ('skip_group', 'erase') then 'SD011: messages have come or gone, and it now has 3' else 'ok' end,
          name || ' after a further message has come')
from actions;

select pg_temp.version('A') as saw \gset
select pg_temp.as_bob($$ select siding.hold('orders', 'A', 'do not send') $$);
select is(pg_temp.refusal(statement, :'saw'), 'SD011: seen_bob held the group ("do not send")', name || ' after a colleague''s hold')
from (select * from actions
      union all select name, format($$ select siding.%s('orders', 'A', seen => $1) $$, name)
      from unnest('{pass_gap,restart_order}'::text[]) name
      union all select 'regroup', format($$ select siding.regroup(%s, 'B', seen => $1) $$, :a1)) a;
select is((select held_by from siding.parked_groups), 'seen_bob', 'the view says who holds a group');
select is(pg_temp.refusal(format('update siding.parked_groups set %s, version = $1', edit), seen), outcome, edit || ': ' || outcome)
from unnest(array[$$ note = 'mine' $$, $$ state = 'ready' $$]) edit,
     (values (:'saw', 'SD011: seen_bob held the group ("do not send")'), (pg_temp.version('A'), 'ok')) v (seen, outcome);
select is(pg_temp.refusal(statement, pg_temp.version('A')), 'ok', name || ' once the hold has been seen') from actions;
select is(pg_temp.refusal(statement, null), 'ok', name || ' without a version') from actions;

select pg_temp.version('A') as saw \gset
select pg_temp.as_bob(format($$ select siding.fix_text(%s, '2', '7') $$, :a2));
select is(pg_temp.refusal(statement, :'saw'), 'SD011: seen_bob corrected message ' || :a2, 'skip_group after a colleague''s fix')
from actions where name = 'skip_group';
select pg_temp.as_bob(format($$ select siding.skip_message(%s, 'by hand') $$, :a1));
select is(pg_temp.refusal(statement, :'saw'), format('SD002: seen_bob skipped message %s ("by hand")', :a1), 'fix after a colleague''s skip')
from actions where name = 'fix';
select siding.release('orders', 'A'), siding.skip_group('orders', 'A');

-- Two messages are delivered, and two others park, with no person in between.
select pg_temp.park('B1 B2');
select pg_temp.version('B') as saw \gset
select siding._discard(r, array[pg_temp.id('B1'), pg_temp.id('B2')], null) from siding._routes r;
select pg_temp.park('B3 B4');
select is(pg_temp.refusal($$ select siding.skip_group('orders', 'B', seen => $1) $$, :'saw'),
          'SD011: messages have come or gone, and it now has 2', 'as many messages are not the same messages');
select is(pg_temp.refusal($$ select siding.release('orders', 'B', seen => $1) $$, :'saw'),
          'SD011: its first message is now ' || pg_temp.id('B3'), 'nor is the release meant for them');
select pg_temp.version('B') as saw \gset
update siding._group_states set reason = 'spread' where group_id = pg_temp.group_of('B');
select is(pg_temp.refusal($$ select siding.release('orders', 'B', seen => $1) $$, :'saw'),
          'SD011: it has since stopped with: spread', 'a release does not cover an error that came later');

-- A group with nothing parked.
select pg_temp.as_bob($$ select siding.hold('orders', 'Z', 'fraud', seen => 'none') $$);
select is(pg_temp.refusal($$ select siding.hold('orders', 'Z', 'mine', seen => $1) $$, 'none'),
          'SD011: seen_bob held the group ("fraud")', 'a second hold does not replace one that was not seen');
select is(pg_temp.refusal($$ select siding.erase('orders', 'Z', seen => $1) $$, 'none'),
          'SD011: seen_bob held the group ("fraud")', 'nor does an erasure end it');
select is(pg_temp.refusal($$ select siding.erase('orders', 'B', seen => $1) $$, 'none'),
          'SD011: messages have come or gone, and it now has 2', 'or take messages that have parked since');
select is(pg_temp.refusal($$ select siding.erase('orders', 'A', seen => $1) $$, 'none'), 'ok', 'a group that has only a history is erased');
select pg_temp.version('Z') as saw \gset
select pg_temp.park('Z1', null);
select is(pg_temp.refusal($$ select siding.release('orders', 'Z', seen => $1) $$, :'saw'), 'ok', 'what a hold has collected is released');

-- By reason.
select pg_temp.park('C1 D1', 'HTTP 422: closed');
create function pg_temp.reason_version() returns text
language sql return (select version from siding.failure_reasons where reason = 'HTTP 422: closed');
create temporary table by_reason as
select name, format($$ select siding.%s('orders', 'HTTP 422: closed', seen => $1) $$, name) as statement
from unnest('{release_by_reason,skip_by_reason}'::text[]) name;
select pg_temp.reason_version() as saw, pg_temp.id('C1') as c1 \gset
select pg_temp.park('C2 Y1');
select is(pg_temp.refusal(statement, :'saw'), 'ok', name || ' after changes that do not concern it') from by_reason;
select pg_temp.as_bob(format($$ select siding.fix_text(%s, '1', '8') $$, :c1));
select is(pg_temp.refusal(statement, :'saw'), format('SD011: seen_bob corrected message %s; that reason now applies to 2 groups', :c1),
          name || ' after a colleague''s fix')
from by_reason;
select pg_temp.reason_version() as saw \gset
select pg_temp.as_bob($$ select siding.hold('orders', 'D') $$), pg_temp.park('E1', 'HTTP 422: closed');
select is(pg_temp.refusal(statement, :'saw'), 'SD011: seen_bob held the group; that reason now applies to 2 groups',
          name || ' when one group has replaced another')
from by_reason;
select is(siding.skip_by_reason('orders', 'HTTP 422: closed'), 1::bigint, 'even without a version, skip_by_reason takes only what failed');
select is(pg_temp.id('C8'), :c1::bigint, 'and leaves a corrected message');
select pg_temp.park_one('first', key => 'piling');
select version as saw from siding.failure_reasons where reason = 'refused' \gset
select pg_temp.park_one('second', key => 'piling') as second \gset
select is(siding.skip_by_reason('orders', 'refused', seen => :'saw'), 1::bigint, 'skip_by_reason takes only messages that were there');
select is((select id from siding.parked_messages where group_key = 'piling'), :second::bigint, 'and leaves one that has failed since');

-- Routes.
create temporary table on_route as
select name, format($$ select siding.%s('orders', seen => $1) $$, name) as statement
from unnest('{release_all,reset,pause,resume}'::text[]) name;
select version as saw from siding.routes \gset
select pg_temp.park('E2'), pg_temp.as_bob($$ select siding.hold('orders', 'not parked') $$);
select is(pg_temp.refusal(statement, :'saw'), 'ok', name || ' after changes that do not concern it') from on_route;
select is(left(pg_temp.refusal(statement, pg_temp.version('E')), 5), 'SD006', name || ' takes no group''s version') from on_route;
select version as saw, blocked_count as failed from siding.routes \gset
select pg_temp.park('F1');
select is(pg_temp.refusal(statement, :'saw'),
          case name when 'release_all' then format('SD011: the route now has %s failed groups', :failed + 1) else 'ok' end,
          name || ' after a further group has failed')
from on_route;
select version as saw from siding.routes \gset
select pg_temp.as_bob($$ select siding.release('orders', 'F') $$);
update siding._group_states set state = 'blocked', due_at = null where group_id = pg_temp.group_of('F');
select alike(pg_temp.refusal(statement, :'saw'), 'SD011: seen_bob released the group; %', 'release_all after a release that has failed')
from on_route where name = 'release_all';
select version as saw from siding.routes \gset
select pg_temp.as_bob($$ select siding.reset('orders', 'new counter') $$);
select is(pg_temp.refusal(statement, :'saw'), 'SD011: seen_bob reset the route ("new counter")', name || ' after a colleague''s reset')
from on_route;

select pg_temp.add_route('old');
select version as saw from siding.routes where route = 'old' \gset
select is(pg_temp.refusal($$ select siding.drop_route('old', seen => $1) $$, :'saw'), 'ok', 'drop_route applies to what was seen');
select pg_temp.as_bob($$ select siding.hold('old', 'A', 'do not send') $$);
select is(pg_temp.refusal($$ select siding.drop_route('old', seen => $1) $$, :'saw'),
          'SD011: seen_bob held the group ("do not send"); the route now has 1 hold', 'and ends no hold that has come since');
select siding.drop_route('old');

select version as saw from siding.routes \gset
select pg_temp.as_bob($$ select siding.pause('orders', 'stocktaking') $$);
select is(pg_temp.refusal($$ select siding.pause('orders', 'mine', seen => $1) $$, :'saw'),
          'SD011: seen_bob paused the route ("stocktaking")', 'a pause of what a colleague has just paused');
select is((select waiting_for from siding.parked_groups where group_key = 'E'), 'the route to be resumed', 'a ready group says that it waits');
select version as saw from siding.routes \gset
select is(pg_temp.refusal($$ select siding.resume('orders', seen => $1) $$, :'saw'), 'ok', 'a resume of the pause that was seen');
select siding.pause('orders', 'audit');
select results_eq('select paused_by, pause_note from siding.routes', $$ values ('seen_bob', 'stocktaking') $$,
                  'a second pause leaves the first one''s name and note');
select matches(pg_temp.refusal($$ select siding.resume('orders', seen => $1) $$, :'saw'), '^SD011: .* paused the route \("audit"\)$',
               'and is not lifted unseen');
select version as saw from siding.routes \gset
select siding._note_incident(pg_temp.route(), 1, 'records_removed', 'q', 'gone');
select alike(pg_temp.refusal($$ select siding.resume('orders', seen => $1) $$, :'saw'), 'SD011: Siding has halted the route: q: gone%',
             'nor is a halt');
select siding.resume('orders');

-- A move to the wrong group.
select pg_temp.park_one('lost', key => '') as keyless \gset
update siding._messages set tie = siding._group_tie(pg_temp.route(), sha256('M')) where id = :keyless;
select pg_temp.park('M1', null), pg_temp.as_bob($$ select siding.hold('orders', 'M', 'do not send') $$);
select siding.regroup(:keyless, 'm '), siding._report(pg_temp.route(), 1, 'running', 0, 0, null, null);
select is(pg_temp.outcome(format($$ select siding.regroup(%s, 'm ') $$, :keyless)), 'SD006', 'a move leads somewhere else');
select siding.regroup(:keyless, 'M', 'it was M'), siding._report(pg_temp.route(), 1, 'running', 0, 0, null, null);
select results_eq($$ select payload, regrouped from siding.parked_messages where group_key = 'M' order by position $$,
                  $$ values ('lost', true), (pg_temp.body('M1'), false) $$, 'a second move puts it ahead of what it once held back');
select results_eq($$ select held_by, note from siding.parked_groups where group_key = 'M' $$, $$ values ('seen_bob', 'do not send') $$,
                  'and leaves a colleague''s hold as it is');

select pg_temp.park_one('\x3c613efc3c2f613e', pg_temp.header('content-type', 'text/xml; charset=ISO-8859-1')) as latin \gset
select throws_like(format($$ select siding.fix(%s, e'<a>ü\r\n5 € ő</a>') $$, :latin), '%cannot hold the character "€" (U+20AC) in line 2',
                   'a refusal for a character names it');
