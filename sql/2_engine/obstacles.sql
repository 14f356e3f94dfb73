-- What keeps a group's first message from being sent, apart from the group's own state.

-- A queue can hand out returned messages behind newer ones, and its owner has to acknowledge some before it gets the rest. What
-- the route has parked since this time must wait until it or its successor has seen them all. The wait has a bound,
-- because the queue may never be read again. The result is usually null.
create or replace function siding._awaits_returns_since(p_route integer) returns timestamptz
language plpgsql stable as $$
begin
    return (select min(awaits_returns_since) from siding._streams
            where route_id = p_route and awaits_returns_since > now() - interval '10 minutes');
end $$;

-- Whether anything on the route has to wait. Usually nothing has, and then _obstacle need not be called for each message.
create or replace function siding._may_have_obstacles(p_route integer) returns boolean
language plpgsql stable as $$
begin
    return exists (select from siding._doubts where route_id = p_route) or siding._has_keyless(p_route)
        or siding._awaits_returns_since(p_route) is not null;
end $$;

-- Says what the message has to wait for. `action` is null if there is nothing, and otherwise one of the choices of _advance:
-- await_keyless, await_doubt or recheck.
create or replace function siding._obstacle(
    p_route siding._routes, p_message bigint,
    out action text, out waiting_for text, out ends_at timestamptz, out waits_behind bigint)
language plpgsql as $$
declare
    v_message siding._messages;
    v_group   siding._groups;
    v_keyless siding._keyless_messages;
begin
    select * into v_message from siding._messages where id = p_message;
    select * into v_group from siding._groups where id = v_message.group_id;
    if v_group.id is null or siding._is_no_key(p_route.group_by, v_group.key) or siding._is_unsplit(p_route.splits, v_group.key) then
        return;
    end if;

    select * into v_keyless from siding._keyless_before(p_route, v_group.key, v_message);
    if found then
        -- Whoever removes the keyless message must see this wait, in order to end it. The lock makes them wait for our commit.
        select format('message %s in %s, which may belong to this group', m.id,
                      (select spelling from siding._groups where id = m.group_id)), m.id
        into waiting_for, waits_behind
        from siding._messages m where m.id = v_keyless.id and m.tie is not null for key share skip locked;
        action := case when found then 'await_keyless' else 'recheck' end;
        return;
    end if;

    ends_at := siding._doubt_ends_at(p_route.id, v_group.key_hash, v_message.identity);
    if ends_at is not null then
        action := 'await_doubt';
        waiting_for := 'the target to finish an earlier request, which got no answer';
    elsif v_message.received_at >= siding._awaits_returns_since(p_route.id) then
        action := 'recheck';
    end if;
end $$;
