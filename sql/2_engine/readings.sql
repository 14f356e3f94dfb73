-- What the engine has read in messages for `order` and `dedupe`.

-- Remembers the ids, and returns the places of those that were seen before, or earlier in the list. Null readings
-- are passed over.
create or replace function siding._duplicates(p_route siding._routes, p_readings jsonb[], p_key_hashes bytea[])
returns bigint[]
language plpgsql set enable_hashjoin = on set enable_nestloop = off as $$
declare
    v_now    timestamptz := clock_timestamp();
    v_places bigint[];
begin
    if (p_route.ordering).dedupe_ms is null then
        return array[]::bigint[];
    end if;
    with ids as materialized (
        select (reading ->> 'sighting')::uuid as digest, key_hash, place
        from unnest(p_readings, p_key_hashes) with ordinality u (reading, key_hash, place)
        where reading ? 'sighting'
    ), firsts as materialized (
        select distinct on (digest) * from ids order by digest, place
    ), fresh as (
        insert into siding._sightings as s
        select p_route.id, digest, p_route.resets, key_hash, v_now + siding._ms((p_route.ordering).dedupe_ms)
        from firsts order by digest
        on conflict (route_id, digest) do update
        set resets = excluded.resets, key_hash = excluded.key_hash, expires_at = excluded.expires_at
        where s.expires_at <= v_now or s.resets <> excluded.resets
        returning digest
    )
    select array(select place from ids except select place from firsts join fresh using (digest)) into v_places;
    return v_places;
end $$;

-- Stages the messages that the drain has read in place of sending them. The caller has locked their groups.
create or replace function siding._record_readings(
    p_route siding._routes, p_messages bigint[], p_identities uuid[], p_readings jsonb[])
returns void
language plpgsql as $$
declare
    v_messages bigint[];
    v_readings jsonb[];
    v_hashes   bytea[];
begin
    with known as materialized (
        select m.*, o.reading
        from unnest(p_messages, p_identities, p_readings) o (id, identity, reading),
             lateral (select id, group_id, identity, stage, rank from siding._messages where id = o.id for update skip locked) m
        where m.identity = o.identity and m.stage = 'unread'
    ), staged as (
        update siding._messages m
        set stage = 'waiting', rank = r.rank, version = r.version, role = r.role, part = r.part, part_count = r.part_count,
            verdict = null, failed_at = null, last_error = null, last_response = null
        from known k, jsonb_populate_record(null::siding._reading, k.reading) r
        where m.id = k.id
    )
    -- One that was read before a fix would be taken for its own duplicate.
    select array_agg(id), array_agg(reading), array_agg((select key_hash from siding._groups where id = group_id))
    into v_messages, v_readings, v_hashes
    from known where rank is null;
    perform siding._discard(p_route, array(select v_messages[place] from unnest(siding._duplicates(p_route, v_readings, v_hashes)) place),
                            'duplicate');
end $$;

-- Forgets at most `p_limit` marks and ids whose time is up. Returns the larger number.
create or replace function siding._prune_policy(p_route integer, p_limit integer) returns bigint
language plpgsql as $$
declare
    v_marks     bigint;
    v_sightings bigint;
begin
    delete from siding._marks
    where route_id = p_route and key_hash = any (array(
        select key_hash from siding._marks k
        where route_id = p_route and expires_at < now()
          and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.key_hash) is null
        order by expires_at limit p_limit for update skip locked));
    get diagnostics v_marks = row_count;
    -- Ids expire as fast as they come, so they go in larger batches.
    delete from siding._sightings
    where route_id = p_route and digest = any (array(
        select digest from siding._sightings where route_id = p_route and expires_at < now()
        order by expires_at limit p_limit * 10 for update skip locked));
    get diagnostics v_sightings = row_count;
    return greatest(v_marks, v_sightings / 10);
end $$;
