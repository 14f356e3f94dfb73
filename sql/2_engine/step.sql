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
    p_forget_through bigint[], p_forget_inherited boolean[], p_dropped bigint[],
    -- One for each group to park, then one for each of their messages.
    p_group_keys bytea[],
    p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[],
    p_failures jsonb[], p_lent boolean[],
    -- One for each loan that has ended.
    p_loan_identities uuid[], p_loan_failures jsonb[],
    p_look_ups bytea[],
    -- One for each message to park, on a route with a policy.
    p_readings jsonb[] default null,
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
            p_forget_inherited[v_place], p_dropped[v_place]);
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

    if exists (select from siding._inbox where route_id = p_route) then -- the call alone is a tenth of a small step
        perform siding._take_inbox(v_route);
    end if;
    if cardinality(p_loan_identities) > 0 then
        perform siding._return_loans(v_route, p_token, p_step, p_loan_identities, p_loan_failures);
    end if;
    if cardinality(p_groups) > 0 then
        next_due_ms := siding._park(
            v_route, p_token, p_step, v_applied, v_free_at, p_group_keys, p_groups, p_streams, p_identities, p_topics,
            p_partitions, p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
    end if;
    if cardinality(p_look_ups) > 0 then
        parked := siding._look_up(p_route, p_look_ups);
    end if;
    closure := siding._closure(v_route);
end $$;
