-- A batch that cannot be split may hold any group, so under on_refused_batch: wait all that follows it in its stream waits for it.
-- A broker's batch does that as a keyless message with its stream's tie. An inbox's keeps the rest in the inbox.

-- Stores the route's on_refused_batch. It applies to the batches that are parked already too.
create or replace function siding._register_batches(p_route integer, p_waits boolean) returns void
language plpgsql set lock_timeout = '10s' as $$
declare
    v_route siding._routes;
begin
    update siding._routes set waits_for_refused = p_waits where id = p_route and waits_for_refused <> p_waits
    returning * into v_route;
    if not found then
        return;
    end if;
    with tied as (
        update siding._messages m set tie = siding._tie_of_batch(v_route, m.key, m.topic, m.partition)
        from siding._groups g
        where g.route_id = p_route and g.key_hash = sha256('(unsplit)') and v_route.splits and m.group_id = g.id and m.verdict = 'blocked'
        returning m.id
    )
    insert into siding._wake_ups (route_id, message_id) select p_route, id from tied;
end $$;

-- The place from which nothing may leave the inbox, because a batch before it is blocked or held. Without one, it is past all places.
create or replace function siding._first_waiting_place(p_route siding._routes) returns bigint
language plpgsql stable as $$
begin
    return coalesce((select siding._place_of_part(min(m.id), 0)
                     from siding._group_states s, lateral (select id from siding._messages where group_id = s.group_id offset 0) m
                     where siding._has_batches(p_route) and p_route.waits_for_refused
                       and s.route_id * 1 = p_route.id and s.backlog = 0 and s.due_at is null),
                    9223372036854775807);
end $$;
