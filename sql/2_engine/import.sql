-- What `siding import` calls. It sorts the records in temporary tables of its own session.

-- The digest is one-way, so an idempotency key that a target has logged cannot be found here after an erase.
create or replace function siding._import_digest(p_identity uuid) returns uuid
language sql immutable
return encode(substr(sha256(uuid_send(p_identity)), 1, 16), 'hex')::uuid;

-- Which of these identities the route has imported before.
create or replace function siding._import_repeats(p_route text, p_identities uuid[]) returns setof uuid
language plpgsql stable as $$
begin
    return query
    select u.identity
    from siding._routes r, unnest(p_identities) u (identity),
         lateral (select from siding._imported i
                  where i.route_id = r.id and i.digest = siding._import_digest(u.identity) limit 1) i
    where r.name = p_route;
end $$;

-- Every message that the route has parked.
create or replace function siding._import_parked(p_route text)
returns table (identity uuid, key_hash bytea, size bigint)
language plpgsql stable as $$
begin
    return query
    select m.identity, g.key_hash, m.size
    from siding._routes r
    join siding._groups g on g.route_id = r.id
    join siding._messages m on m.group_id = g.id
    where r.name = p_route;
end $$;

-- Parks one batch of messages as blocked, in the order given, but for those that were imported before. One that
-- `p_is_parked` is only remembered. The first batch of a run that parks any adds a history row, and later ones
-- bring it up to date: pass `history_id` and `parked` back.
create or replace function siding._import(
    p_route integer, p_group_by text, p_from text, p_note text,
    -- One element for each message.
    p_is_parked boolean[], p_group_keys bytea[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_errors text[],
    p_responses text[],
    inout history_id bigint, inout parked bigint)
language plpgsql as $$
declare
    v_route  siding._routes;
    v_new    uuid[];
    v_count  bigint;
    v_detail text;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route for key share;
    if v_route.group_by <> p_group_by then
        raise exception 'group_by has changed from "%" to "%" during the import', p_group_by, v_route.group_by
            using errcode = 'SD005', hint = 'run it again with the configuration that siding run has';
    end if;

    with remembered as (
        insert into siding._imported select p_route, siding._import_digest(i) from unnest(p_identities) i
        on conflict do nothing
        returning digest
    )
    select array_agg(digest) into v_new from remembered;

    v_count := (select count(*) from unnest(p_is_parked, p_identities) u (is_parked, identity)
                where not u.is_parked and siding._import_digest(u.identity) = any (v_new));
    if v_count = 0 then
        return;
    end if;

    -- With no try on record, not even `siding drain --include-blocked` sends it before a release.
    perform siding._park(
        v_route, null, null, array[1], null, array_agg(group_key order by lane) filter (where is_first),
        array_agg(lane order by place), array_agg(1), array_agg(identity order by place), array_agg(topic order by place),
        array_agg(partition order by place), array_agg("offset" order by place), array_agg(timestamp_ms order by place),
        array_agg(key order by place), array_agg(headers order by place), array_agg(body order by place),
        array_agg(jsonb_build_object('verdict', 'blocked', 'error', error, 'response', response) order by place), null)
    from (select m.*, dense_rank() over (order by m.first_place)::integer as lane, m.place = m.first_place as is_first
          from (select u.*, min(u.place) over (partition by u.group_key) as first_place
                from unnest(p_is_parked, p_group_keys, p_identities, p_topics, p_partitions, p_offsets, p_timestamps,
                            p_keys, p_headers, p_bodies, p_errors, p_responses) with ordinality
                     u (is_parked, group_key, identity, topic, partition, "offset", timestamp_ms, key, headers, body,
                        error, response, place)
                where not u.is_parked and siding._import_digest(u.identity) = any (v_new)) m) laned;

    parked := parked + v_count;
    v_detail := format('%s from topic %s', siding._count_of(parked, 'message'), p_from);
    update siding._history h set detail = v_detail
    where h.id = history_id and h.action = 'import' and h.route = v_route.name;
    if not found then
        insert into siding._history (action, route, note, detail) values ('import', v_route.name, p_note, v_detail)
        returning id into history_id;
    end if;
end $$;
