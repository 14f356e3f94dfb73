-- Keeps what processes find out about a route's target and about themselves. troubles.sql draws the conclusions.

-- A streak is the route's failures since its last delivery. This says whether the target is to blame for them: `certain`, `not`, or
-- `likely` if all are of one group and worth another try. That group may be at fault itself, but nothing else was sent to show it.
create or replace function siding._blame_of_streak(p_route integer, p_class text, p_groups jsonb) returns text
language sql stable
return (
    select case
        -- That there is no connection, or that the target is away or refuses the login, is no group's fault.
        when p_class in ('unreachable', 'outage') then 'certain'
        when p_class = 'throttled' then 'not'
        -- A few groups may well be refused in a row.
        when count(*) >= 5 or count(*) filter (where value = 'false') >= 2 then 'certain'
        when count(*) filter (where value = 'false') = 0 then 'not'
        when (select group_by from siding._routes where id = p_route) = 'none' then 'certain'
        else 'likely' end
    from jsonb_each(p_groups));

-- `p_answers` has what one process's requests have shown since its last report: see engine/core/answers.h. The streak is the
-- route's, so it outlives a restart, adds up over processes, and ends with a delivery by any of them.
create or replace function siding._note_answers(p_route integer, p_answers jsonb) returns void
language plpgsql as $$
declare
    v_now      timestamptz := clock_timestamp();
    v_class    text := p_answers ->> 'class';
    v_groups   jsonb;
    v_is_clear boolean;
begin
    -- Once people have taken away all that failed, old failures say nothing about what comes next.
    update siding._route_activity
    set streak_at = null, streak_cause = null, streak_groups = '{}', streak_state = null, streak_since = null
    where route_id = p_route and streak_at is not null
      and case when (p_answers ->> 'has_delivered')::boolean then true
               when streak_at < v_now - interval '1 minute' then not siding._has_messages(p_route) end;
    if v_class is null then
        -- One group's failures are blamed on the target only while it is being retried. A failure takes a moment to reach the group's
        -- state.
        update siding._route_activity set streak_state = null, streak_since = null
        where route_id = p_route and streak_state = 'failing'
          and case when streak_at < v_now - interval '3 seconds' and siding._blame_of_streak(p_route, 'transient', streak_groups) = 'likely'
                   then not exists (select from siding._group_states
                                    where route_id = p_route and due_at is not null and state = 'retrying') end;
        return;
    end if;

    select case when (select count(*) from jsonb_object_keys(streak_groups)) < 5 then streak_groups || (p_answers -> 'groups')
                else streak_groups end
    into v_groups from siding._route_activity where route_id = p_route;
    v_is_clear := case siding._blame_of_streak(p_route, v_class, v_groups)
                  when 'certain' then true when 'likely' then v_class = 'transient' else false end;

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

-- When a silence began that has now lasted `p_ms`. Each report gives a slightly different time, so the first one stands.
create or replace function siding._silence_began(p_known timestamptz, p_ms bigint) returns timestamptz
language sql volatile
return (select case when abs(extract(epoch from began - p_known)) < 1 then p_known else began end
        from (select clock_timestamp() - siding._ms(p_ms)) reported (began));

-- `p_silence` has `target_ms` while requests are open, and `source_ms` and `source_timeout_ms` while a pull waits.
create or replace function siding._note_silence(p_route integer, p_token bigint, p_silence jsonb) returns void
language plpgsql as $$
begin
    update siding._processes
    set target_silent_since = siding._silence_began(target_silent_since, (p_silence ->> 'target_ms')::bigint),
        source_silent_since = siding._silence_began(source_silent_since, (p_silence ->> 'source_ms')::bigint),
        source_timeout = siding._ms((p_silence ->> 'source_timeout_ms')::bigint)
    where route_id = p_route and token = p_token and (p_silence <> '{}' or coalesce(target_silent_since, source_silent_since) is not null);
end $$;

-- Says why a process does not run a route, on a connection that is not the route's own. It stands for ten seconds.
-- Returns the route's id. A route that has never been accepted gets a row for this, which counts as dropped until it is.
create or replace function siding._note_stop(p_name text, p_cause text) returns integer
language plpgsql as $$
declare
    v_now   timestamptz := clock_timestamp();
    v_route integer := (select id from siding._routes where name = p_name);
begin
    if v_route is null then
        insert into siding._routes (name, group_by, scheduled_drain, dropped) values (p_name, '', false, true)
        on conflict (name) do nothing returning id into v_route;
        insert into siding._route_activity (route_id) select v_route where v_route is not null;
    else
        perform set_config('synchronous_commit', 'off', true); -- This is repeated each second, perhaps for many routes.
    end if;
    update siding._route_activity
    set stop_cause = p_cause, stop_since = case when stop_until > v_now then stop_since else v_now end,
        stop_until = v_now + interval '10 seconds'
    where route_id = (select route_id from siding._route_activity where route_id = v_route for no key update skip locked);
    return v_route;
end $$;
