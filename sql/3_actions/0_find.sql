-- Finds and locks what an action is about, or raises. docs/sql.md lists the error codes.

-- A route that the caller may not see is reported as missing. `p_rank` is the least that _rank() must give;
-- at 0, a grant of the route will do.
create or replace function siding._find_route(p_name text, p_rank integer default 0, p_even_dropped boolean default false)
returns siding._routes
language plpgsql as $$
declare
    v_route siding._routes;
begin
    -- An older snapshot would not show which message the drain is sending.
    if current_setting('transaction_isolation') not in ('read committed', 'read uncommitted') then
        raise exception 'actions need the isolation level READ COMMITTED, not %', upper(current_setting('transaction_isolation'))
            using errcode = 'SD004', hint = 'Roll back, and start with BEGIN ISOLATION LEVEL READ COMMITTED.';
    end if;
    select * into v_route from siding._routes r
    where r.name = p_name and r.id = any (siding._routes_for('viewer'))
      and (p_even_dropped or not r.dropped or siding._has_messages(r.id));
    if not found then
        raise exception 'there is no route "%"', p_name
            using errcode = 'SD001', hint = 'SELECT route FROM siding.routes lists those that you may see.';
    end if;
    if v_route.id <> all (siding._routes_for('operator')) then
        raise exception 'you may look at route "%", but not change it', p_name
            using errcode = 'insufficient_privilege', hint = 'Ask for the level operator: see siding.grant_route.';
    end if;
    if siding._rank() < p_rank then
        raise exception 'only % may do this', case p_rank when 2 then 'siding_operator' else 'the owner of schema siding' end
            using errcode = 'insufficient_privilege';
    end if;
    return v_route;
end $$;

create or replace function siding._key_hash(p_group_key text) returns bytea
language plpgsql immutable as $$
begin
    if p_group_key is null or p_group_key = '' then
        raise exception 'the group key is empty'
            using errcode = 'SD006', hint = 'Messages without a key are in the group (no key).';
    end if;
    return sha256(siding._key(p_group_key));
end $$;

-- Locks the group's state. Returns null if the group is not parked. An action on a hold calls it before, to see
-- what the action that it waited for did, and again after, since the group may have been parked meanwhile.
create or replace function siding._lock_group(p_route integer, p_key_hash bytea) returns siding._groups
language plpgsql as $$
declare
    v_group siding._groups;
    v_id    bigint;
begin
    loop
        select id into v_id from siding._groups where route_id = p_route and key_hash = p_key_hash;
        exit when not found;
        perform from siding._group_states where group_id = v_id for update;
        -- Otherwise the drain finished it while we waited, and it may have been parked anew.
        exit when found;
    end loop;
    select * into v_group from siding._groups where id = v_id;
    return v_group;
end $$;

create or replace function siding._refuse_if_being_sent(p_message bigint) returns void
language plpgsql as $$
begin
    if siding._being_sent(p_message) then
        raise exception 'message % is being sent right now', p_message
            using errcode = 'SD003', hint = 'Try again in a moment. To stop further tries, hold the group first.';
    end if;
end $$;

-- Who skipped the message, if that is among the newest 100,000 rows of the history, which has no index for this.
create or replace function siding._word_removal(p_message bigint) returns text
language plpgsql stable as $$
begin
    return siding._word_changes(array(
        select h.id from (select id, action, route, message_id from siding._history order by id desc limit 100000) h
        where h.message_id = p_message and h.action = 'skip' and h.route = any (siding._visible_routes())
        limit 1));
end $$;

-- Locks the state of the message's group, and makes sure that the message may be changed. `p_seen` is its group's version.
create or replace function siding._lock_message(
    p_message bigint, p_seen text default null, out group_id bigint, out group_key text, out route text)
language plpgsql as $$
declare
    v_visible integer[] := siding._routes_for('viewer');
begin
    if exists (select from siding._inbox where id = p_message and route_id = any (v_visible)) then
        raise exception 'message % is still on its way to its group', p_message
            using errcode = 'SD003', hint = 'siding run moves it within a second of the commit, and so does siding drain.';
    end if;
    select g.id, g.spelling, r.name into group_id, group_key, route
    from siding._messages m
    join siding._groups g on g.id = m.group_id
    join siding._routes r on r.id = g.route_id
    where m.id = p_message and r.id = any (v_visible);
    if found then
        perform siding._find_route(route);
        perform from siding._group_states s where s.group_id = _lock_message.group_id for update;
        perform siding._refuse_if_being_sent(p_message);
        perform from siding._messages m where m.id = p_message and m.group_id = _lock_message.group_id for update;
    end if;
    if not found then
        raise exception 'message % is not parked%', p_message,
            coalesce(case when p_seen is not null then ': ' || siding._word_removal(p_message) end, '')
            using errcode = 'SD002', hint = 'It may have been delivered or skipped: see siding.history.';
    end if;
    perform siding._check_group(route, group_key, p_seen, '{error}');
end $$;

-- The ids of all the group's messages. The caller has locked its state.
create or replace function siding._all_messages(p_group bigint) returns bigint[]
language plpgsql as $$
declare
    v_messages bigint[];
    v_in_use   bigint[];
begin
    select coalesce(array_agg(m.id), '{}'), array_agg(m.id) filter (where m.lent_until is not null or m.id = g.marked_id)
    into v_messages, v_in_use
    from siding._groups g join siding._messages m on m.group_id = g.id
    where g.id = p_group;
    perform siding._refuse_if_being_sent(id) from unnest(v_in_use) id;
    return v_messages;
end $$;

-- Locks, always in the same order, the groups that have failed and are not held: all of them, or those of one
-- reason. One whose retry is under way is left out, since the outcome would undo whatever was done to it.
-- `p_or_former` adds those that had the reason until their failed message left.
create or replace function siding._lock_failed(p_route integer, p_reason text, p_or_former boolean default false) returns bigint[]
language plpgsql as $$
declare
    v_locked bigint[];
begin
    v_locked := array(
        select s.group_id from siding._group_states s
        where s.route_id = p_route and s.state in ('blocked', 'retrying')
          and (p_reason is null or siding._has_reason(s.reason, s.last_error, p_reason)
               or p_or_former and s.last_error = siding._gone_error() and siding._has_reason(s.former_reason, s.former_error, p_reason))
        order by s.group_id for update);
    return array(
        select g.id from unnest(v_locked) l (id) join siding._groups g using (id)
        where not exists (select from siding._holds h where h.route_id = p_route and h.key_hash = g.key_hash)
          and case when g.marked_id is null then true else not siding._being_sent(g.marked_id) end
        order by g.id);
end $$;

create or replace function siding._lock_reason(p_route siding._routes, p_reason text, p_seen text, p_or_former boolean default false)
returns bigint[]
language plpgsql as $$
declare
    v_groups bigint[] := siding._lock_failed(p_route.id, coalesce(p_reason, ''), p_or_former);
begin
    perform siding._check_reason(p_route, p_reason, p_seen);
    if cardinality(v_groups) = 0 then
        raise exception 'no group of route "%" is waiting for that reason', p_route.name
            using errcode = 'SD002', hint = 'Copy the reason exactly from siding.failure_reasons.';
    end if;
    return v_groups;
end $$;
