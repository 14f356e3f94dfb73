-- What `order` and `dedupe` remember of a message's content. A number, version or id alone does not show that two messages
-- are the same, since a sender may start its counter again.

-- The first 8 bytes of the SHA-256. These are stored, so the way in which they are made must never change.
create or replace function siding._fingerprint(content bytea) returns bigint
language sql immutable
return coalesce(('x' || encode(substr(sha256(content), 1, 8), 'hex'))::bit(64)::bigint, 1);

-- Combines a number or version with a body's fingerprint. With 0 for the body, it stands for the value alone.
create or replace function siding._value_fingerprint(value numeric, body bigint) returns bigint
language sql stable
return siding._fingerprint(convert_to('value ' || trim_scale(value)::text, 'UTF8')) # body;

create or replace function siding._part_fingerprint(role text, part text, body bigint) returns bigint
language sql stable
return siding._fingerprint(convert_to(role || ' ' || part, 'UTF8')) # body;

-- Whether the group has had this number or version with this body.
create or replace function siding._remembers(p_route siding._routes, p_key_hash bytea, p_value numeric, p_body bigint)
returns boolean
language plpgsql stable as $$
declare
    v_wanted bigint := siding._value_fingerprint(p_value, p_body);
begin
    return coalesce((
        select v_wanted = any (k.fingerprints)
               or (select v_wanted = any (o.fingerprints) from siding._older_fingerprints o
                   where o.route_id = k.route_id and o.key_hash = k.key_hash and o.run = k.run and o.through >= p_value
                   order by o.through limit 1)
        from siding._marks k
        where k.route_id = p_route.id and k.key_hash = p_key_hash and k.kind = (p_route.ordering).kind
          and k.resets = p_route.resets), false);
end $$;

create or replace function siding._is_pull(route siding._routes) returns boolean
language sql immutable
return coalesce((route).traits.type = 'feed' and not (route).traits.reads_files, false);

-- The ids that have expired by this time are forgotten. A pull lists its ids again and again, so only a whole pull can show
-- that one is gone. Time alone does not, since the pull may be stopped, failing or seldom due.
create or replace function siding._dedupe_horizon(route siding._routes, at timestamptz) returns timestamptz
language sql stable
return case when siding._is_pull(route)
            then least(at, coalesce((select f.listed_at from siding._feeds f where f.route_id = (route).id), '-infinity'))
            else at end;

-- Remembers the ids, and returns the places of those that were seen before, or earlier in the list. Nulls are passed over.
create or replace function siding._seen_before(
    p_route siding._routes, p_digests uuid[], p_fingerprints bigint[], p_key_hashes bytea[])
returns bigint[]
language plpgsql set enable_hashjoin = on set enable_nestloop = off as $$
declare
    v_now     timestamptz := clock_timestamp();
    v_span    interval := siding._ms((p_route.ordering).dedupe_ms);
    v_horizon timestamptz := siding._dedupe_horizon(p_route, v_now);
    v_is_pull boolean := siding._is_pull(p_route);
    v_places  bigint[];
begin
    -- A pull renews an id for twice the span, so it writes the row at most once in each. The range keeps the plan off the
    -- index of times.
    if v_is_pull then
        update siding._dedupe_ids set expires_at = v_now + 2 * v_span
        where route_id = p_route.id and digest = any (p_digests) and resets = p_route.resets
          and expires_at <@ tstzrange(v_horizon, v_now + v_span, '()');
    end if;
    with ids as materialized (
        select * from unnest(p_digests, p_fingerprints, p_key_hashes) with ordinality u (digest, fingerprint, key_hash, place)
        where digest is not null
    ), firsts as materialized (
        select distinct on (digest) * from ids order by digest, place
    ), fresh as (
        insert into siding._dedupe_ids as s (route_id, digest, resets, key_hash, expires_at, fingerprint)
        select p_route.id, digest, p_route.resets, key_hash, v_now + v_span, fingerprint
        from firsts f
        -- A conflict would lock the row, which is a write too. Most of a pull's ids are known.
        where not v_is_pull or (select k.expires_at > v_horizon and k.resets = p_route.resets from siding._dedupe_ids k
                                where k.route_id = p_route.id and k.digest = f.digest) is not true
        order by digest
        on conflict (route_id, digest) do update
        set resets = excluded.resets, key_hash = excluded.key_hash, expires_at = excluded.expires_at,
            fingerprint = excluded.fingerprint
        where s.expires_at <= v_horizon or s.resets <> excluded.resets
        returning digest
    )
    select array(select place from ids except select place from firsts join fresh using (digest)) into v_places;
    return v_places;
end $$;

-- Applies `dedupe` to a list of messages. Returns the places of the copies, and of those that have a known id and other
-- content. Null readings are passed over.
create or replace function siding._duplicates(
    p_route siding._routes, p_readings jsonb[], p_fingerprints bigint[], p_key_hashes bytea[],
    out copies bigint[], out conflicts bigint[])
language plpgsql as $$
declare
    v_digests uuid[];
    v_pairs   uuid[];
begin
    copies := array[]::bigint[];
    conflicts := array[]::bigint[];
    if (p_route.ordering).dedupe_ms is null then
        return;
    end if;
    v_digests := array(select (reading ->> 'dedupe_id')::uuid from unnest(p_readings) reading);
    copies := siding._seen_before(p_route, v_digests, p_fingerprints, p_key_hashes);
    if cardinality(copies) = 0 or (p_route.ordering).dedupe_ignores_content then
        return;
    end if;

    -- The id is remembered together with its other content too, so that only the first of such messages is kept.
    v_pairs := array(
        select case when u.place in (select unnest(copies))
                         and u.fingerprint <> (select s.fingerprint from siding._dedupe_ids s
                                               where s.route_id = p_route.id and s.digest = u.digest)
                    then encode(substr(sha256(uuid_send(u.digest) || int8send(u.fingerprint)), 1, 16), 'hex')::uuid end
        from unnest(v_digests, p_fingerprints) with ordinality u (digest, fingerprint, place) order by u.place);
    conflicts := array(select place from unnest(v_pairs) with ordinality u (pair, place) where pair is not null
                       except select unnest(siding._seen_before(p_route, v_pairs, p_fingerprints, p_key_hashes)));
    copies := array(select unnest(copies) except select unnest(conflicts));
end $$;

-- Keeps for a person the messages of these groups that `dedupe` has found in conflict. That was not done when they were
-- staged, because a person may have had the group's state locked.
create or replace function siding._keep_conflicts(p_route siding._routes, p_groups bigint[]) returns void
language plpgsql as $$
begin
    perform siding._set_aside(
        p_route, array_agg(m.id),
        array_agg('its id has come before with other content; skip it, call restart_order, or set dedupe.same_by'::text),
        array_agg(true))
    from (select distinct unnest(p_groups)) g (id),
         lateral (select id from siding._messages
                  where group_id * 1 = g.id and conflict = 'found' and stage::text = 'waiting' offset 0) m
    having count(*) > 0;
end $$;
