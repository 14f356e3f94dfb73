-- Decides what becomes of each group in a round, mostly from its first message, and returns the messages that it has marked.
-- The caller has locked the groups and their states in earlier statements, so a group that looks empty here is truly empty.
--
-- The first case that fits a group is its choice. The last two columns give the group's new state, and when it is next due.
-- Where the state is left open, it follows from the first message: blocked or retrying if that has failed, and otherwise ready.
--
--   Choice           Case                                                                        State     Due
--   delete           The group has no messages left. Its row is deleted.
--   hold             A person holds the group.                                                   held      never
--   recheck          Its hold is being released, or its first message is on loan.                          in 200 ms
--   leave            It has only staged messages, or it is blocked.                              as it is  as it is
--   block_rewound    The database has gone back in time since the message was parked.            blocked   never
--   block_spread     The group has messages in two partitions, or a queue has reordered them.    blocked   never
--   read             One of its messages was fixed, and may belong to another group now.                   at once
--                    That message is marked for the drain to read, wherever it stands.
--                    A first message that is blocked does not keep the group from being ready.
--   skip             The message is out of attempts, and retry.on_exhausted skips it.            ready     at once
--   block_failed     The message has failed for good.                                            blocked   never
--   block_oversized  The message is larger than limits.message_bytes.                            blocked   never
--   retry            The message has failed, and it is too early to try it again.                retrying  at retry_at
--   leave            The group is not due at any time, so it is left for `siding drain`.         as it is  as it is
--   finish           The message came after the start of this `siding drain`.                              at once
--   await_keyless    It follows a keyless message that may belong to this group.                 waiting   when woken
--   recheck          That keyless message is being moved or removed just now.                              in 200 ms
--   await_doubt      The target may still apply a request for another message of the group.      waiting   after the doubt
--   recheck          Its queue may still hand out a returned message that belongs before it.               in 200 ms
--   yield            The drain wants the group to make way for others.                                     behind them
--   send             Otherwise the message is marked for sending.                                          at once
--
-- The group's action is the same as its choice, except that `read` and `send` become one of these:
--
--   mark             The drain claims the group, and gets the message.
--   defer            The round has no room for the message, or the group must yield before it is read. It stays due.
--
-- Every action but `mark` ends the group's claim. A blocked group is never due. On a route with a scheduled drain, a group is
-- not due either after a transient failure or if it was not due before, unless its action is `await_doubt` or `finish`.
--
-- `siding drain` differs in three ways. It takes a group whether that is due or not, it tries each message once, and with
-- `p_include_blocked` it also takes a blocked group, and tries a message that the target had refused before the start.
create or replace function siding._advance(
    p_route siding._routes, p_token bigint,
    -- The groups.
    p_groups bigint[],         -- In the order in which they get room.
    p_yielding bigint[],       -- Those that are to make way for others.
    p_unsent bigint[],         -- Those whose marked message was handed in without having been sent.
    -- The limits, and the plan of a `siding drain`, as _round explains them.
    p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamptz, p_through_id bigint, p_include_blocked boolean,
    p_doubt_until timestamptz) -- How long a group is in doubt if a claim that is made here is never handed in.
returns bigint[]
language plpgsql as $$
declare
    v_now           timestamptz := clock_timestamp();
    v_planned       boolean := p_started_at is not null; -- Whether this is a `siding drain`.
    v_any_obstacles boolean := siding._may_have_obstacles(p_route.id);
    v_marked        bigint[];
    v_skipped       bigint[];
