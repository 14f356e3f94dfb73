-- The round, which is the drain's one kind of transaction. docs/design.md explains it, and engine/store/round_store.c makes
-- the call.
--
-- A drain claims a group by writing its token into the group's row, and marks the one message of it that it will send next.
-- All its claims depend on one lease, its row in _drains, and are void once that row is gone.

-- Locks a group and its state, and returns true. It returns false, without waiting, if a live drain has claimed the group or
-- another transaction has locked either row.
create or replace function siding._try_group(p_group bigint) returns boolean
language plpgsql as $$
declare
    v_claim bigint;
begin
    select g.claim into v_claim
    from (select g.id, g.claim from siding._groups g
          where g.id = p_group and (select true from siding._drains d where d.token = g.claim) is null
          for no key update of g skip locked) g,
         lateral (select from siding._group_states where group_id = g.id for update skip locked) s;
    if not found or v_claim is null then
        return found;
    end if;
    -- Locking the row has shown its latest claim. That may belong to a drain which began after the statement above took
    -- its snapshot, so a new statement has to look for the drain again.
    return not exists (select from siding._drains where token = v_claim);
end $$;

-- Records the outcomes of the drain's requests, claims further groups, and marks the next message of each. The drain then reads
-- those messages with _marked. It numbers its rounds from 1, and sends a round again if it gets no answer.
--
--   Case                                                  What the round does                                   `alive`
--   The drain's row is gone, or the round's number is     Nothing.                                              false
--     neither the last one nor the next.
--   The drain's lease has run out.                        It records the outcomes, and ends all claims.         false
--   The drain is stopping (`p_last`).                     The same.                                             true
--   The round has applied before.                         It renews the lease, and reports the same marks.      true
--   The route is paused or in a maintenance window.       It records the outcomes, and marks nothing.           true
--   Otherwise.                                            It records, claims and marks.                         true
create or replace function siding._round(
    -- The caller.
    p_route integer,
    p_token bigint,            -- The drain's random id.
    p_round bigint,            -- The number of this round.
    p_takeover_ms bigint,      -- How long a successor must wait after this round: the lease plus the send timeout.
    p_doubt_ms bigint,         -- How much longer a group waits if its claim is never handed in: retry.doubt_wait.
    p_last boolean,            -- Whether the drain gives up all its claims, and its token.

    -- How much the drain can take on.
    p_wanted integer,          -- How many further groups to claim.
    p_fresh integer, p_newest integer, p_oldest integer, -- Which groups those may be, as _take_due explains.
    p_room_bytes bigint,       -- The room for marked messages. The last one may exceed it.
    p_message_bytes bigint,    -- The setting limits.message_bytes, or null.

    -- The plan of a `siding drain`, from _plan. The first two are null for the continuous drain of `siding run`.
    p_started_at timestamptz,
    p_through_id bigint,       -- Messages with a higher id came after the start, and are left for the next run.
    p_include_blocked boolean,

    -- The claims that the drain hands in, with one element for each.
    p_groups bigint[],
    p_sent boolean[],          -- False if the marked message was only read, or was given back for lack of a slot.
    p_identities uuid[],       -- The identity of the marked message.
    p_failures jsonb[],        -- Null if it was delivered, or not sent.
    p_yields boolean[],        -- Whether the group makes way for others, instead of having its next message marked.
    p_readings jsonb[],        -- What the drain has read in an unread message. See readings.sql.

    out alive boolean,         -- False if the drain has lost its claims, and must start again with a new token.
    out pause_reason text,     -- Why the route must not send now, or null.
    out taken integer,         -- How many further groups the round has looked at.
    out marked integer,        -- How many messages it has marked.
    out next_due_ms bigint,    -- When the next group becomes due, or null.
    out plan text)             -- For a `siding drain` that got no marks, what _plan_state says.
