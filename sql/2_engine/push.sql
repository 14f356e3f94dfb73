-- Parks the messages of several HTTP requests; each request is a stream. Returns a result for each: `accepted`,
-- `repeated` for a copy of a request that was accepted, or `conflict` if its idempotency key came with another body before.
create or replace function siding._push(
    p_route integer, p_remember_ms bigint,
    -- One element for each request.
    p_request_keys bytea[], p_request_bodies bytea[], p_unwanted bigint[],
    -- As _park takes them.
    p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[],
    p_lent boolean[], p_readings jsonb[])
returns text[]
language plpgsql as $$
declare
    v_route    siding._routes;
    v_now      timestamptz := clock_timestamp();
    v_fresh    bytea[];
    v_results  text[];
    v_accepted integer[];
    v_unwanted bigint;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;
    with fresh as (
        insert into siding._pushes as p
        select distinct on (key) p_route, key, body, v_now + siding._ms(p_remember_ms)
        from unnest(p_request_keys, p_request_bodies) with ordinality r (key, body, place)
        where key is not null order by key, place
        on conflict (route_id, key) do update set body = excluded.body, expires_at = excluded.expires_at
        where p.expires_at <= v_now
        returning key
    )
    select array_agg(key) into v_fresh from fresh;

    select array_agg(result order by place), array_agg(place::integer) filter (where result = 'accepted'),
           sum(unwanted) filter (where result = 'accepted')
    into v_results, v_accepted, v_unwanted
    from (select place, unwanted, case
              when key is null or key = any (v_fresh) and place = min(place) over (partition by key) then 'accepted'
              when body = (select p.body from siding._pushes p where p.route_id = p_route and p.key = r.key) then 'repeated'
              else 'conflict'
          end as result
          from unnest(p_request_keys, p_request_bodies, p_unwanted) with ordinality r (key, body, unwanted, place)) judged;

    perform siding._park(v_route, null, null, v_accepted, null, p_group_keys, p_groups, p_streams, p_identities, p_topics, p_partitions,
                         p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
    perform siding._count_drops(p_route, 'filter', v_unwanted);
    return v_results;
end $$;