begin
    -- One statement deals with all the groups at once. Its first five parts work out what to do, and the other six write it.
    with facts as materialized (
        -- 1. What is known of each group and its first message. The columns named shown_* are what its state says now.
        select l.id, l.place, g.spelling, g.claim, g.head_at, s.state, s.due_at, s.on_record, s.attempts as shown_attempts,
               s.last_error as shown_error, s.last_response as shown_response, s.waiting_for as shown_wait,
               s.waits_behind as shown_waits_behind,
               m.id as message_id, coalesce(m.received_at, staged.received_at) as received_at,
               m.size, m.tries, m.failed_at, m.retry_at, m.lent_until,
               m.last_error, m.last_response, coalesce(m.moved_from, m.id) as first_id,
               siding._is_unread(p_route, g.key, m.stage, m.fixed_at, m.last_error) as is_unread,
               siding._is_spread(g.spread_at, s.spread_released_at, m.received_at) as is_spread,
               greatest(m.received_at, s.released_at) < p_route.rewound_at as is_rewound,
               o.action as obstacle, o.waiting_for, o.ends_at, o.waits_behind, fixed.id as fixed_id, fixed.size as fixed_size,
               -- A failure counts only if it came after the group's last release.
               case when m.failed_at > s.released_at then m.verdict end as verdict,
               case when m.failed_at > s.released_at then m.attempts else 0 end as attempts,
               -- This is null without a hold, and false if the hold's row is locked, which means that a person is releasing it.
               -- Writing the state 'held' at that moment could leave the group in that state after the hold has gone.
               case when h.has_hold then exists (select from siding._holds
                                                 where route_id = p_route.id and key_hash = g.key_hash
                                                 for key share skip locked) end as is_held
        from unnest(p_groups) with ordinality l (id, place)
        cross join lateral (select * from siding._groups where id = l.id limit 1) g
        cross join lateral (select * from siding._group_states where group_id = l.id limit 1) s
        left join lateral (select true from siding._holds
                           where route_id = p_route.id and key_hash = g.key_hash limit 1) h (has_hold) on true
        left join lateral (select * from siding._head(l.id, g.delivered_position)) m on true
        left join lateral (select received_at from siding._staged where m.id is null and of_group = l.id
                           order by stage, rank, id limit 1) staged on true
        left join lateral (select * from siding._obstacle(p_route, m.id) where v_any_obstacles offset 0) o on true
        -- This finds the earliest fixed message that has yet to be read. If one has failed since its fix, reading it has
        -- failed, and that is tried again only once it is the group's first message. Fixed messages are read in order, so
        -- none is read while the earliest is a first message that has to wait for an obstacle.
        left join lateral (select id, size from siding._messages
                           where group_id - 0 = l.id and fixed_at is not null and (failed_at >= fixed_at) is not true
                             and (size > p_message_bytes) is not true
                           order by id limit 1) fixed on fixed.id <> m.id or o.action is null
    ), choices as (
        -- 2. The choice, by the table above. _obstacle gives the four cases that come before `yield`.
        select facts.*, case
            when received_at is null then 'delete'
            when is_held then 'hold'
            when not is_held or lent_until > v_now then 'recheck'
            when message_id is null or state = 'blocked' and not p_include_blocked then 'leave'
            when is_rewound then 'block_rewound'
            when is_spread then 'block_spread'
            when fixed_id is not null and (due_at is not null or v_planned) then 'read'
            when verdict = 'skip' then 'skip'
            when verdict = 'blocked' and not (p_include_blocked and tries > 0 and failed_at < p_started_at) then 'block_failed'
            when size > p_message_bytes then 'block_oversized'
            when verdict is not null and v_planned and failed_at >= p_started_at then 'retry'
            when verdict is not null and not v_planned
                 and (retry_at > v_now or verdict = 'transient' and p_route.scheduled_drain) then 'retry'
            when due_at is null and not v_planned then 'leave'
            when first_id > p_through_id then 'finish'
            when obstacle is not null then obstacle
            when id in (select unnest(p_yielding)) then 'yield'
            else 'send'
        end as choice
        from facts
    ), actions as materialized (
        -- 3. The action. Messages are marked in the order of `p_groups` until the room is used up.
        select choices.*, mark.id as mark_id, case
            when mark.id is null then choice
            when sum(mark.size) over (order by place) - mark.size >= p_room_bytes
                 or choice = 'read' and choices.id in (select unnest(p_yielding)) then 'defer'
            else 'mark'
        end as action
        from choices,
             lateral (select case choice when 'send' then message_id when 'read' then fixed_id end,
                             case choice when 'send' then size when 'read' then fixed_size end) mark (id, size)
    ), new_states as materialized (
        -- 4. The state that people will see, with its error or what it waits for.
        select a.*, case
                   when action = 'hold' then 'held'
                   when action in ('await_keyless', 'await_doubt') then 'waiting'
                   when choice = 'read' and verdict = 'blocked' then 'ready'
                   when action in ('block_failed', 'block_oversized', 'block_spread', 'block_rewound')
                        or verdict = 'blocked' then 'blocked'
                   when verdict <> 'skip' then 'retrying'
                   else 'ready'
               end as new_state,
               case
                   when action = 'block_rewound' then siding._rewound_error()
                   when is_spread and action in ('block_spread', 'hold') then siding._spread_error(p_route)
                   when action = 'block_oversized'
                   then format('the message has %s bytes, over limits.message_bytes (%s)', size, p_message_bytes)
                   else last_error
               end as new_error,
               case when action in ('await_keyless', 'await_doubt') then waiting_for end as new_wait,
               case when action = 'await_keyless' then waits_behind end as new_waits_behind
        from actions a
        where action not in ('delete', 'leave')
    ), new_times as (
        -- 5. When the group is next due, and whether people are to get a notice about it.
        select n.*, case
            when new_state in ('held', 'blocked') or action = 'await_keyless' then null
            when action = 'await_doubt' then ends_at
            -- The messages that had failed are delivered, so the later ones need not wait for a scheduled drain.
            when action = 'finish' then v_now
            when p_route.scheduled_drain and (due_at is null or verdict = 'transient') then null
            when action = 'retry' then retry_at
            when action = 'recheck' then v_now + interval '200 milliseconds'
            -- Groups are taken in the order of due_at. One that yields goes to the back, unless it has not got to send.
            when action = 'yield' and id not in (select unnest(p_unsent)) then v_now
            else least(due_at, v_now)
        end as new_due_at, case
            when new_state = 'blocked' and state <> 'blocked' then 'blocked'
            when action <> 'skip' and attempts >= p_route.after_attempts
                 and shown_attempts < p_route.after_attempts then 'attempts'
        end as new_alert
        from new_states n
    ), changed_states as (
        -- A state is written only if it has changed.
        update siding._group_states s
        set state = t.new_state, due_at = t.new_due_at, attempts = t.attempts, last_error = t.new_error,
            last_response = t.last_response, reason = siding._reason(t.new_error, t.last_response, t.spelling),
            on_record = t.on_record or t.new_state <> 'ready', by_policy = false,
            waiting_for = t.new_wait, waits_behind = t.new_waits_behind,
            alert = coalesce(t.new_alert, s.alert),
            alert_at = case when s.alert is null and t.new_alert is not null then v_now else s.alert_at end
        from new_times t
        where s.group_id = t.id
          and (t.state, t.due_at, t.shown_attempts, t.shown_error, t.shown_response, t.shown_wait, t.shown_waits_behind)
              is distinct from (t.new_state, t.new_due_at, t.attempts, t.new_error, t.last_response, t.new_wait, t.new_waits_behind)
    ), changed_groups as (
        -- This makes or ends the claims. Reading a message involves no request, so that can leave no doubt.
        update siding._groups g
        set claim = case when a.action = 'mark' then p_token end,
            marked_id = case when a.action = 'mark' then a.mark_id end,
            doubt_until = case when a.choice = 'send' and not a.is_unread then p_doubt_until end,
            head_at = a.received_at
        from actions a
        where g.id = a.id and a.action <> 'delete'
          and (a.action = 'mark' or a.claim is not null or a.head_at <> a.received_at)
    ), deleted_groups as (
        delete from siding._groups g using actions a where a.action = 'delete' and g.id = a.id
    ), finished_plans as (
        -- A group leaves the plan of a `siding drain` when that run can do no more for it.
        delete from siding._drain_plans p
        using actions a
        where v_planned and a.action not in ('mark', 'defer', 'yield', 'recheck', 'skip', 'await_doubt')
          and p.group_id = a.id and p.token = p_token
    ), postponed_plans as (
        -- A group that has to wait goes to the back of the plan, or it would be taken again ahead of all others.
        update siding._drain_plans p set head_at = coalesce(a.ends_at, v_now + interval '200 milliseconds')
        from actions a
        where v_planned and a.action in ('await_doubt', 'recheck') and p.group_id = a.id and p.token = p_token
          and p.head_at is distinct from a.ends_at
    ), recorded as (
        -- The history gets a row when a group is blocked, when it first fails or waits, and when such a group is resolved.
        insert into siding._history (actor, action, route, group_key, message_id, note)
        select 'siding', 'resolve', p_route.name, spelling, null::bigint, null from actions where action = 'delete' and on_record
        union all
        select 'siding', 'park', p_route.name, spelling, null, coalesce(new_wait, new_error)
        from new_states where not on_record and new_state in ('retrying', 'held', 'waiting')
        union all
        select 'siding', 'block', p_route.name, spelling, message_id, new_error
        from new_states where new_state = 'blocked' and state <> 'blocked'
    )
    select coalesce(array_agg(mark_id order by place) filter (where action = 'mark'), '{}'),
           array_agg(message_id order by place) filter (where action = 'skip')
    into v_marked, v_skipped from actions;

    if v_skipped is not null then
        perform siding._remove((select group_id from siding._messages where id = skipped.id), array[skipped.id], 'skip',
                               'retry.on_exhausted', 'siding')
        from unnest(v_skipped) skipped (id);
    end if;
    return v_marked;
end $$;