language plpgsql as $$
declare
    v_route   siding._routes;
    v_drain   siding._drains;
    v_groups  bigint[] := array[]::bigint[]; -- The groups that were handed in and are left for _advance.
    v_taken   bigint[] := array[]::bigint[]; -- The further groups that this round has locked.
    v_put_off bigint[];                      -- Those of them that an earlier round has sent to the back of the plan.
    v_marked  bigint[] := array[]::bigint[]; -- The messages that _hand_in has marked.
    v_more    boolean;                       -- Whether further groups are waiting for the order policy to arrange them.
    -- If a claim that is made now is never handed in, its group is in doubt until this time.
    v_doubt   timestamptz := clock_timestamp() + siding._ms(p_takeover_ms + nullif(p_doubt_ms, 0));
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;
    pause_reason := siding._pause_reason(v_route);

    -- A continuous drain gets its row in its first round. A `siding drain` has got one from _plan.
    if p_round = 1 and p_started_at is null then
        insert into siding._drains values (p_token, p_route, 0, clock_timestamp()) on conflict do nothing;
    end if;
    select * into v_drain from siding._drains where token = p_token and round in (p_round - 1, p_round) for no key update;
    alive := found;
    if not alive then
        return;
    end if;
    -- Once the lease has run out, a person may remove a marked message before the drain has read it. The drain would then
    -- never hand that claim in. So an expired lease is not renewed, even if no successor has come.
    alive := v_drain.round = 0 or v_drain.free_at > clock_timestamp();
    p_last := p_last or not alive;

    if v_drain.round < p_round then
        if pause_reason is not null or p_last then
            p_room_bytes := 0;
            p_wanted := 0;
        end if;

        -- First it records the outcomes. Moving messages out of the inbox can wait for other transactions' locks, so that is
        -- done only by a round that has locked no group. While the drain is busy, _report does it.
        if cardinality(p_groups) > 0 then
            select h.marked, p_room_bytes - h.marked_bytes, h.groups into v_marked, p_room_bytes, v_groups
            from siding._hand_in(v_route, p_token, p_groups, p_sent, p_identities, p_failures, p_yields, p_readings,
                                 p_room_bytes, p_message_bytes, p_through_id, v_doubt) h;
        elsif p_started_at is null then
            perform siding._take_inbox(v_route);
        else
            perform siding._plan_moves(v_route, v_drain);
        end if;

        -- Then it catches up with what other transactions have left for it, which can make groups due.
        if exists (select from siding._wake_ups where route_id = p_route) then
            perform siding._extend_plan(v_drain, siding._wake_followers(p_route));
        end if;
        v_more := case when (v_route.ordering).kind is not null then siding._arrange_left(v_route) end;

        -- Then it locks further groups: equally from each backlog, else those that are due, or else the next of the plan.
        if v_route.table_only and p_started_at is null and p_room_bytes > 0 and p_wanted + cardinality(v_marked) > 0
           and p_fresh + p_oldest = 0 then
            select t.last_backlog, t.taken into v_drain.last_backlog, v_taken
            from siding._take_fair_shares(p_route, p_token, p_wanted, cardinality(v_marked), p_groups, v_drain.last_backlog) t;
        end if;
        if p_wanted > 0 and p_started_at is null then
            select v_taken || d.taken, d.next_due_ms into v_taken, next_due_ms
            from siding._take_due(p_route, p_token, greatest(p_wanted - cardinality(v_taken), 0), p_groups || v_taken,
                                  p_fresh, p_newest, p_oldest) d;
        elsif p_wanted > 0 then
            v_taken := siding._take_planned(p_token, p_wanted, p_groups);
            v_put_off := array(select l.id from unnest(v_taken) l (id)
                               where (select head_at > p_started_at from siding._drain_plans
                                      where group_id = l.id and token = p_token));
        end if;

        -- Last, it decides what becomes of each group. A claim that a dead drain has left on one is first noted as a doubt.
        if cardinality(v_taken) > 0 then
            perform siding._doubt_claims(p_route, v_taken);
        end if;
        if (v_route.ordering).kind is not null then
            next_due_ms := least(next_due_ms, siding._arrange_for_drain(v_route, v_groups, v_taken), case when v_more then 0 end);
        end if;
        v_drain.marked_ids := v_marked || case when cardinality(v_groups || v_taken) = 0 then '{}' else siding._advance(
            v_route, p_token, v_groups || v_taken,
            array(select u.id from unnest(p_groups, p_yields) u (id, yields) where u.yields),
            array(select u.id from unnest(p_groups, p_sent) u (id, sent) where not u.sent),
            p_room_bytes, p_message_bytes, p_started_at, p_through_id, p_include_blocked, v_doubt) end;
    end if;

    taken := cardinality(v_taken);
    if cardinality(v_put_off) > 0 then
        -- A group that was merely put off again does not count as taken. If it did, `siding drain` would ask for round after
        -- round without a pause, for as long as that group has to wait.
        taken := taken - (select count(*) from unnest(v_put_off) l (id)
                          where (select claim is null from siding._groups where id = l.id)
                            and (select true from siding._drain_plans where group_id = l.id and token = p_token));
    end if;
    marked := case when p_last then 0 else cardinality(v_drain.marked_ids) end;

    if p_last then
        delete from siding._drains where token = p_token;
        return;
    end if;
    update siding._drains
    set round = p_round, free_at = clock_timestamp() + siding._ms(p_takeover_ms), marked_ids = v_drain.marked_ids,
        last_backlog = v_drain.last_backlog
    where token = p_token;

    if p_started_at is not null and marked = 0 then
        plan := siding._plan_state(p_token);
    end if;
end $$;

-- Returns the messages that the drain's last round has marked. This is a call of its own after the round, so that nothing stays
-- locked while a large answer travels to a process that may be frozen.
--
-- `tries` counts every request for the message, and `attempts` those that count towards retry.attempts since the group's last
-- release. `delivered_since` says whether any process has delivered a message of the route since this one failed.
create or replace function siding._marked(p_token bigint)
returns table (group_id bigint, message_id bigint, group_key bytea, identity uuid, topic bytea, partition integer,
               source_offset bigint, timestamp_ms bigint, key bytea, headers bytea, body bytea, tries integer,
               attempts integer, failed_ago_ms bigint, delivered_since boolean, is_unread boolean)
language plpgsql as $$
begin
    return query
    select m.group_id, m.id, g.key, m.identity, m.topic, m.partition, m."offset", m.timestamp_ms, m.key, m.headers,
           m.body, m.tries, case when m.attempts > 0 and m.failed_at > (select s.released_at from siding._group_states s where s.group_id = m.group_id)
                                 then m.attempts else 0 end,
           siding._in_ms(clock_timestamp() - m.failed_at),
           -- The second allows for the time that the report of a delivery takes to arrive, which makes the delivery seem later.
           coalesce(a.last_delivered_at > m.failed_at + interval '1 second', false),
           siding._is_unread(r, g.key, m.stage, m.fixed_at, m.last_error)
    from siding._drains d
    join siding._route_activity a using (route_id)
    join siding._routes r on r.id = d.route_id,
         unnest(d.marked_ids) with ordinality marked (id, place),
         lateral (select * from siding._messages x where x.id = marked.id limit 1) m,
         lateral (select x.key from siding._groups x where x.id = m.group_id limit 1) g
    where d.token = p_token
    order by marked.place;
end $$;
