-- Which of the groups must go through the table, as their places in the list, four bytes each. That is a group that is parked
-- or held, one that a message is moving to, one with a try in doubt, and one whose head is tied to a keyless message.
create or replace function siding._look_up(p_route integer, p_key_hashes bytea[], p_source_keys bytea[], p_any_moving boolean)
returns bytea
language plpgsql stable as $$
declare
    v_any_parked  boolean;
    v_any_held    boolean;
    v_any_doubt   boolean;
    v_any_keyless boolean;
begin
    select exists (select from siding._groups where route_id = p_route), exists (select from siding._holds where route_id = p_route),
           exists (select from siding._doubts where route_id = p_route)
    into v_any_parked, v_any_held, v_any_doubt;
    if not (v_any_parked or v_any_held or v_any_doubt or p_any_moving) then
        return null;
    end if;
    v_any_keyless := siding._has_keyless(p_route);
    return (
        select string_agg(int4send(k.place::integer - 1), '')
        from unnest(p_key_hashes, p_source_keys) with ordinality k (hash, source_key, place)
        where v_any_parked and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.hash)
           or v_any_held and (select true from siding._holds h where h.route_id = p_route and h.key_hash = k.hash)
           or p_any_moving and (select true from siding._inbox i where i.route_id = p_route and i.key_hash = k.hash limit 1)
           or v_any_doubt and (select true from siding._doubts d
                               where d.route_id = p_route and d.group_tag in (siding._group_tag(k.hash), '')
                                 and d.ends_at > now() limit 1)
           or v_any_keyless and (select true from siding._keyless_messages b
                                 where b.holds_back in (int4send(p_route) || coalesce(k.source_key, k.hash),
                                                        siding._group_tie(p_route, k.hash)) limit 1));
end $$;

-- The subscriber's one transaction. See docs/design.md. Sending the same step twice changes nothing more.
-- `statuses` has a letter for each stream: those of lease.sql, or r for "applied, and close it: the route was reset".
create or replace function siding._step(
    p_route integer, p_token bigint, p_step bigint, p_takeover_ms bigint,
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
    -- One for each look-up: the hash of its head's Kafka key, unless that is the group's key.
    p_look_up_keys bytea[] default null,
    -- One for each try in doubt.
    p_doubt_groups bytea[] default null, p_doubt_identities uuid[] default null, p_doubt_waits_ms bigint[] default null,
    -- The messages that the subscriber may be sending, or null if that list stays empty; and retry.doubt_wait.
    p_cleared bytea default null, p_doubt_ms bigint default 0,
    p_blocks_spread boolean default false, p_spread_groups bytea[] default null,
    out statuses text, out parked bytea, out pause_reason text, out next_due_ms bigint, out spread bytea)
language plpgsql as $$
declare
    v_route    siding._routes;
    v_free_at  timestamptz := clock_timestamp() + siding._ms(p_takeover_ms);
    v_statuses text[] := array[]::text[];
    v_applied  integer[] := array[]::integer[];
    v_place    integer;
    v_moving   boolean;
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

    v_moving := exists (select from siding._inbox where route_id = p_route);
    if v_moving then -- the call alone is a tenth of a small step
        perform siding._take_inbox(v_route);
    end if;
    if cardinality(p_loan_identities) > 0 then
        perform siding._return_loans(v_route, p_token, p_step, p_loan_identities, p_loan_failures);
    end if;
    if cardinality(p_doubt_groups) > 0 then
        perform siding._note_doubts(p_route, array_agg(siding._group_tag(d.key_hash)), array_agg(siding._identity_tag(d.identity)),
                                    array_agg(clock_timestamp() + siding._ms(d.wait_ms)))
        from unnest(p_doubt_groups, p_doubt_identities, p_doubt_waits_ms) d (key_hash, identity, wait_ms);
    end if;
    p_blocks_spread := p_blocks_spread and coalesce((v_route.ordering).kind, 'arrival') = 'arrival';
    if cardinality(p_groups) > 0 then
        next_due_ms := siding._park(
            v_route, p_token, p_step, v_applied, v_free_at, p_group_keys, p_groups, p_streams, p_identities, p_topics,
            p_partitions, p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
        if p_blocks_spread then
            p_spread_groups := p_spread_groups
                || siding._parks_spread(p_route, p_token, p_group_keys, p_groups, p_topics, p_partitions);
            perform siding._block_spread(v_route, v_applied, p_spread_groups, p_group_keys, p_groups, p_streams, p_topics,
                                         p_partitions, p_stream_names);
        end if;
    end if;
    if p_cleared is not null then
        perform siding._note_cleared(p_route, p_token, p_step, p_cleared, v_free_at + siding._ms(p_doubt_ms));
    end if;
    if cardinality(p_look_ups) > 0 then
        parked := siding._look_up(p_route, p_look_ups, p_look_up_keys, v_moving);
        if p_blocks_spread then
            spread := siding._look_up_spread(p_route, p_token, p_look_ups, p_cleared);
        end if;
    end if;
    pause_reason := siding._pause_reason(v_route);
end $$;
