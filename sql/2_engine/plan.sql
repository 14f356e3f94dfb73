-- These run at the start and the end of a `siding drain`.

-- The groups of a route that a run may take, or the one that it was asked for.
create or replace function siding._in_scope(p_route integer, p_group_key text)
returns table (group_id bigint, state text, head_id bigint, head_at timestamptz)
language sql stable
begin atomic
    select g.id,
           case when (select true from siding._holds h where h.route_id = p_route and h.key_hash = g.key_hash)
                then 'held'
                when s.state = 'waiting' and not s.by_policy and s.due_at is not null then 'ready' -- A run waits for a doubt to end.
                else s.state end,
           coalesce(m.moved_from, m.id, (select min(id + 0) from siding._staged where of_group = g.id)),
           coalesce(m.received_at, g.head_at)
    from siding._groups g
    join siding._group_states s on s.group_id = g.id
    left join lateral (select * from siding._head(g.id, g.delivered_position)) m on true
    where g.route_id = p_route and (p_group_key is null or g.key_hash = sha256(siding._key(p_group_key)));
end;

-- Lists the groups to take. A run that has lost its claims plans again, with the start and mark that it had.
create or replace function siding._plan(
    p_route integer, p_token bigint, p_takeover_ms bigint, p_group_key text, p_include_blocked boolean,
    inout started_at timestamptz, inout through_id bigint, out message_count bigint)
language plpgsql as $$
declare
    v_route siding._routes := (select r from siding._routes r where r.id = p_route);
begin
    perform siding._empty_inbox(v_route);
    perform siding._wake_followers(p_route);
    -- A group whose gap a person has passed must be ready by the time of the plan.
    for batch in 0 .. (select count(*) from siding._unarranged where route_id = p_route) / 500 loop
        exit when (v_route.ordering).kind is null or not siding._arrange_left(v_route);
    end loop;
    started_at := coalesce(started_at, clock_timestamp());
    -- The parts of a batch can still be in the inbox, if the drain that had split it has died.
    through_id := coalesce(through_id, greatest((select max(id) from siding._messages),
                                                (select max(moved_from) from siding._inbox where route_id = p_route)), 0);

    delete from siding._drains where token = p_token and round = 0;
    insert into siding._drains (token, route_id, round, free_at, takes_all)
    values (p_token, p_route, 0, clock_timestamp(), p_group_key is null) on conflict do nothing;
    if not found then
        return; -- This is a late copy of the call, and nobody waits for its answer.
    end if;
    with planned as (
        insert into siding._drain_plans (token, head_at, group_id)
        select p_token, g.head_at, g.group_id
        from siding._in_scope(p_route, p_group_key) g
        where g.state in ('ready', 'retrying') or g.state = 'blocked' and p_include_blocked
        returning group_id
    )
    select coalesce(sum(t.message_count), 0) into message_count
    from planned join siding._group_totals t using (group_id);
    update siding._drains set free_at = clock_timestamp() + siding._ms(p_takeover_ms) where token = p_token;
end $$;

-- Adds groups to the plan of a run that takes all groups: those that its own work has made ready.
create or replace function siding._extend_plan(p_drain siding._drains, p_groups bigint[]) returns void
language plpgsql as $$
begin
    insert into siding._drain_plans (token, head_at, group_id)
    select p_drain.token, g.head_at, g.id
    from unnest(p_groups) l (id), lateral (select id, head_at from siding._groups where id = l.id limit 1) g
    where p_drain.takes_all and (select state in ('ready', 'waiting') and not by_policy from siding._group_states where group_id = g.id)
    on conflict do nothing;
end $$;

-- Takes the messages that have changed their group out of the inbox, so that the run which read them also sends them.
-- The caller has locked no group.
create or replace function siding._plan_moves(p_route siding._routes, p_drain siding._drains) returns void
language plpgsql as $$
declare
    v_hashes bytea[] := array(select distinct key_hash from siding._inbox where route_id + 0 = p_route.id and moved_from is not null);
begin
    if cardinality(v_hashes) > 0 then
        perform siding._take_inbox(p_route);
        perform siding._extend_plan(p_drain, array(
            select (select id from siding._groups where route_id = p_route.id and key_hash = h.key_hash)
            from unnest(v_hashes) h (key_hash)));
    end if;
end $$;

-- 'done', 'busy' while some group of the plan is being sent by anyone or waits for a doubt or a queue's returned
-- messages, or 'open'.
create or replace function siding._plan_state(p_token bigint) returns text
language plpgsql as $$
declare
    v_route integer := (select route_id from siding._drains where token = p_token);
    v_until bigint;
begin
    if not exists (select from siding._drain_plans where token = p_token and group_id > 0) then
        v_until := (select siding._first_waiting_place(r) from siding._routes r where r.id = v_route);
        return case when exists (select from siding._inbox where route_id + 0 = v_route and moved_from is not null and place + 0 < v_until)
                         or exists (select from siding._wake_ups where route_id = v_route) then 'open' else 'done' end;
    end if;
    return case when siding._awaits_returns_since(v_route) is not null or exists (
        select
        from siding._drain_plans p, lateral (select * from siding._groups where id = p.group_id limit 1) g
        where p.token = p_token and p.group_id > 0
          and ((select true from siding._drains d where d.token = g.claim)
               or (select state = 'waiting' and not by_policy and due_at > now() from siding._group_states where group_id = g.id)
               or (select m.lent_until > clock_timestamp() from siding._messages m
                   where m.group_id = g.id and m.position > g.delivered_position order by m.position limit 1))
    ) then 'busy' else 'open' end;
end $$;

-- What was parked at the run's start and still is, by state. A dry run gives the highest id that there can be, and also
-- gets the inbox, which a real one would have emptied.
create or replace function siding._remaining(p_route text, p_group_key text, p_through_id bigint)
returns table (state text, group_count bigint, message_count bigint)
language plpgsql stable as $$
begin
    return query
    select parts.state, sum(parts.groups)::bigint, sum(parts.messages)::bigint from (
    select g.state, count(*) as groups, sum(case
               when (select (ordering).kind from siding._routes where name = p_route) is not null
               then (select count(*) from siding._messages m where m.group_id = g.group_id and m.id + 0 <= p_through_id)
               -- Ids grow with positions, so the later arrivals are the group's last few.
               else t.message_count - (select count(*) from siding._messages later
                                       where later.group_id = g.group_id
                                         and later.position > (select m.position from siding._messages m
                                                               where m.group_id = g.group_id and m.id + 0 <= p_through_id
                                                               order by m.position desc limit 1))
           end) as messages
    from siding._in_scope((select id from siding._routes where name = p_route), p_group_key) g
    join siding._group_totals t using (group_id)
    where g.head_id <= p_through_id
    group by g.state
    union all
    select case when h.route_id is not null then 'held' else coalesce(s.state, 'ready') end,
           (g.id is null)::integer, i.message_count
    from siding._inbox_totals i
    left join siding._holds h using (route_id, key_hash)
    left join siding._groups g using (route_id, key_hash)
    left join siding._group_states s on s.group_id = g.id
    where p_through_id = 9223372036854775807 and i.route_id = (select id from siding._routes where name = p_route)
      and (p_group_key is null or i.key_hash = sha256(siding._key(p_group_key)))
    ) parts
    group by parts.state
    order by parts.state;
end $$;
