-- Locks the group and its state if no live drain has claimed it and nobody is working on it.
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
    -- The lock gives the newest claim, whose drain may be newer than that statement's snapshot.
    return not exists (select from siding._drains where token = v_claim);
end $$;

-- The drain's one transaction. See docs/design.md. Sending the same round twice changes nothing more.
-- `alive` is false once the drain's claims have been taken from it. With `p_last` it gives them all up.
create or replace function siding._round(
    p_route integer, p_token bigint, p_round bigint, p_takeover_ms bigint, p_last boolean,
    p_wanted integer, p_room_bytes bigint, p_message_bytes bigint,
    p_started_at timestamptz, p_through_id bigint, p_include_blocked boolean,
    -- One element for each claim that is handed in.
    p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_yields boolean[],
    p_readings jsonb[] default null,
    p_doubt_ms bigint default 0, -- retry.doubt_wait
    p_fresh integer default 0, p_newest integer default 0, p_oldest integer default 0, -- see _take_due
    out alive boolean, out pause_reason text, out taken integer, out marked integer, out next_due_ms bigint,
    out plan text)
language plpgsql as $$
declare
    v_route   siding._routes;
    v_drain   siding._drains;
    v_groups  bigint[] := array[]::bigint[];
    v_taken   bigint[] := array[]::bigint[];
    v_put_off bigint[]; -- those of them that an earlier round has sent to the back of the plan
    v_marked  bigint[] := array[]::bigint[];
    v_more    boolean;
    v_doubt   timestamptz := clock_timestamp() + siding._ms(p_takeover_ms + nullif(p_doubt_ms, 0)); -- for the claims that it makes
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;
    pause_reason := siding._pause_reason(v_route);

    if p_round = 1 and p_started_at is null then
        insert into siding._drains values (p_token, p_route, 0, clock_timestamp()) on conflict do nothing;
    end if;
    select * into v_drain from siding._drains where token = p_token and round in (p_round - 1, p_round) for no key update;
    alive := found;
    if not alive then
        return;
    end if;
    -- Once its lease has lapsed, a person may remove a marked message that the drain has yet to read. It would
    -- never hand that claim in, so its outcomes are recorded and its claims end here.
    alive := v_drain.round = 0 or v_drain.free_at > clock_timestamp();
    p_last := p_last or not alive;

    if v_drain.round < p_round then
        if pause_reason is not null or p_last then
            p_room_bytes := 0;
            p_wanted := 0;
        end if;
        if cardinality(p_groups) > 0 then
            select h.marked, p_room_bytes - h.marked_bytes, h.groups into v_marked, p_room_bytes, v_groups
            from siding._hand_in(v_route, p_token, p_groups, p_sent, p_identities, p_failures, p_yields, p_readings,
                                 p_room_bytes, p_message_bytes, p_through_id, v_doubt) h;
        elsif p_started_at is null then
            -- Only with no group locked, since it waits for others. A busy drain leaves it to _report.
            perform siding._take_inbox(v_route);
        else
            perform siding._plan_moves(v_route, v_drain);
        end if;
        if exists (select from siding._wake_ups where route_id = p_route) then
            perform siding._extend_plan(v_drain, siding._wake_followers(p_route));
        end if;
        v_more := case when (v_route.ordering).kind is not null then siding._arrange_left(v_route) end;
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
        -- To put a group off once more is no progress. Otherwise a run would spin for as long as the group waits.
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

-- The messages that the drain's last round marked. They are read after it, so that no lock is held while
-- a large answer travels to a process that may be frozen.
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
           -- A report dates a delivery too late, by the time that it took to arrive.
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
