-- Each kind of login against each object of the schema.
set jit = off; -- a disabled kind of plan raises the costs so far that each query would be compiled
begin;
select no_plan();

select pg_temp.add_route('secret');
select pg_temp.park('A1 A2');
select pg_temp.park_one('{"n": 1}', key => '') as keyless \gset
select siding._begin_run(id, false) from siding._routes;
insert into siding._files (route_id, resets, name, digest, size, state, error)
select id, 0, name::bytea, name::bytea, 1, 'set aside', name from siding._routes;
select siding._report(id, 1, 'running', 0, 600000, null, null, 1, 0, jsonb_build_object('span_ms', 5000, 'counts', jsonb_build_array(
           '{"kind": "total", "count": 100}'::jsonb, jsonb_build_object('kind', 'group', 'count', 50, 'hex', encode(name::bytea, 'hex')))))
from siding._routes;

-- The other route has rows in every place that a view reads: a long group, a hold and the inbox.
select pg_temp.park((select string_agg('secret' || n, ' ') from generate_series(1, 1002) n), 'HTTP 422: secretly', 'secret');
select pg_temp.park_all('{""}', '{secret}', '{secret}', 'secret', pg_temp.header('secret', 'secret'));
select siding.regroup(max(id), 'secret too', 'secret') from siding._messages;
select siding.fix_text(pg_temp.id('secret1'), '1', '0', 'secret');
select siding.hold('secret', 'secret hold', 'secret');
select pg_temp.park('X1 Y1 Z1', name || ' 17', name) from siding._routes;

-- `sees` is the routes that it may read. `rank` on "orders": 1 repairs it, 2 operates all routes, 3 owns the schema.
create temporary table logins (name text, sees text, rank integer);
insert into logins values
    ('rights_nobody', null, 0),
    ('rights_viewer', 'orders secret', 0),
    ('rights_engine', 'orders secret', 0),
    ('rights_operator', 'orders secret', 2),
    ('rights_route_viewer', 'orders', 0),
    ('rights_route_operator', 'orders', 1),
    ('rights_team_member', 'orders', 1),
    ('rights_operator_elsewhere', 'secret', 0),
    ('rights_viewer_and_operator_elsewhere', 'orders secret', 0),
    ('rights_demoted', 'orders', 0),
    ('rights_sender', null, 0),
    ('rights_sender_elsewhere', null, 0),
    ('rights_demoted_to_sender', null, 0),
    ('rights_sender_and_viewer_elsewhere', 'secret', 0),
    ('rights_sender_and_operator_elsewhere', 'secret', 0),
    ('rights_viewer_and_sender_elsewhere', 'orders', 0),
    ('rights_revoked', null, 0);
select format('create role %I', name) from logins \gexec
create role rights_team role rights_team_member;
grant siding_viewer to rights_viewer;
grant siding_engine to rights_engine;
grant siding_operator to rights_operator;
select siding.grant_route(route, 'rights_' || login, level) from (values
    ('orders', 'route_viewer', 'viewer'), ('orders', 'route_operator', 'operator'), ('orders', 'team', 'operator'),
    ('secret', 'operator_elsewhere', 'operator'),
    ('orders', 'viewer_and_operator_elsewhere', 'viewer'), ('secret', 'viewer_and_operator_elsewhere', 'operator'),
    ('orders', 'sender', 'sender'), ('secret', 'sender_elsewhere', 'sender'),
    ('orders', 'demoted_to_sender', 'operator'), ('orders', 'demoted_to_sender', 'sender'),
    ('orders', 'sender_and_viewer_elsewhere', 'sender'), ('secret', 'sender_and_viewer_elsewhere', 'viewer'),
    ('orders', 'sender_and_operator_elsewhere', 'sender'), ('secret', 'sender_and_operator_elsewhere', 'operator'),
    ('orders', 'viewer_and_sender_elsewhere', 'viewer'), ('secret', 'viewer_and_sender_elsewhere', 'sender'),
    ('orders', 'demoted', 'operator'), ('orders', 'demoted', 'viewer'), ('orders', 'revoked', 'operator')
) g (route, login, level);
select siding.revoke_route('orders', 'rights_revoked');
select siding._set_up_roles(); -- as the next migration will
create temporary view others as select * from logins where name <> session_user;
insert into logins values (session_user, 'orders secret', 3);

select is(pg_temp.answer(format($$ select string_agg(distinct route, ' ') from (select route, to_jsonb(v) as whole
                                   from siding.%I v) v where whole is not null $$, v.name), l.name),
          coalesce(l.sees, '42501'), format('%s reads %s', l.name, v.name))
from logins l, public_views v;

