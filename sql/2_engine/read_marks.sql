-- Keeps track of how far a route's source has been read. read_time.sql makes a clock of that.

-- The span over which every listed topic or queue has been read. It is null if one of their streams has never been.
create or replace function siding._span_of_streams(p_route siding._routes) returns siding._read_span
language sql volatile
return (
    select case when bool_and(m.stream_id is not null) then (max(m.since), min(m.through))::siding._read_span end
    from (select distinct unnest(listed) from siding._processes
          where route_id = (p_route).id and expires_at > clock_timestamp()) listed (name)
    left join siding._streams s
        on s.route_id = (p_route).id and s.resets >= (p_route).resets
           and case when (p_route).traits.type = 'log' -- A partition is named "TOPIC/NUMBER (CONSUMER GROUP)".
                    then regexp_replace(s.name, '/[0-9]+( |$)', '\1') = concat(listed.name, ' (' || (p_route).consumer_group || ')')
                    else s.name = listed.name end
    left join siding._read_marks m on m.stream_id = s.id
);

-- A source without a broker is read for as long as the process can reach the table, unless its pull or its files fail.
-- A poll that is under way may still bring what the source had at its start.
create or replace function siding._span_of_intake(p_process siding._processes) returns siding._read_span
language sql volatile
return (
    select case when f.fault is null then (
               coalesce(case when (p_process).read_at > clock_timestamp() - interval '5 seconds' then (p_process).read_since end,
                        clock_timestamp()),
               coalesce(case when f.run is not null then f.started_at end, clock_timestamp()))::siding._read_span end
    from (select) one_row left join siding._feeds f on f.route_id = (p_process).route_id
);

-- A `siding run` calls it four times a second on a route whose `order` can time out. `p_listed` is empty without a broker.
-- The call may have been under way for long, so each time is given in the form that errs on the safe side: a `since` as
-- milliseconds ago, which makes it too late, and a `through` as milliseconds since 1970, worked out from an earlier
-- answer, which makes it too early. The answer is the database's clock in that form.
create or replace function siding._note_reading(
    p_route integer, p_token bigint, p_listed text[], p_streams text[], p_since_ago_ms bigint[], p_through_ms bigint[])
returns bigint
language plpgsql as $$
declare
    v_now     timestamptz := clock_timestamp();
    v_process siding._processes;
    v_route   siding._routes := (select r from siding._routes r where r.id = p_route);
    v_span    siding._read_span;
begin
    perform set_config('synchronous_commit', 'off', true); -- an older span only makes timeouts later
    update siding._processes set listed = p_listed where route_id = p_route and token = p_token returning * into v_process;
    insert into siding._read_marks as m
    select s.id, v_now - siding._ms(u.since_ago_ms), least(timestamptz 'epoch' + siding._ms(u.through_ms), v_now)
    from unnest(p_streams, p_since_ago_ms, p_through_ms) u (name, since_ago_ms, through_ms)
    join siding._streams s on s.route_id = p_route and s.name = u.name
    order by s.id
    on conflict (stream_id) do update set since = excluded.since, through = excluded.through where excluded.through > m.through;

    v_span := case when cardinality(p_listed) = 0 then siding._span_of_intake(v_process) else siding._span_of_streams(v_route) end;
    update siding._processes set read_since = v_span.since, read_through = v_span.through, read_at = v_now
    where route_id = p_route and token = p_token;
    perform siding._keep_read_time(p_route, siding._read_so_far(v_route));
    return floor(extract(epoch from v_now) * 1000);
end $$;

-- The span over which a missing message could have come, and would be staged by now. It is null while none could.
create or replace function siding._read_so_far(p_route siding._routes) returns siding._read_span
language plpgsql as $$
begin
    return (select (greatest(read_since, state_since, p_route.resumed_at),
                    least(read_through, (select received_at from siding._inbox where route_id = p_route.id order by place limit 1),
                          case when siding._has_batches(p_route) then siding._splitting_since(p_route.id) end)
                   )::siding._read_span
            from siding._processes
            where route_id = p_route.id and state in ('running', 'throttled') and expires_at > clock_timestamp()
              and read_through is not null and p_route.paused_at is null
            order by greatest(read_since, state_since) limit 1);
end $$;
