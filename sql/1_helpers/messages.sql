-- What both people's actions and the engine do to parked messages.

-- Whether a request for the message may be open. True until a dead sender's request must have ended.
create or replace function siding._being_sent(p_message bigint) returns boolean
language sql volatile
return exists (
    select
    from siding._messages m
    join siding._groups g on g.id = m.group_id
    left join siding._drains d on d.token = g.claim and g.marked_id = m.id
    where m.id = p_message and greatest(m.lent_until, d.free_at) > clock_timestamp()
);

-- Moves messages of one group to the history, undelivered. The caller holds the lock on the group's state.
create or replace function siding._remove(p_group bigint, p_messages bigint[], p_action text, p_note text)
returns bigint
language plpgsql as $$
declare
    v_count   bigint;
    v_bytes   bigint;
    v_head_at timestamptz;
begin
    with removed as (
        delete from siding._messages m where m.id = any (p_messages) returning m.*
    ), recorded as (
        insert into siding._history (action, route, group_key, message_id, note, payload_before, origin, key, headers)
        select p_action, r.name, g.spelling, m.id, p_note, m.body,
               siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from removed m, siding._groups g join siding._routes r on r.id = g.route_id
        where g.id = p_group
        order by m.position
    )
    select count(*), coalesce(sum(size), 0) into v_count, v_bytes from removed;

    select m.received_at into v_head_at
    from siding._messages m where m.group_id = p_group order by m.position limit 1;

    update siding._group_states s
    set removed_count = s.removed_count + v_count, removed_bytes = s.removed_bytes + v_bytes, head_at = v_head_at
    where s.group_id = p_group;

    if v_head_at is null then
        -- Due even on a scheduled route: an empty group must not trap later traffic.
        update siding._group_states s
        set state = 'ready', due_at = clock_timestamp(), attempts = 0, last_error = null, last_response = null
        where s.group_id = p_group and s.state <> 'held';
    end if;
    return v_count;
end $$;

-- Counts and sizes from the stored counters. The engine counts what it adds and delivers, people what they remove.
create or replace view siding._group_totals as
select g.id as group_id, g.route_id,
       g.last_position - g.delivered_count - s.removed_count as message_count,
       g.parked_bytes - g.delivered_bytes - s.removed_bytes as bytes,
       greatest(g.head_at, s.head_at) as head_at
from siding._groups g
join siding._group_states s on s.group_id = g.id;
