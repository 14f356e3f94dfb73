-- What holds for every object in the schema.
begin;
select plan(12);

select is_empty($$
    select view_name, name from (values
        ('parked_groups', 'route group_key state message_count head_message_id oldest_at attempts next_attempt_at last_error last_response note'),
        ('parked_messages', 'id route group_key position received_at payload payload_bytes headers origin attempts last_error edited'),
        ('failure_reasons', 'route reason group_count message_count oldest_at'),
        ('routes', 'route state state_since group_count message_count oldest_at lag last_error last_delivered_at last_seen_at'),
        ('drain_runs', 'route started_at ended_at delivered failed remaining outcome'),
        ('history', 'occurred_at actor action route group_key message_id note payload_before payload_after')
    ) promised (view_name, names), string_to_table(names, ' ') name
    except select view_name, name from public_columns $$, 'the views have the columns that users script against');

select is_empty($$
    select string_to_table('release release_all release_by_reason hold fix fix_text skip_message skip_group skip_by_reason '
                           'skip_file regroup pause resume erase reset drop_route grant_route revoke_route', ' ')
    except select name from public_functions $$, 'and so it is with the functions');

select is_empty($$ select name from public_functions where proargnames[required + 1] is distinct from 'note' $$,
                'each function takes an optional note');
select set_eq($$ select name::text from public_functions where 'seen' <> all (proargnames) $$, '{enqueue,grant_route,revoke_route}'::text[],
              'each action on a group, a reason or a route takes what its caller saw');

select is_empty($$ select name from public_views where coalesce(obj_description(oid, 'pg_class'), '') = '' $$,
                'each view has a comment');
select is_empty($$ select view_name, name from public_columns where coalesce(col_description(attrelid, attnum), '') = '' $$,
                'each column has a comment');
select is_empty($$ select oid::regprocedure from public_functions where coalesce(obj_description(oid, 'pg_proc'), '') = '' $$,
                'each function has a comment');

select is_empty($$
    select proname::text from pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) a
    where pronamespace = 'siding'::regnamespace and a.grantee = 0
    union all
    select relname from pg_class, aclexplode(relacl) a where relnamespace = 'siding'::regnamespace and a.grantee = 0
    union all
    select nspname from pg_namespace, aclexplode(nspacl) a where nspname = 'siding' and a.grantee = 0 $$,
    'no right goes to PUBLIC');

select is_empty($$
    select oid::regprocedure from pg_proc
    where pronamespace = 'siding'::regnamespace and prosecdef
      and not coalesce('search_path=pg_catalog, pg_temp' = any (proconfig), false) $$,
    'each definer function pins its search path');

select is_empty($$ select name from public_functions join pg_proc using (oid) where not prosecdef $$,
                'each public function is a definer, since the tables are private');

select is_empty($$
    select rolname from pg_roles where rolname in ('siding_viewer', 'siding_operator', 'siding_engine')
      and (rolcanlogin or rolsuper or rolcreaterole or rolcreatedb or rolbypassrls
           or has_schema_privilege(oid, 'siding', 'create')) $$,
    'the roles have no power of their own');

-- A caller's own objects, first on the caller's search path, change nothing.
select pg_temp.park('A1');
create function public.sha256(bytea) returns bytea language sql return '\x00'::bytea;
create temporary table pg_class (oid oid, relowner oid);
set local search_path = pg_temp, public, pg_catalog;
select siding.release('orders', 'A');
reset search_path;
select is(pg_temp.groups(), 'A:ready:1', 'an action ignores the search path of its caller');
