-- Finds and locks what an action is about, or raises. docs/sql.md lists the error codes.

create or replace function siding._find_route(p_name text) returns siding._routes
language plpgsql as $$
declare
    v_route siding._routes;
begin
    -- An older snapshot would not show which message the drain is sending.
    if current_setting('transaction_isolation') not in ('read committed', 'read uncommitted') then
        raise exception 'actions need the isolation level READ COMMITTED, not %', upper(current_setting('transaction_isolation'))
            using errcode = 'SD004', hint = 'Roll back, and start with BEGIN ISOLATION LEVEL READ COMMITTED.';
    end if;
    select * into v_route from siding._routes where name = p_name;
    if not found then
        raise exception 'there is no route "%"', p_name
            using errcode = 'SD001', hint = 'SELECT route FROM siding.routes lists them.';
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

-- Locks the group's state. Returns null if the group is not parked.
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

-- Locks the state of the message's group, and makes sure that the message may be changed.
create or replace function siding._lock_message(p_message bigint, out group_id bigint, out group_key text, out route text)
language plpgsql as $$
begin
    select g.id, g.spelling, r.name into group_id, group_key, route
    from siding._messages m
    join siding._groups g on g.id = m.group_id
    join siding._routes r on r.id = g.route_id
    where m.id = p_message;
    if found then
        perform siding._find_route(route);
        perform from siding._group_states s where s.group_id = _lock_message.group_id for update;
        perform siding._refuse_if_being_sent(p_message);
        perform from siding._messages where id = p_message for update;
    end if;
    if not found then
        raise exception 'message % is not parked', p_message
            using errcode = 'SD002', hint = 'It may have been delivered or skipped: see siding.history.';
    end if;
end $$;
