-- Replaces parked batches by the parts into which a drain has split them. engine/store/parts_store.c makes the call, and the
-- drain's next round then ends its claims. The parts go by the inbox, because their own groups are not locked here.
--
-- A batch is passed over if it is gone or changed, or if the drain has lost its claim. So the call can safely be sent again.
create or replace function siding._record_parts(
    p_route integer,
    -- One element for each batch.
    p_tokens bigint[], p_batches bigint[], p_batch_identities uuid[],
    p_headers bytea[],           -- The headers that all its parts get.
    p_unwanted_counts integer[], -- How many of its records the filter has dropped.
    p_part_counts integer[],
    -- One element for each part, batch after batch.
    p_identities uuid[], p_group_keys bytea[], p_bodies bytea[], p_readings jsonb[], p_failures jsonb[])
returns void
language plpgsql as $$
declare
    v_route siding._routes := (select r from siding._routes r where r.id = p_route);
    v_whole siding._messages;
    v_first integer;
    v_last  integer := 0;
begin
    perform siding._commit_durably();
    perform from siding._groups where id = any (array(select group_id from siding._messages where id = any (p_batches)))
    order by key_hash for no key update;
    for i in 1 .. cardinality(p_batches) loop
        v_first := v_last + 1;
        v_last := v_last + p_part_counts[i];
        select * into v_whole from siding._messages m
        where m.id = p_batches[i] and m.identity = p_batch_identities[i]
          and (select claim from siding._groups where id = m.group_id) = p_tokens[i]
        for update skip locked;
        continue when not found;

        insert into siding._inbox (place, received_at, route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms,
                                   topic, key, headers, body, edited, failure, reading, tie, moved_from)
        select case when siding._has_batches(v_route) then siding._place_of_part(v_whole.id, p.place)
                    else nextval('siding._inbox_place_seq') end,
               v_whole.received_at, p_route, p.group_key, sha256(p.group_key), nextval('siding._messages_id_seq'), p.identity,
               v_whole.partition, v_whole."offset", v_whole.timestamp_ms, v_whole.topic, v_whole.key, p_headers[i], p.body,
               v_whole.edited, p.failure, p.reading, v_whole.tie, coalesce(v_whole.moved_from, v_whole.id)
        from unnest(p_identities[v_first:v_last], p_group_keys[v_first:v_last], p_bodies[v_first:v_last],
                    p_readings[v_first:v_last], p_failures[v_first:v_last])
             with ordinality p (identity, group_key, body, reading, failure, place)
        order by p.place;
        perform siding._count_drops(p_route, 'filter', p_unwanted_counts[i]);
        perform siding._discard(v_route, array[v_whole.id], null);
    end loop;
end $$;
