-- Renames a route. Its row stays, and with it all that refers to its id. Only the history and the listed messages carry its name.

-- The name that a route has now, given that or an earlier one.
create or replace function siding._present_name(p_name text) returns text
language plpgsql stable as $$
begin
    return coalesce((select name from siding._routes where name = p_name and not dropped),
                    (select name from siding._routes where p_name = any (former_names) and not dropped order by id desc limit 1),
                    p_name);
end $$;

-- Returns false if it had to leave a row that somebody has locked. The engine may be waiting for the route's row while it
-- has a message's locked, so this waits for none.
create or replace function siding._move_named_rows(p_old_names text[], p_name text) returns boolean
language plpgsql as $$
begin
    update siding._history set route = p_name
    where id in (select id from siding._history where route = any (p_old_names) for update skip locked);
    update siding._messages set listed_route = p_name
    where id in (select id from siding._messages where siding._is_listed(listed_key) and listed_route = any (p_old_names)
                 for no key update skip locked);
    return not exists (select from siding._history where route = any (p_old_names))
       and not exists (select from siding._messages where siding._is_listed(listed_key) and listed_route = any (p_old_names));
end $$;

-- Renames the route and its dead-letter route. Processes that are running go by the ids, and carry on.
create or replace function siding._rename_route(p_old_name text, p_name text) returns void
language plpgsql set lock_timeout = '10s' as $$
declare
    v_old text;
    v_new text;
begin
    for v_old, v_new in
        values (p_old_name, p_name), (siding._dead_letter_name(p_old_name), siding._dead_letter_name(p_name))
    loop
        continue when not exists (select from siding._routes where name = v_old);
        -- A process may have been refused under the new name. That trouble ends now, and whoever got a notice of it gets one of its
        -- end.
        with refused as (
            update siding._route_activity set stop_until = null
            where route_id = (select id from siding._routes where name = v_new and dropped) returning route_id
        )
        insert into siding._told_troubles (route_id, subject, state, since)
        select r.id, t.subject, t.state, t.since from siding._told_troubles t join refused using (route_id), siding._routes r
        where t.subject = 'process' and r.name = v_old
        on conflict do nothing;
        -- A dropped route keeps its row. Its history stays under the name, as when the name is simply used again.
        update siding._routes r set name = format('%s/dropped-%s', r.name, r.id), former_names = '{}'
        where r.name = v_new and r.dropped;
        update siding._routes r
        set name = v_new, identity_name = coalesce(r.identity_name, v_old), is_renaming = true,
            former_names = array_remove(array_remove(r.former_names, v_new), v_old) || v_old
        where r.name = v_old;
        perform siding._move_named_rows(array[v_old], v_new);
    end loop;
    insert into siding._history (action, route, detail) values ('rename', p_name, format('from "%s"', p_old_name));
exception when lock_not_available then
    raise exception 'an open transaction has kept route "%" from being renamed for 10 seconds', p_old_name
        using errcode = 'lock_not_available', hint = 'nothing has changed; end that transaction, and try again';
end $$;

-- The other transactions that have read the routes, and so may know a name that has changed since.
create or replace function siding._readers_of_routes() returns setof text
language sql volatile
begin atomic
    select l.virtualtransaction from pg_locks l
    where l.relation = 'siding._routes'::regclass and l.pid is distinct from pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database());
end;

-- A transaction that began before a rename can still add rows under the old name. This runs after the rename has
-- committed, waits up to 5 s for such transactions, and moves their rows. What it cannot finish is left for its next call.
create or replace function siding._finish_rename(p_name text) returns void
language plpgsql as $$
declare
    v_names    constant text[] := array[p_name, siding._dead_letter_name(p_name)];
    v_until    constant timestamptz := clock_timestamp() + interval '5 seconds';
    v_earlier  text[];
    v_route    siding._routes;
    v_finished integer[] := array[]::integer[];
begin
    if not exists (select from siding._routes where name = any (v_names) and is_renaming) then
        return;
    end if;
    v_earlier := array(select siding._readers_of_routes());
    while cardinality(v_earlier) > 0 and clock_timestamp() < v_until loop
        perform pg_sleep(0.02);
        v_earlier := array(select siding._readers_of_routes() intersect select unnest(v_earlier));
    end loop;

    for v_route in select * from siding._routes where name = any (v_names) and is_renaming loop
        -- A former name may be another route's by now.
        if siding._move_named_rows(array(select unnest(v_route.former_names) except select name from siding._routes), v_route.name)
           and cardinality(v_earlier) = 0 then
            v_finished := v_finished || v_route.id;
        end if;
    end loop;
    update siding._routes set is_renaming = false
    where id in (select id from siding._routes where id = any (v_finished) and name = any (v_names) for no key update skip locked);
end $$;
