-- Appends messages to their groups, in the order given, and creates the groups that are not parked.
-- Returns in how many milliseconds the first of the new groups is due.
create or replace function siding._park(
    p_route siding._routes, p_token bigint, p_step bigint, p_applied integer[], p_lent_until timestamptz,
    p_group_keys bytea[],
    p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[],
    p_failures jsonb[], p_lent boolean[])
returns bigint
language plpgsql as $$
declare
    v_now    timestamptz := clock_timestamp();
    v_due_at timestamptz;
begin
    with incoming as materialized (
        select u.*
        from unnest(p_groups, p_streams, p_identities, p_topics, p_partitions, p_offsets, p_timestamps, p_keys,
                    p_headers, p_bodies, p_failures, p_lent) with ordinality
             u (lane, stream, identity, topic, partition, "offset", timestamp_ms, key, headers, body, failure, lent, place)
        where u.stream = any (p_applied)
    ), lanes as materialized (
        -- Ids are drawn in the order of arrival, before the sort that sets the order of locking.
        select l.*, k.key, sha256(k.key) as key_hash, nextval('siding._groups_id_seq') as new_id
        from (select lane, count(*) as count,
                     sum(coalesce(octet_length(key), 0)::bigint + octet_length(headers)
                         + coalesce(octet_length(body), 0)) as bytes,
                     (array_agg(failure order by place))[1] as failure
              from incoming group by lane order by lane) l,
             lateral (select p_group_keys[l.lane]) k (key)
    ), upserted as (
        insert into siding._groups as g
            (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_bytes, head_at)
        select new_id, p_route.id, key_hash, key, siding._spelling(key), count, v_now, bytes, v_now
        from lanes order by key_hash
        on conflict (route_id, key_hash) do update
        set last_position = g.last_position + excluded.last_position,
            last_received_at = greatest(g.last_received_at, excluded.last_received_at),
            parked_bytes = g.parked_bytes + excluded.parked_bytes
        returning g.id, g.key_hash, g.spelling, g.last_position, g.last_received_at
    ), targets as materialized (
        select l.lane, l.failure, l.key_hash, u.id, u.id = l.new_id as is_new, u.spelling,
               u.last_position - l.count as position_before, u.last_received_at
        from lanes l join upserted u using (key_hash)
    ), new_states as (
        insert into siding._group_states (group_id, route_id, state, due_at, attempts, last_error, last_response)
        select t.id, p_route.id,
               case when f.verdict = 'blocked' then 'blocked' when f.verdict is null then 'ready' else 'retrying' end,
               case when f.verdict = 'blocked' or f.verdict = 'transient' and p_route.scheduled_drain then null
                    else v_now + siding._ms(coalesce(f.retry_ms, 0)) end,
               coalesce(f.attempts, 0), f.error, f.response
        from targets t, jsonb_populate_record(null::siding._failure, t.failure) f
        where t.is_new
        returning due_at
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, note)
        select 'siding', 'park', p_route.name, t.spelling, t.failure ->> 'error'
        from targets t where t.is_new order by t.id
    ), appended as (
        insert into siding._messages
            (group_id, position, received_at, identity, topic, partition, "offset", timestamp_ms, key, headers, body,
             verdict, failed_at, retry_at, tries, attempts, last_error, last_response, lent_until, lent_token, lent_step)
        select t.id, t.position_before + row_number() over (partition by i.lane order by i.place), t.last_received_at,
               i.identity, i.topic, i.partition, i."offset", i.timestamp_ms, i.key, i.headers, i.body,
               f.verdict, case when f.verdict is not null then v_now end, v_now + siding._ms(f.retry_ms),
               coalesce(f.tries, 0), coalesce(f.attempts, 0), f.error, f.response, case when i.lent then p_lent_until end,
               case when i.lent then p_token end, case when i.lent then p_step end
        from incoming i
        join targets t using (lane), jsonb_populate_record(null::siding._failure, i.failure) f
        order by i.place
    )
    select min(due_at) into v_due_at from new_states;
    return siding._in_ms(v_due_at - v_now);
end $$;

-- Which of the groups are parked or held, as their places in the list, four bytes each.
create or replace function siding._look_up(p_route integer, p_key_hashes bytea[]) returns bytea
language plpgsql stable as $$
declare
    v_any_parked boolean := exists (select from siding._groups where route_id = p_route);
    v_any_held   boolean := exists (select from siding._holds where route_id = p_route);
begin
    if not (v_any_parked or v_any_held) then
        return null;
    end if;
    return (
        select string_agg(int4send(k.place::integer - 1), '')
        from unnest(p_key_hashes) with ordinality k (hash, place)
        where v_any_parked and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.hash)
           or v_any_held and (select true from siding._holds h where h.route_id = p_route and h.key_hash = k.hash));
end $$;

-- The subscriber's one transaction. See docs/design.md. Sending the same step twice changes nothing more.
-- `statuses` has a letter for each stream: those of lease.sql, or r for "applied, and close it: the route was reset".
create or replace function siding._step(
    p_route integer, p_token bigint, p_step bigint, p_hold_ms bigint,
    -- One element for each stream.
    p_stream_names text[], p_intents text[], p_checkpoints bytea[], p_halt_reasons text[], p_receipts bytea[],
    p_forget_through bigint[], p_forget_inherited boolean[],
    -- One for each group to park, then one for each of their messages.
    p_group_keys bytea[],
    p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[],
    p_failures jsonb[], p_lent boolean[],
    -- One for each loan that has ended.
    p_loan_identities uuid[], p_loan_failures jsonb[],
    p_look_ups bytea[],
    out statuses text, out parked bytea, out closure text, out next_due_ms bigint)
language plpgsql as $$
declare
    v_route    siding._routes;
    v_free_at  timestamptz := clock_timestamp() + siding._ms(p_hold_ms);
    v_statuses text[] := array[]::text[];
    v_applied  integer[] := array[]::integer[];
    v_place    integer;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;

    for v_place in select n.place from unnest(p_stream_names) with ordinality n (name, place) order by n.name collate "C" loop
        if p_intents[v_place] = 'acquire' then
            v_statuses[v_place] := siding._acquire_stream(v_route, p_stream_names[v_place], p_token, p_step, v_free_at);
            continue;
        end if;
        v_statuses[v_place] := siding._keep_stream(
            p_route, p_stream_names[v_place], p_token, p_step, case when p_intents[v_place] = 'renew' then v_free_at end,
            p_checkpoints[v_place], p_halt_reasons[v_place], p_receipts[v_place], p_forget_through[v_place],
            p_forget_inherited[v_place]);
        if v_statuses[v_place] = 'a' then
            v_applied := v_applied || v_place;
        end if;
        if v_statuses[v_place] <> 'n' and v_route.resets > 0
           and (select resets from siding._streams where route_id = p_route and name = p_stream_names[v_place]) < v_route.resets
        then
            v_statuses[v_place] := 'r';
        end if;
    end loop;
    statuses := array_to_string(v_statuses, '');

    if cardinality(p_loan_identities) > 0 then
        perform siding._return_loans(p_token, p_step, p_loan_identities, p_loan_failures);
    end if;
    if cardinality(p_groups) > 0 then
        next_due_ms := siding._park(
            v_route, p_token, p_step, v_applied, v_free_at, p_group_keys, p_groups, p_streams, p_identities, p_topics,
            p_partitions, p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent);
    end if;
    if cardinality(p_look_ups) > 0 then
        parked := siding._look_up(p_route, p_look_ups);
    end if;
    closure := siding._closure(v_route);
end $$;
