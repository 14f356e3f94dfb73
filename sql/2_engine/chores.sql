-- What a process does for a route about once a second.

-- Tells the views how the process is, and clears away drains and processes that have died.
-- A null state is that of `siding drain`, or of a `siding run` that is ending.
-- `p_evidence` is what engine/store/chore_store.c writes of the process's source and of its target's answers.
-- Returns how many messages it moved from the inbox, so that the caller can come back for more.
create or replace function siding._report(
    p_route integer, p_token bigint, p_state text, p_lag bigint, p_valid_ms bigint, p_delivered_ago_ms bigint, p_error text,
    p_delivered bigint default 0, p_failed bigint default 0, p_traffic jsonb default null, p_witness bigint default null,
    p_no_rows bigint default 0, p_evidence jsonb default '{}', out moved bigint, out intervened_ms bigint, out arrivals bytea)
language plpgsql as $$
declare
    v_now    timestamptz := clock_timestamp();
    v_source jsonb := p_evidence -> 'source';
begin
    moved := 0;
    if p_state is null then
        delete from siding._processes where route_id = p_route and token = p_token;
    else
        insert into siding._processes as p
            (route_id, token, state, state_since, lag, expires_at, witness, cause, delivered_at, listed, has_streams,
             source_fault, source_since, source_is_assigned)
        values (p_route, p_token, p_state, v_now, p_lag, v_now + siding._ms(p_valid_ms), p_witness,
                p_evidence ->> 'cause', case when p_delivered > 0 then v_now end,
                array(select jsonb_array_elements_text(v_source -> 'listed')), v_source ->> 'has_streams' is not distinct from 'true',
                v_source ->> 'fault', v_now - siding._ms((v_source ->> 'ago_ms')::bigint), v_source ->> 'is_assigned' is not distinct from 'true')
        on conflict (route_id, token) do update
        set state = excluded.state, lag = excluded.lag, expires_at = excluded.expires_at, witness = excluded.witness,
            cause = excluded.cause, delivered_at = coalesce(excluded.delivered_at, p.delivered_at), listed = excluded.listed,
            has_streams = excluded.has_streams, source_fault = excluded.source_fault, source_is_assigned = excluded.source_is_assigned,
            source_since = case when excluded.source_fault is not null then coalesce(p.source_since, excluded.source_since) end,
            state_since = case when p.state = excluded.state and p.expires_at > v_now then p.state_since else v_now end;
    end if;

    update siding._route_activity
    set last_delivered_at = greatest(last_delivered_at, v_now - siding._ms(p_delivered_ago_ms)),
        last_seen_at = case when p_state is null then last_seen_at else v_now end,
        last_error = coalesce(p_error, last_error),
        last_error_at = case when p_error is null then last_error_at else v_now end,
        no_rows = no_rows + p_no_rows
    where route_id = p_route;
    perform siding._note_silence(p_route, p_token, p_evidence -> 'silence');
    perform siding._note_answers(p_route, p_evidence -> 'answers');
    perform siding._note_troubled(p_route);
    perform siding._note_minute(p_route, p_delivered, p_failed);
    perform siding._note_traffic(p_route, p_token, p_traffic) where p_traffic is not null;

    if p_state is not null then
        select siding._take_inbox(r) into moved from siding._routes r where r.id = p_route;
    end if;
    with taken as (delete from siding._arrivals where route_id = p_route returning tally)
    select string_agg(tally, '') into arrivals from taken;

    delete from siding._processes
    where route_id = p_route and token in (select token from siding._processes
                                           where route_id = p_route and expires_at < v_now for update skip locked);
    -- A drain's claims end with its row.
    delete from siding._drains
    where token in (select token from siding._drains where route_id = p_route and free_at < v_now for update skip locked);
    intervened_ms := siding._last_intervention(p_route);
end $$;

create or replace function siding._parked_totals(p_route integer, out message_count bigint, out bytes bigint)
language plpgsql stable as $$
begin
    select coalesce(sum(t.message_count), 0), coalesce(sum(t.bytes), 0) into message_count, bytes
    from siding._group_totals t where t.route_id = p_route;
end $$;

-- Moves at most `p_limit` messages that are older than limits.parked_age to the history. Returns how many.
create or replace function siding._expire(p_route integer, p_age_ms bigint, p_limit integer) returns bigint
language plpgsql as $$
declare
    v_before   timestamptz := clock_timestamp() - siding._ms(p_age_ms);
    v_expired  bigint := 0;
    v_group    bigint;
    v_messages bigint[];
begin
    for v_group in
        select t.group_id from siding._group_totals t
        where t.route_id = p_route and t.message_count > 0 and t.head_at < v_before
    loop
        exit when v_expired >= p_limit;
        perform from siding._group_states where group_id = v_group for update skip locked;
        continue when not found;
        v_messages := array(select id from siding._foremost(v_group, p_limit - v_expired) where received_at < v_before);
        continue when exists (select from unnest(v_messages) m (id) where siding._being_sent(m.id));
        v_expired := v_expired + siding._remove(v_group, v_messages, 'expire', 'older than limits.parked_age', 'siding');
    end loop;
    return v_expired;
end $$;

-- Applies `retention` to at most `p_limit` history rows of each kind, for the route and for those that were dropped,
-- which no process of their own will come for. Returns the largest number that it did of one kind.
create or replace function siding._prune(p_route integer, p_limit integer) returns bigint
language plpgsql as $$
declare
    v_route     siding._routes;
    v_count     bigint;
    v_most      bigint := 0;
    v_forgotten timestamptz;
begin
    for v_route in select * from siding._routes where id = p_route or dropped loop
        v_most := greatest(v_most, siding._prune_policy(v_route.id, p_limit));

        delete from siding._history
        where id = any (array(select id from siding._history
                              where route = v_route.name and occurred_at < now() - siding._ms(v_route.history_ms)
                              order by occurred_at limit p_limit for update skip locked));
        get diagnostics v_count = row_count;
        v_most := greatest(v_most, v_count);

        update siding._history set payload_before = null, payload_after = null, key = null, headers = null
        where id = any (array(select id from siding._history
                              where route = v_route.name and occurred_at < now() - siding._ms(v_route.payloads_ms)
                                and headers is not null
                              order by occurred_at limit p_limit for update skip locked));
        get diagnostics v_count = row_count;
        v_most := greatest(v_most, v_count);

        delete from siding._pulled_ranges
        where id = any (array(select id from siding._pulled_ranges where route_id = v_route.id and v_route.dropped limit p_limit));

        -- A rewind stays for as long as a commit that it has lost could be missed again.
        v_forgotten := siding._forgotten_before(v_route.id);
        delete from siding._incidents
        where route_id = v_route.id and noticed_at < now() - siding._ms(v_route.history_ms)
          and (kind <> 'database_rewound' or noticed_at < v_forgotten);
        -- A process that wakes after longer than this takes the missing row for a rewind. A new process does not.
        delete from siding._witnesses
        where route_id = v_route.id and token = any (array(
            select token from siding._witnesses where route_id = v_route.id and seen_at < v_forgotten
            limit p_limit for update skip locked));

        delete from siding._drain_runs
        where id = any (array(select id from siding._drain_runs
                              where route_id = v_route.id and started_at < now() - siding._ms(v_route.history_ms)
                                -- The last whole run stays, or a scheduled drain would look overdue.
                                and started_at is distinct from (select max(started_at) from siding._drain_runs
                                                                 where route_id = v_route.id and not one_group)
                              order by started_at limit p_limit for update skip locked));
    end loop;
    return v_most;
end $$;
