-- Keeps what processes find out about a route's target and about themselves. troubles.sql draws the conclusions.

-- `p_answers` has what one process's requests have shown since its last report: see engine/core/answers.h. The streak is the
-- route's, so it outlives a restart, adds up over processes, and ends with a delivery by any of them.
create or replace function siding._note_answers(p_route integer, p_answers jsonb) returns void
language plpgsql as $$
declare
    v_now      timestamptz := clock_timestamp();
    v_class    text := p_answers ->> 'class';
    v_groups   jsonb;
    v_is_clear boolean;
    v_enough   integer;
begin
    -- Once people have taken away all that failed, old failures say nothing about what comes next.
    update siding._route_activity
    set streak_at = null, streak_cause = null, streak_groups = '{}', streak_state = null, streak_since = null
    where route_id = p_route and streak_at is not null
      and case when (p_answers ->> 'has_delivered')::boolean then true
               when streak_at < v_now - interval '1 minute' then not siding._has_messages(p_route) end;
    if v_class is null then
        return;
    end if;

    select case when (select count(*) from jsonb_object_keys(streak_groups)) < 5 then streak_groups || (p_answers -> 'groups')
                else streak_groups end
    into v_groups from siding._route_activity where route_id = p_route;
    -- One group may fail for reasons of its own, unless there is no other, and a few may well be refused in a row.
    -- That there is no connection, or that the target is away or refuses the login, is no group's fault.
    select case when group_by = 'none' then 1 else 2 end into v_enough from siding._routes where id = p_route;
    select v_class in ('unreachable', 'outage') or v_class <> 'throttled' and (count(*) >= 5 or count(*) filter (where value = 'false') >= v_enough)
    into v_is_clear from jsonb_each(v_groups);

    update siding._route_activity
    set streak_at = v_now, streak_cause = p_answers ->> 'cause', streak_groups = v_groups,
        -- A target that mixes 500 with 503 stays `failing`.
        streak_state = case when not v_is_clear then null
                            when v_class = 'unreachable' then 'outage'
                            when v_class = 'outage' then coalesce(streak_state, 'outage')
                            else 'failing' end,
        -- A request that timed out has been failing since it began, but not while others were accepted.
        streak_since = case when v_is_clear then coalesce(streak_since, least(v_now, greatest(
                           v_now - siding._ms((p_answers ->> 'ago_ms')::bigint), last_delivered_at + interval '1 second'))) end
    where route_id = p_route;
end $$;

-- Says why a process does not run a route, on a connection that is not the route's own. It stands for ten seconds.
-- Returns the route's id, or null if no route has that name yet.
create or replace function siding._note_stop(p_name text, p_cause text) returns integer
language plpgsql as $$
declare
    v_now   timestamptz := clock_timestamp();
    v_route integer := (select id from siding._routes where name = p_name and not dropped);
begin
    update siding._route_activity
    set stop_cause = p_cause, stop_since = case when stop_until > v_now then stop_since else v_now end,
        stop_until = v_now + interval '10 seconds'
    where route_id = (select route_id from siding._route_activity where route_id = v_route for no key update skip locked);
    return v_route;
end $$;
