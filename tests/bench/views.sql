-- Fills the tables as parking would, only faster. Group 0 is the huge one; the others are blocked for 20 reasons,
-- each with three variants.
create procedure pg_temp.fill(p_groups integer, p_each integer, p_huge integer)
language plpgsql as $$
declare
    v_route integer := (select id from siding._routes where name = 'orders');
begin
    set local session_replication_role = replica; -- no checks of foreign keys

    insert into siding._groups (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_count, parked_bytes, head_at)
    select n, v_route, sha256(key::bytea), key::bytea, key, count, now(), count, count * 256, now() - n * interval '1 second'
    from generate_series(0, p_groups) n,
         lateral (select case n when 0 then 'huge' else 'customer-' || n end, case n when 0 then p_huge else p_each end) g (key, count);

    insert into siding._group_states (group_id, route_id, state, attempts, last_error, last_response, reason)
    select id, v_route, 'blocked', 1, 'HTTP 422: ' || answer, answer, format('HTTP 422: # breaks rule %s in plant #', rule)
    from siding._groups, chr(65 + id::integer % 20) rule,
         format('%s breaks rule %s in plant %s', spelling, rule, 100 + id / 20 % 3) answer;

    insert into siding._history (actor, action, route, group_key, note)
    select 'siding', 'park', 'orders', g.spelling, s.last_error
    from siding._groups g join siding._group_states s on s.group_id = g.id;

    -- Position by position, so that a small group's messages lie far apart, as they do when they arrive over time.
    insert into siding._messages
        (group_id, position, received_at, identity, partition, "offset", timestamp_ms, topic, key, headers, body,
         listed_route, listed_key)
    select g.id, position, g.head_at, md5(g.id || '/' || position)::uuid, 0, position, 0, 'orders', g.key,
           '\x6800' || int4send(12) || 'content-type' || int4send(16) || 'application/json',
           (rpad(format('{"customer": "%s", "n": %s, "pad": "', g.spelling, position), 254, 'x') || '"}')::bytea,
           case when position > siding._last_unlisted(g.spelling) then 'orders' end,
           case when position > siding._last_unlisted(g.spelling) then g.spelling end
    from (select position, id from generate_series(1, p_each) position, generate_series(1, p_groups) id
          union all select generate_series(1, p_huge), 0) m
    join siding._groups g using (id);
end $$;
