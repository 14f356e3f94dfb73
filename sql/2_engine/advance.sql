-- Decides what becomes of each group from its first message, and returns the messages that it marked for sending.
-- The caller has locked the groups and their states in earlier statements, so an empty group here is truly empty.
--
-- `p_started_at` and `p_through_id` are null except in `siding drain`, which takes a group whether it is due or not,
-- tries it once, and leaves what arrived after its start.
--
-- A fixed message may belong to another group now, so it is marked for reading first, wherever it stands.
create or replace function siding._advance(
    p_route siding._routes, p_token bigint, p_groups bigint[], p_yields bigint[], p_unsent bigint[],
    p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamptz, p_through_id bigint, p_include_blocked boolean,
    p_doubt_until timestamptz)
returns bigint[]
language plpgsql as $$
declare
    v_now           timestamptz := clock_timestamp();
    v_batch         boolean := p_started_at is not null;
    v_any_obstacles boolean := siding._may_have_obstacles(p_route.id);
    v_marked        bigint[];
    v_spent         bigint[];
begin
    with seen as materialized (
        select l.id, l.place, g.spelling, g.claim, g.head_at, s.state, s.due_at, s.on_record, s.attempts as shown_attempts,
               s.last_error as shown_error, s.last_response as shown_response, s.waiting_for as shown_wait,
               s.held_back_by as shown_held_back_by,
               m.id as message_id, coalesce(m.received_at, staged.received_at) as received_at,
               m.size, m.tries, m.failed_at, m.retry_at, m.lent_until,
               m.last_error, m.last_response, coalesce(m.moved_from, m.id) as first_id,
               siding._is_unread(p_route, g.key, m.stage, m.fixed_at, m.last_error) as is_unread,
               siding._is_spread(g.spread_at, s.spread_released_at, m.received_at) as is_spread,
               greatest(m.received_at, s.released_at) < p_route.rewound_at as is_rewound,
               o.action as obstacle, o.waiting_for, o.ends_at, o.held_back_by, fixed.id as fixed_id, fixed.size as fixed_size,
               case when m.failed_at > s.released_at then m.verdict end as verdict,
               case when m.failed_at > s.released_at then m.attempts else 0 end as attempts,
               -- A hold that is locked is being released. To write 'held' then could outlast it.
               case when h.held then exists (select from siding._holds
                                             where route_id = p_route.id and key_hash = g.key_hash
                                             for key share skip locked) end as hold_stands
        from unnest(p_groups) with ordinality l (id, place)
        cross join lateral (select * from siding._groups where id = l.id limit 1) g
        cross join lateral (select * from siding._group_states where group_id = l.id limit 1) s
        left join lateral (select true from siding._holds
                           where route_id = p_route.id and key_hash = g.key_hash limit 1) h (held) on true
        left join lateral (select * from siding._head(l.id, g.delivered_position)) m on true
        left join lateral (select received_at from siding._staged where m.id is null and of_group = l.id
                           order by stage, rank, id limit 1) staged on true
        left join lateral (select * from siding._obstacle(p_route, m.id) where v_any_obstacles offset 0) o on true
        -- A failure since the fix is that of reading it, which is tried again only when it is the first. Fixed messages are
        -- read in order, so none passes one that has to wait.
        left join lateral (select id, size from siding._messages
                           where group_id - 0 = l.id and fixed_at is not null and (failed_at >= fixed_at) is not true
                             and (size > p_message_bytes) is not true
                           order by id limit 1) fixed on fixed.id <> m.id or o.action is null
    ), judged as (
        select seen.*, case
            when received_at is null then 'delete'
            when hold_stands then 'hold'
            when not hold_stands or lent_until > v_now then 'wait'
            when message_id is null or state = 'blocked' and not p_include_blocked then 'leave'
            when is_rewound then 'rewound'
            when is_spread then 'spread'
            when fixed_id is not null and (due_at is not null or v_batch) then 'read'
            when verdict = 'skip' then 'skip'
            when verdict = 'blocked' and not (p_include_blocked and tries > 0 and failed_at < p_started_at) then 'block'
            when size > p_message_bytes then 'refuse'
            when verdict is not null and v_batch and failed_at >= p_started_at then 'retry'
            when verdict is not null and not v_batch
                 and (retry_at > v_now or verdict = 'transient' and p_route.scheduled_drain) then 'retry'
            when due_at is null and not v_batch then 'leave'
            when first_id > p_through_id then 'finish'
            when obstacle is not null then obstacle
            when id in (select unnest(p_yields)) then 'yield'
            else 'send'
        end as wish
        from seen
    ), decided as materialized (
        select judged.*, mark.id as mark_id, case
            when mark.id is null then wish
            when sum(mark.size) over (order by place) - mark.size >= p_room_bytes
                 or wish = 'read' and judged.id in (select unnest(p_yields)) then 'stay'
            else 'send'
        end as action
        from judged,
             lateral (select case wish when 'send' then message_id when 'read' then fixed_id end,
                             case wish when 'send' then size when 'read' then fixed_size end) mark (id, size)
    ), new_states as materialized (
        select d.*, case
                   when action = 'hold' then 'held'
                   when action in ('follow', 'doubt') then 'waiting'
                   when wish = 'read' and verdict = 'blocked' then 'ready'
                   when action in ('block', 'refuse', 'spread', 'rewound') or verdict = 'blocked' then 'blocked'
                   when verdict <> 'skip' then 'retrying'
                   else 'ready'
               end as new_state,
               case
                   when action = 'rewound' then siding._rewound_error()
                   when is_spread and action in ('spread', 'hold') then siding._spread_error()
                   when action = 'refuse'
                   then format('the message has %s bytes, over limits.message_bytes (%s)', size, p_message_bytes)
                   else last_error
               end as new_error,
               case when action in ('follow', 'doubt') then waiting_for end as new_wait,
               case when action = 'follow' then held_back_by end as new_held_back_by
        from decided d
        where action not in ('delete', 'leave')
    ), timed as (
        select n.*, case
            when new_state in ('held', 'blocked') or action = 'follow' then null
            when action = 'doubt' then ends_at
            when action = 'finish' then v_now -- what failed is through, so the rest needs no schedule
            when p_route.scheduled_drain and (due_at is null or verdict = 'transient') then null
            when action = 'retry' then retry_at
            when action = 'wait' then v_now + interval '200 milliseconds'
            when action = 'yield' and id not in (select unnest(p_unsent)) then v_now -- one that had no turn keeps its place
            else least(due_at, v_now)
        end as new_due_at, case
            when new_state = 'blocked' and state <> 'blocked' then 'blocked'
            when action <> 'skip' and attempts >= p_route.after_attempts
                 and shown_attempts < p_route.after_attempts then 'attempts'
        end as new_alert
        from new_states n
    ), changed_states as (
        update siding._group_states s
        set state = t.new_state, due_at = t.new_due_at, attempts = t.attempts, last_error = t.new_error,
            last_response = t.last_response, reason = siding._reason(t.new_error, t.last_response, t.spelling),
            on_record = t.on_record or t.new_state <> 'ready', by_policy = false,
            waiting_for = t.new_wait, held_back_by = t.new_held_back_by,
            alert = coalesce(t.new_alert, s.alert),
            alert_at = case when s.alert is null and t.new_alert is not null then v_now else s.alert_at end
        from timed t
        where s.group_id = t.id
          and (t.state, t.due_at, t.shown_attempts, t.shown_error, t.shown_response, t.shown_wait, t.shown_held_back_by)
              is distinct from (t.new_state, t.new_due_at, t.attempts, t.new_error, t.last_response, t.new_wait, t.new_held_back_by)
    ), changed_groups as (
        update siding._groups g
        set claim = case when d.action = 'send' then p_token end,
            marked_id = case when d.action = 'send' then d.mark_id end,
            doubt_until = case when d.wish = 'send' and not d.is_unread then p_doubt_until end,
            head_at = d.received_at
        from decided d
        where g.id = d.id and d.action <> 'delete'
          and (d.action = 'send' or d.claim is not null or d.head_at <> d.received_at)
    ), deleted_groups as (
        delete from siding._groups g using decided d where d.action = 'delete' and g.id = d.id
    ), finished_plans as (
        delete from siding._drain_plans p
        using decided d
        where v_batch and d.action not in ('send', 'stay', 'yield', 'wait', 'skip', 'doubt')
          and p.group_id = d.id and p.token = p_token
    ), postponed_plans as (
        -- A group that has to wait goes to the back, or it would be taken again ahead of all others.
        update siding._drain_plans p set head_at = coalesce(d.ends_at, v_now + interval '200 milliseconds')
        from decided d
        where v_batch and d.action in ('doubt', 'wait') and p.group_id = d.id and p.token = p_token
          and p.head_at is distinct from d.ends_at
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note)
        select 'siding', 'resolve', p_route.name, spelling, null::bigint, null from decided where action = 'delete' and on_record
        union all
        select 'siding', 'park', p_route.name, spelling, null, coalesce(new_wait, new_error)
        from new_states where not on_record and new_state in ('retrying', 'held', 'waiting')
        union all
        select 'siding', 'block', p_route.name, spelling, message_id, new_error
        from new_states where new_state = 'blocked' and state <> 'blocked'
    )
    select coalesce(array_agg(mark_id order by place) filter (where action = 'send'), '{}'),
           array_agg(message_id order by place) filter (where action = 'skip')
    into v_marked, v_spent from decided;

    if v_spent is not null then
        perform siding._remove((select group_id from siding._messages where id = spent.id), array[spent.id], 'skip',
                               'retry.on_exhausted', 'siding')
        from unnest(v_spent) spent (id);
    end if;
    return v_marked;
end $$;
