-- Moves the oldest messages of the inbox into their groups: 1,000 and the rest of their batch, or 8 MiB and one message.
-- Returns how many. While batches are being split it moves nothing, so that there is an end to them; with `p_takes_batches` it
-- moves further batches even then. What follows a refused batch stays.
create or replace function siding._take_inbox(p_route siding._routes, p_takes_batches boolean default false) returns bigint
language plpgsql as $$
declare
    v_from   bigint := -9223372036854775808;
    v_until  bigint := 9223372036854775807;
    v_count  bigint := 1000;
    v_places bigint[];
    v_rows   tid[];
    v_busy   bytea[];
    v_more   bytea[];
    v_moved  siding._inbox[];
begin
    if not exists (select from siding._inbox where route_id = p_route.id) then
        return 0;
    end if;
    -- One mover at a time, so that a step does not look up a group that another is still moving messages to.
    perform pg_advisory_xact_lock('siding._inbox'::regclass::oid::integer, p_route.id);
    if siding._has_batches(p_route) then
        if siding._splitting_since(p_route.id) is null then
            v_until := siding._first_waiting_place(p_route);
            if not exists (select from siding._inbox where route_id = p_route.id and place < v_until) then
                return 0;
            end if;
            v_count := v_count + siding._rest_of_batch(p_route.id, v_count::integer);
        elsif p_takes_batches then
            v_from := 0;
        else
            return 0;
        end if;
    end if;
    v_busy := siding._closed_to_moves(p_route.id);
    -- A row that an open erase has locked may stay after all, so the later ones of its group wait too.
    loop
        select array_agg(place order by place), array_agg(address) into v_places, v_rows
        from (select place, ctid as address from siding._inbox
              where route_id = p_route.id and place >= v_from and place < v_until and key_hash <> all (v_busy)
              order by place limit v_count for update skip locked) locked;
        -- The order keeps the index of key hashes from serving this, which would read the whole inbox.
        v_more := array(select key_hash from siding._inbox
                        where route_id = p_route.id and place >= v_from and place < v_places[cardinality(v_places)]
                          and key_hash <> all (v_busy) and place not in (select unnest(v_places))
                        order by place);
        exit when cardinality(v_more) = 0;
        v_busy := v_busy || array(select distinct unnest(v_more));
    end loop;
    -- The locked rows are found again by their addresses. A plan that was made for an empty inbox can look a list of places
    -- up in an index that does not start with the place, and then takes minutes over one large batch.
    with oldest as materialized (
        select place, ctid as address,
               coalesce(octet_length(key), 0)::bigint + octet_length(headers) + coalesce(octet_length(body), 0) as size
        from siding._inbox where ctid = any (v_rows)
    ), moved as (
        delete from siding._inbox i
        where i.ctid = any (array(select address
                                  from (select address, sum(size) over (order by place) - size as before from oldest) o
                                  where before < 8 * 1024 * 1024))
        returning i as message
    )
    select array_agg(message) into v_moved from moved;

    perform siding._park(
        p_route, null, null, array[1], null, array_agg(group_key order by lane) filter (where is_first),
        array_agg(lane order by place), array_agg(1), array_agg(identity order by place), array_agg(topic order by place),
        array_agg(partition order by place), array_agg("offset" order by place), array_agg(timestamp_ms order by place),
        array_agg(key order by place), array_agg(headers order by place), array_agg(body order by place),
        array_agg(failure order by place), null, array_agg(id order by place), array_agg(edited order by place),
        array_agg(reading order by place))
    from (select m.*, dense_rank() over (order by m.key_hash)::integer as lane,
                 row_number() over (partition by m.key_hash order by m.place) = 1 as is_first
          from unnest(v_moved) m) laned;
    perform siding._place_moved(p_route, v_moved);
    perform siding._count_arrivals(p_route, v_moved) where (p_route).traits.type = 'table';
    return coalesce(cardinality(v_moved), 0);
end $$;

-- Moves all that is there now, but for records that wait for a batch to be split.
create or replace function siding._empty_inbox(p_route siding._routes) returns void
language plpgsql as $$
declare
    v_left  bigint := (select count(*) from siding._inbox where route_id = p_route.id);
    v_moved bigint;
begin
    while v_left > 0 loop
        v_moved := siding._take_inbox(p_route, p_takes_batches => true);
        exit when v_moved = 0;
        v_left := v_left - v_moved;
    end loop;
end $$;
