-- Appends messages to their groups, in the order given, and creates the groups that are not parked yet. Returns in how many
-- milliseconds the drain can first take one of the new groups.
--
-- A message normally gets the next position in its group. On a route with an order policy it is staged instead, which means
-- that it has no position until the policy gives it one. Messages that have no key or have yet to be split are never staged.
--
-- A new group takes its state from its first message. A group that was parked before keeps its state.
--
--   Verdict of the first message  State     Due
--   none, or skip                 ready     At once, or after the failure's retry_ms if there is one.
--   transient                     retrying  After retry_ms. On a route with a scheduled drain it is left for that.
--   outage                        retrying  After retry_ms.
--   blocked                       blocked   Never.
create or replace function siding._park(
    -- The caller. The token, the step and the time are needed only for loans, which only a step has.
    p_route siding._routes, p_token bigint, p_step bigint,
    p_applied integer[],                 -- The streams whose messages are to be parked. Those of other streams are ignored.
    p_lent_until timestamptz,            -- When the request of a loan must have ended.

    -- The groups, with one element for each.
    p_group_keys bytea[],

    -- The messages, with one element for each.
    p_groups integer[],                  -- The place of its group in `p_group_keys`.
    p_streams integer[],                 -- The number by which `p_applied` names its stream.
    p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[],
    p_keys bytea[], p_headers bytea[], p_bodies bytea[],
    p_failures jsonb[],                  -- A siding._failure, or null if the message only has to wait.
    p_lent boolean[],                    -- Whether it is a loan: its request is still open, and a later step brings the outcome.
    p_ids bigint[] default null,         -- The id that it already has, if it comes from the inbox.
    p_edited boolean[] default null,     -- Whether a person has changed it.
    p_readings jsonb[] default null)     -- A siding._reading, which has the values that the route's policy needs.
returns bigint
language plpgsql as $$
declare
    v_now        timestamptz := clock_timestamp();
    v_stages     boolean := (p_route.ordering).kind is not null;
    v_duplicates bigint[] := array[]::bigint[]; -- The places of the messages that dedupe drops as copies.
    v_conflicts  bigint[] := array[]::bigint[]; -- The places of those that have a known id but another body.
    v_batches    bigint[] := case when p_route.table_only then siding._backlogs_of_batches(p_route, p_streams) end;
    v_any_lost   boolean := exists (select from siding._lost_answers where route_id = p_route.id);
    v_due_at     timestamptz;
    v_staged     bigint[];  -- The groups that have got staged messages.
    v_lowest     numeric[]; -- For each of those, the lowest rank among its new messages, as _arrange_staged takes it.
    v_staged_ids bigint[];  -- The staged messages that are ready to be arranged.