-- A call of each function on "orders", from the names of its arguments.
create temporary table calls as
select name, case when name in ('grant_route', 'revoke_route') then 3 when name in ('reset', 'drop_route') then 2 else 1 end as rank,
       format('select siding.%I(%s)', name, (
           select string_agg(format('%L::%s', a.value, proargtypes[n - 1]::regtype), ', ' order by n)
           from generate_series(1, required) n
           join (values ('route', 'orders'), ('group_key', 'A'), ('message_id', :'keyless'), ('payload', '{"n": 2}'),
                        ('old', '1'), ('new', '2'), ('reason', 'HTTP 422: refused'), ('login', 'rights_route_viewer'),
                        ('level', 'viewer'), ('name', 'orders')) a (name, value) on a.name = proargnames[n])) as statement
from public_functions;

-- A route that may not be seen is as good as missing. Any other error of Siding's comes after the check of rights.
select is(case when outcome = '42501' or outcome in ('SD001', 'SD002') and (l.sees = 'secret' or l.name = 'rights_sender_elsewhere')
                   then 'refused'
               when outcome = 'ok' or outcome like 'SD%' and outcome not in ('SD001', 'SD002') then 'allowed' else outcome end,
          case when l.rank >= c.rank or c.name = 'enqueue' and l.name ~ 'sender($|_and)' then 'allowed' else 'refused' end,
          format('%s: %s', l.name, c.statement))
from logins l, calls c, pg_temp.outcome(c.statement, l.name) outcome;

select is(pg_temp.answer(format('with changed as (%s returning 1) select count(*) from changed', edit), l.name),
          case when l.rank > 0 then '1' when l.sees = 'secret' and l.name ~ 'operator' then '0' else '42501' end, format('%s: %s', l.name, edit))
from logins l, (values
    ($$ update siding.parked_groups set state = 'ready' where group_key = 'A' $$),
    ($$ update siding.parked_groups set state = 'held' where group_key = 'A' $$),
    ($$ update siding.parked_groups set note = 'x' where group_key = 'A' $$),
    ($$ update siding.parked_groups set note = note where group_key = 'A' $$),
    ($$ update siding.parked_messages set payload = '{}' where group_key = 'A' and position = 1 $$),
    ($$ update siding.parked_messages set payload = payload where group_key = 'A' and position = 1 $$)) e (edit);

select is_empty(format($$
    select relname, privilege
    from pg_class, unnest(array['select', 'insert', 'update', 'delete', 'truncate', 'references', 'trigger']) privilege
    where relnamespace = 'siding'::regnamespace and relkind in ('r', 'v', 'm', 'p', 'S') and has_table_privilege(%L, oid, privilege)
      and not (privilege = 'select' and (relname !~ '^_' or relname = '_schema'))
      and not (privilege in ('update', 'delete') and relname in ('parked_groups', 'parked_messages')) $$, name),
    name || ' has no right on a table, and none to write the history')
from others;

-- last_actions.sql tests that the last two check their caller.
select is_empty(format($$
    select proname from pg_proc
    where pronamespace = 'siding'::regnamespace and proname ~ '^_' and has_function_privilege(%L, oid, 'execute')
      and (prosecdef or provolatile <> 'i') and proname not in ('_routes_for', '_visible_routes')
      and proname not in ('_routes_acted_on', '_witness_action') $$, name),
    name || ' can call no private function that does more than convert its arguments')
from others where name <> 'rights_engine';

select is_empty($$
    select oid::regprocedure from pg_proc
    where pronamespace = 'siding'::regnamespace and has_function_privilege('rights_revoked', oid, 'execute') $$,
    'revoke_route leaves no right behind');

-- The planner tries the cheapest condition first, wherever it may.
create function public.is_no_secret(anyelement) returns boolean
language plpgsql immutable cost 0.000001 as $$
begin
    if $1::text like '%secret%' or $1::text like '%736563726574%' then
        raise sqlstate 'ZZ001';
    end if;
    return true;
end $$;

create temporary view conditions as
select view_name, name, format('select count(*) from siding.%I where is_no_secret(%I)', view_name, name) as query
from public_columns;

select is_empty($$ select view_name, name from conditions where pg_temp.outcome(query, 'rights_route_operator') <> 'ok' $$,
                'a reader''s own function is given no value of another route');
set local enable_nestloop = off;
select is_empty($$ select view_name, name from conditions where pg_temp.outcome(query, 'rights_route_operator') <> 'ok' $$,
                'under another plan either');
reset enable_nestloop;
select set_eq($$ select view_name from conditions where name = 'route' and pg_temp.outcome(query, 'rights_viewer') = 'ZZ001' $$,
              'select name from public_views', 'though each view has such values');
select is(pg_temp.outcome('update siding.parked_messages set payload = payload where is_no_secret(payload)', 'rights_route_operator'),
          'ok', 'nor is it in an update');

select is(pg_temp.outcome(format('select siding.skip_message(%s)', id), 'rights_route_operator'), 'SD002',
          'a message of another route is as good as missing, ' || place)
from (select pg_temp.id('secret2'), 'in its group' union all select id, 'in the inbox' from siding._inbox) m (id, place);

set local role rights_route_viewer;
select string_agg(route, ' ') as seen from siding.routes \gset
reset role;
select is(:'seen'::text, 'orders', 'SET ROLE takes the rights of that role');
