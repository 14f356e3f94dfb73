-- The step, which is the subscriber's one kind of transaction. docs/design.md explains it, and engine/store/step_store.c
-- makes the call.

-- Says which of the groups that want to send must park their messages instead. That is so for a group which
--   * is parked already,
--   * is held by a person,
--   * has a message on its way to it in the inbox,
--   * has a request in doubt, or
--   * has to wait for a keyless message.
-- The answer lists the places of those groups in `p_key_hashes`, counted from 0 and in four bytes each. It is null if there are none.
create or replace function siding._look_up(p_route integer, p_key_hashes bytea[], p_source_keys bytea[], p_any_moving boolean)
returns bytea
language plpgsql stable as $$
declare
    v_any_parked  boolean;
    v_any_held    boolean;
    v_any_doubt   boolean;
    v_any_keyless boolean;
begin
    -- These tables are usually empty for the route, and then no group has to be looked up.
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
                                 where b.tie in (int4send(p_route) || coalesce(k.source_key, k.hash),
                                                        siding._group_tie(p_route, k.hash)) limit 1));
end $$;

-- Renews the process's leases, writes its checkpoints, parks what has failed or must wait, and says which groups may send.
-- A process numbers its steps, and sends a step again if it gets no answer. The second copy changes nothing more.
--
-- Each stream gets one of these statuses. Its checkpoint and its messages are written only where the last column says so.
--
--   Status     Meaning                                                                         Written
--   applied    The process owns the stream, and this step has applied to it.                   now
--   repeated   An earlier copy of this step has applied to it.                                 by that copy
--   reset      Either of those, but a person has reset the route since the stream was          now, or by that copy
--              acquired. The process must close the stream and acquire it again.
--   not_owned  Another process owns it or may still be sending from it, or this step is late.  no
--   halted     Nobody may acquire the stream until the route is reset.                         no
create or replace function siding._step(
    -- The caller.
    p_route integer,
    p_token bigint,               -- The subscriber's random id.
    p_step bigint,                -- The number of this step.
    p_takeover_ms bigint,         -- How long a successor must wait after this step: the lease plus the send timeout.

    -- The streams, with one element for each. _keep_stream explains all but the first two.
    p_stream_names text[],
    p_intents text[],             -- What to do with the lease: acquire, renew or release.
    p_checkpoints bytea[], p_in_use boolean[], p_halt_reasons text[], p_receipts bytea[], p_forget_through bigint[],
    p_forget_inherited boolean[], p_dropped bigint[], p_awaits_returns boolean[],

    -- The messages to park, as _park explains them.
    p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[],
    p_lent boolean[], p_readings jsonb[],

    -- Groups that have messages in two partitions at once. See spread.sql.
    p_blocks_spread boolean,      -- Whether the route blocks such a group.
    p_spread_groups bytea[],      -- The key hashes of those that the process has noticed, or that a queue has reordered.

    -- The loans that have ended, with one element for each. A loan is a message that was parked while its request was open.
    p_loan_identities uuid[],
    p_loan_failures jsonb[],      -- Null if the message was delivered.

    -- The requests that the target may yet apply, with one element for each. See doubts.sql.
    p_doubt_groups bytea[],       -- The key hash of the message's group.
    p_doubt_identities uuid[],
    p_doubt_waits_ms bigint[],    -- How long the group's other messages must wait.

    -- The messages that the process may be sending. They become doubts if it dies.
    p_cleared bytea,              -- A list for _clearance_entries, or null if the list was empty and stays so.
    p_doubt_ms bigint,            -- The setting retry.doubt_wait.

    -- The groups that want to send, with one element for each.
    p_look_ups bytea[],           -- The hash of the group's key.
    p_look_up_keys bytea[],       -- The hash of its first message's own key, or null if that is the group's key.

    out statuses text[],          -- One for each stream, from the table above.
    out parked bytea,             -- The look-ups that must park instead, as _look_up lists them.
    out pause_reason text,        -- Why the route must not send now, or null.
    out next_due_ms bigint,       -- When the drain can first take one of the groups that this step has created.
    out spread bytea)             -- The look-ups whose group another process has cleared in another partition.
language plpgsql as $$
declare
    v_route    siding._routes;
    v_free_at  timestamptz := clock_timestamp() + siding._ms(p_takeover_ms);
    v_applied  integer[] := array[]::integer[]; -- The places of the streams whose messages are to be parked.
    v_place    integer;
    v_moving   boolean;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;

    -- The leases and checkpoints come first. Every process locks its streams in the order of their names, to avoid deadlocks.
    statuses := array[]::text[];
    for v_place in select n.place from unnest(p_stream_names) with ordinality n (name, place) order by n.name collate "C" loop
        if p_intents[v_place] = 'acquire' then
            statuses[v_place] := siding._acquire_stream(v_route, p_stream_names[v_place], p_token, p_step, v_free_at);
            continue;
        end if;
        statuses[v_place] := siding._keep_stream(
            p_route, p_stream_names[v_place], p_token, p_step, case when p_intents[v_place] = 'renew' then v_free_at end,
            p_checkpoints[v_place], p_in_use[v_place], p_halt_reasons[v_place], p_receipts[v_place], p_forget_through[v_place],
            p_forget_inherited[v_place], p_dropped[v_place], p_awaits_returns[v_place]);
        if statuses[v_place] = 'applied' then
            v_applied := v_applied || v_place;
        end if;
        if statuses[v_place] <> 'not_owned' and v_route.resets > 0
           and (select resets from siding._streams where route_id = p_route and name = p_stream_names[v_place]) < v_route.resets
        then
            statuses[v_place] := 'reset';
        end if;
    end loop;

    -- Messages that wait in the inbox join their groups ahead of those that this step parks. The inbox is tested here,
    -- because merely calling _take_inbox would add a tenth to the cost of a small step.
    v_moving := exists (select from siding._inbox where route_id = p_route);
    if v_moving then
        perform siding._take_inbox(v_route);
    end if;

    -- Then it records what the process has learnt about its requests.
    if cardinality(p_loan_identities) > 0 then
        perform siding._return_loans(v_route, p_token, p_step, p_loan_identities, p_loan_failures);
    end if;
    if cardinality(p_doubt_groups) > 0 then
        perform siding._note_doubts(p_route, array_agg(siding._group_tag(d.key_hash)), array_agg(siding._identity_tag(d.identity)),
                                    array_agg(clock_timestamp() + siding._ms(d.wait_ms)))
        from unnest(p_doubt_groups, p_doubt_identities, p_doubt_waits_ms) d (key_hash, identity, wait_ms);
    end if;

    -- Then it parks. An order policy sorts a group's messages by their content, so their partitions do not matter to it.
    p_blocks_spread := p_blocks_spread and coalesce((v_route.ordering).kind, 'arrival') = 'arrival';
    if cardinality(p_groups) > 0 then
        next_due_ms := siding._park(
            v_route, p_token, p_step, v_applied, v_free_at, p_group_keys, p_groups, p_streams, p_identities, p_topics,
            p_partitions, p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
        if p_blocks_spread then
            p_spread_groups := p_spread_groups
                || siding._parks_spread(p_route, p_token, p_group_keys, p_groups, p_topics, p_partitions);
        end if;
        if p_blocks_spread or (v_route.traits).type = 'queue' and cardinality(p_spread_groups) > 0 then
            perform siding._block_spread(v_route, v_applied, p_spread_groups, p_group_keys, p_groups, p_streams, p_topics,
                                         p_partitions, p_stream_names);
        end if;
    end if;

    -- The look-ups come last, so that they see the groups and doubts that this step has added.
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