begin
    if (p_route.ordering).dedupe_ms is not null then
        select d.copies, d.conflicts into v_duplicates, v_conflicts
        from (select array_agg(case when stream = any (p_applied) then reading end order by place) as readings,
                     array_agg(siding._fingerprint(body) order by place) as fingerprints,
                     array_agg(sha256(p_group_keys[lane]) order by place) as key_hashes
              from unnest(p_groups, p_streams, p_readings, p_bodies) with ordinality u (lane, stream, reading, body, place)) a,
             siding._duplicates(p_route, a.readings, a.fingerprints, a.key_hashes) d;
    end if;

    with incoming as materialized (
        -- 1. The messages to park. `lane` is the place of a message's group in `p_group_keys`.
        select u.*
        from unnest(p_groups, p_streams, p_identities, p_topics, p_partitions, p_offsets, p_timestamps, p_keys,
                    p_headers, p_bodies, p_failures, p_lent, p_ids, p_edited, p_readings) with ordinality
             u (lane, stream, identity, topic, partition, "offset", timestamp_ms, key, headers, body, failure, lent,
                message_id, edited, reading, place)
        where u.stream = any (p_applied) and u.place not in (select unnest(v_duplicates))
    ), lanes as materialized (
        -- 2. One row for each group, where `lined` counts the messages that get a position. Each group draws an id here, in
        -- case it is new, so that the ids follow the order of arrival and not the order of the next part.
        select l.*, k.key, sha256(k.key) as key_hash, nextval('siding._groups_id_seq') as new_id,
               case when v_stages and k.key <> '' and not siding._is_unsplit(p_route.splits, k.key) then 0 else l.count end as lined
        from (select lane, count(*) as count,
                     sum(coalesce(octet_length(key), 0)::bigint + octet_length(headers)
                         + coalesce(octet_length(body), 0)) as bytes,
                     (array_agg(failure order by place))[1] as failure,
                     min(coalesce(v_batches[stream], siding._backlog_of_stream(topic, partition)))
                         filter (where p_route.table_only) as backlog,
                     case when every(reading is not null) then min((reading ->> 'rank')::numeric) end as lowest
              from incoming group by lane order by lane) l,
             lateral (select p_group_keys[l.lane]) k (key)
    ), upserted as (
        -- 3. The groups are created or extended. That locks them, so it goes in the order of their key hashes.
        insert into siding._groups as g
            (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_count, parked_bytes, head_at)
        select new_id, p_route.id, key_hash, key, siding._spelling(key), lined, v_now, count, bytes, v_now
        from lanes order by key_hash
        on conflict (route_id, key_hash) do update
        set last_position = g.last_position + excluded.last_position,
            last_received_at = greatest(g.last_received_at, excluded.last_received_at),
            parked_count = g.parked_count + excluded.parked_count, parked_bytes = g.parked_bytes + excluded.parked_bytes
        returning g.id, g.key_hash, g.spelling, g.last_position, g.last_received_at
    ), targets as materialized (
        -- 4. What the remaining parts need to know of each group. `position_before` is null if its messages are staged. A
        -- staged message need not be its group's first, so its failure does not decide the state; the drain finds it later.
        select l.lane, case when l.lined > 0 then l.failure end as failure, l.key_hash, u.id, u.id = l.new_id as is_new, u.spelling,
               case when l.lined > 0 then u.last_position - l.lined end as position_before,
               u.last_received_at, siding._last_unlisted(u.spelling) as last_unlisted, l.lowest,
               case when siding._has_batches(p_route) and siding._is_unsplit(true, l.key) then 0 else l.backlog end as backlog,
               siding._is_no_key(p_route.group_by, l.key) as is_keyless, siding._is_unsplit(p_route.splits, l.key) as is_batch
        from lanes l join upserted u using (key_hash)
    ), new_states as (
        -- 5. Each new group gets its state, by the table above.
        insert into siding._group_states
            (group_id, route_id, state, due_at, attempts, last_error, last_response, reason, alert, alert_at, on_record, backlog)
        select t.id, p_route.id,
               case when f.verdict = 'blocked' then 'blocked' when f.verdict <> 'skip' then 'retrying' else 'ready' end,
               case when f.verdict = 'blocked' or f.verdict = 'transient' and p_route.scheduled_drain then null
                    else v_now + siding._ms(coalesce(f.retry_ms, 0)) end,
               coalesce(f.attempts, 0), f.error, f.response, siding._reason(f.error, f.response, t.spelling),
               case when f.verdict = 'blocked' then 'blocked'
                    when f.verdict <> 'skip' and f.attempts >= p_route.after_attempts then 'attempts' end,
               v_now, not p_route.table_only or f.verdict is not null, t.backlog
        from targets t, jsonb_populate_record(null::siding._failure, t.failure) f
        where t.is_new
        returning due_at
    ), recorded as (
        -- 6. The history records a new group, unless the route sends everything through the table and nothing has failed.
        insert into siding._history (actor, action, route, group_key, note)
        select 'siding', 'park', p_route.name, t.spelling, t.failure ->> 'error'
        from targets t where t.is_new and (not p_route.table_only or t.failure is not null) order by t.id
    ), appended as (
        -- 7. The messages themselves. A blocked one that has no key, or is a batch that cannot be split, gets a value in
        -- `tie`, by which later messages find that they must wait for it. See sql/1_helpers/keyless.sql.
        insert into siding._messages
            (id, edited, group_id, position, received_at, identity, topic, partition, "offset", timestamp_ms, key, headers, body,
             verdict, failed_at, retry_at, tries, attempts, last_error, last_response, lent_until, lent_token, lent_step,
             listed_route, listed_key, stage, rank, version, role, part, part_count, fingerprint, conflict, tie, is_unanswered)
        select coalesce(i.message_id, nextval('siding._messages_id_seq')), coalesce(i.edited, false),
               t.id, t.position_before + i.rank, t.last_received_at,
               i.identity, i.topic, i.partition, i."offset", i.timestamp_ms, i.key, i.headers, i.body,
               f.verdict, case when f.verdict is not null then v_now end, v_now + siding._ms(f.retry_ms),
               coalesce(f.tries, 0), coalesce(f.attempts, 0), f.error, f.response, case when i.lent then p_lent_until end,
               case when i.lent then p_token end, case when i.lent then p_step end,
               case when t.position_before + i.rank > t.last_unlisted then p_route.name end,
               case when t.position_before + i.rank > t.last_unlisted then t.spelling end,
               case when t.position_before is null then case when i.reading is null then 'unread' else 'waiting' end end::siding._stage,
               r.rank, r.version, r.role, r.part, r.part_count,
               case when i.reading is not null then siding._fingerprint(i.body) end,
               case when i.place in (select unnest(v_conflicts)) then 'found' end,
               case when t.is_batch and f.verdict = 'blocked' then siding._tie_of_batch(p_route, i.key, i.topic, i.partition)
                    when t.is_keyless and f.verdict = 'blocked'
                    then coalesce(siding._group_tie(p_route.id, decode(i.failure ->> 'apparent_group', 'hex')),
                                  siding._tie(p_route.id, p_route.group_by, i.key)) end,
               coalesce(i.failure ? 'doubt_ms', false)
                   or v_any_lost and (select true from siding._lost_answers a
                                      where a.route_id = p_route.id and a.group_tag = siding._group_tag(t.key_hash)
                                        and a.identity_tag = siding._identity_tag(i.identity)) is not null
        from (select *, row_number() over (partition by lane order by place) as rank from incoming) i
        join targets t using (lane), jsonb_populate_record(null::siding._failure, i.failure) f,
             jsonb_populate_record(null::siding._reading, i.reading) r
        order by i.place
        returning id, stage
    )
    select (select min(due_at) from new_states), array_agg(id), array_agg(case when not is_new then lowest end),
           case when (p_route.ordering).kind <> 'arrival' then (select array_agg(a.id) from appended a where a.stage = 'waiting') end
    into v_due_at, v_staged, v_lowest, v_staged_ids
    from targets where position_before is null;

    if not v_stages then
        return siding._in_ms(v_due_at - v_now);
    end if;

    -- _arrange_staged uses `v_lowest` to pass over groups whose new messages change nothing. That shortcut is not valid if a
    -- message has to wait for a keyless one or is in conflict.
    if v_staged_ids is not null and siding._has_keyless(p_route.id) then
        v_lowest := case when not siding._keep_unarranged(p_route, v_staged_ids) then v_lowest end;
    end if;
    if cardinality(v_conflicts) > 0 then
        v_lowest := null;
    end if;
    perform siding._count_drops(p_route.id, 'duplicate', cardinality(v_duplicates));
    return least(siding._in_ms(v_due_at - v_now), siding._arrange_staged(p_route, coalesce(v_staged, '{}'), v_lowest));
end $$;
