-- What the engine has read in parked messages: whether they are wanted, their group after a fix, and their place in `order` and `dedupe`.

-- Acts on what was read in one message, and returns the reading by which it is to be staged, if any. `p_read` is described by
-- admission_append_answers in engine/stages/admission.c. It has neither a key nor an error under missing_key: unordered.
create or replace function siding._record_reading(p_route siding._routes, p_message siding._messages, p_read jsonb) returns jsonb
language plpgsql as $$
declare
    v_old_key  bytea := (select key from siding._groups where id = p_message.group_id);
    v_new_key  bytea := v_old_key;
    v_keyless  boolean := siding._is_no_key(p_route.group_by, v_old_key);
    v_error    text;
    v_no_means constant text := 'a process whose file lacks the route''s split, order or dedupe has taken it';
begin
    if siding._is_unsplit(p_route.splits, v_old_key) then
        v_error := v_no_means;
    elsif (v_keyless or siding._is_unjudged(p_message.last_error)) and (p_read -> 'is_unwanted')::boolean then
        perform siding._discard(p_route, array[p_message.id], 'filter');
        return null;
    elsif v_keyless or p_message.fixed_at is not null and (p_read ? 'group_key' or not p_message.is_regrouped) then
        v_error := p_read ->> 'key_error';
        v_new_key := coalesce(decode(p_read ->> 'group_key', 'hex'), case
            when substr(v_old_key, 1, 9) = '(no key) ' then v_old_key
            else convert_to('(no key) ' || replace(p_message.identity::text, '-', ''), 'UTF8') end);
    end if;

    v_error := coalesce(v_error, p_read ->> 'error');
    if v_error is null and v_new_key <> v_old_key then
        perform siding._move(p_route, p_message, v_new_key, p_read -> 'reading',
                             coalesce(case when v_keyless then p_read ->> 'filter_error' end, p_read ->> 'reading_error'));
        return null;
    end if;
    if v_error is null and p_message.stage = 'unread' and not p_read ? 'reading' then
        v_error := coalesce(p_read ->> 'reading_error', v_no_means);
    end if;
    if v_error is not null then
        update siding._messages
        set verdict = 'blocked', failed_at = clock_timestamp(), retry_at = null, attempts = 0, last_error = v_error, last_response = null
        where id = p_message.id;
        return null;
    end if;
    if p_message.fixed_at is not null then
        update siding._messages set fixed_at = null where id = p_message.id;
    elsif siding._is_unjudged(p_message.last_error) then
        -- It has been released, so it goes even if the filter still cannot judge it.
        update siding._messages set last_error = null where id = p_message.id;
    end if;
    return p_read -> 'reading';
end $$;

-- Stages or moves the messages that the drain has read in place of sending them. The caller has locked their groups.
create or replace function siding._record_readings(
    p_route siding._routes, p_messages bigint[], p_identities uuid[], p_readings jsonb[])
returns void
language plpgsql as $$
declare
    v_messages bigint[];
    v_readings jsonb[];
    v_hashes   bytea[];
    v_bodies   bigint[];
    v_seen     record;
begin
    p_readings := array(
        select (select siding._record_reading(p_route, locked.message, o.reading)
                from (select m as message from siding._messages m
                      where m.id = o.id and m.identity = o.identity for update skip locked) locked)
        from unnest(p_messages, p_identities, p_readings) with ordinality o (id, identity, reading, place)
        order by o.place);

    with known as materialized (
        select m.*, o.reading
        from unnest(p_messages, p_identities, p_readings) o (id, identity, reading),
             lateral (select id, group_id, identity, stage, rank, siding._fingerprint(body) as fingerprint
                      from siding._messages where id = o.id for update skip locked) m
        where m.identity = o.identity and m.stage = 'unread' and o.reading is not null
    ), staged as (
        update siding._messages m
        set stage = 'waiting', rank = r.rank, version = r.version, role = r.role, part = r.part, part_count = r.part_count,
            fingerprint = k.fingerprint, verdict = null, failed_at = null, last_error = null, last_response = null
        from known k, jsonb_populate_record(null::siding._reading, k.reading) r
        where m.id = k.id
    )
    -- One that was read before a fix would be taken for its own duplicate.
    select array_agg(id), array_agg(reading), array_agg(fingerprint), array_agg((select key_hash from siding._groups where id = group_id))
    into v_messages, v_readings, v_bodies, v_hashes
    from known where rank is null;
    select * into v_seen from siding._duplicates(p_route, v_readings, v_bodies, v_hashes);
    perform siding._discard(p_route, array(select v_messages[place] from unnest(v_seen.copies) place), 'duplicate');
    update siding._messages set conflict = 'found' where id = any (array(select v_messages[place] from unnest(v_seen.conflicts) place));
    -- As in _arrange_staged: another drain may be reading the other half of a pair.
    insert into siding._unarranged (route_id, group_id)
    select p_route.id, group_id from siding._messages where id = any (p_messages) and (p_route.ordering).kind = 'linked';
end $$;

-- Forgets at most `p_limit` marks, and ten times as many pages of fingerprints, ids, keys of pushes and doubts, whose time is
-- up. Returns that limit if there may be more.
create or replace function siding._prune_policy(p_route integer, p_limit integer) returns bigint
language plpgsql as $$
declare
    v_marks     bigint;
    v_pages     bigint;
    v_dedupe_ids bigint;
    v_pushes    bigint;
    v_horizon   timestamptz := (select siding._dedupe_horizon(r, now()) from siding._routes r where r.id = p_route);
begin
    delete from siding._marks
    where route_id = p_route and key_hash = any (array(
        select key_hash from siding._marks k
        where route_id = p_route and expires_at < now()
          and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.key_hash) is null
        order by expires_at limit p_limit for update skip locked));
    get diagnostics v_marks = row_count;
    delete from siding._older_fingerprints o
    using (select key_hash, run, through from siding._older_fingerprints where route_id = p_route and expires_at < now()
           order by expires_at limit p_limit * 10 for update skip locked) old
    where (o.route_id, o.key_hash, o.run, o.through) = (p_route, old.key_hash, old.run, old.through);
    get diagnostics v_pages = row_count;
    -- Ids expire as fast as they come, so they go in larger batches.
    delete from siding._dedupe_ids
    where route_id = p_route and digest = any (array(
        select digest from siding._dedupe_ids where route_id = p_route and expires_at < v_horizon
        order by expires_at limit p_limit * 10 for update skip locked));
    get diagnostics v_dedupe_ids = row_count;
    delete from siding._pushes
    where route_id = p_route and key = any (array(
        select key from siding._pushes where route_id = p_route and expires_at < now()
        order by expires_at limit p_limit * 10 for update skip locked));
    get diagnostics v_pushes = row_count;
    return greatest(v_marks, v_pages / 10, v_dedupe_ids / 10, v_pushes / 10, siding._prune_doubts(p_route, p_limit * 10) / 10);
end $$;
