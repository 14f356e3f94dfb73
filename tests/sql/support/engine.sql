-- The engine's calls, as a test makes them: on the route "orders" and its one stream, "q".

create function pg_temp.route() returns integer
language sql return (select id from siding._routes where name = 'orders');

-- `parks` are labels such as A1, in group A. Each is the body of its message, and its digest the identity. A label
-- without a group, such as 1, is that of a keyless message. `loans` are the labels of lent messages that have been delivered.
create function pg_temp.step(
    token bigint, number bigint, intent text, parks text[] default '{}', checkpoint bytea default null,
    takeover_ms bigint default 60000, look_ups bytea[] default '{}', readings jsonb[] default null,
    is_in_use boolean default false, awaits_returns boolean default false, lent boolean default false, loans text[] default '{}',
    kafka_key bytea default null, partition integer default 0, blocks_spread boolean default false)
returns text
language plpgsql as $$
declare
    v_count integer := cardinality(parks);
    v_keys  bytea[] := array(select distinct rtrim(p, '0123456789')::bytea from unnest(parks) p);
begin
    return (select statuses[1] from siding._step(
        pg_temp.route(), token, number, takeover_ms,
        '{q}', array[intent], array[checkpoint], array[is_in_use], '{null}', '{null}', '{0}', '{false}', '{0}', array[awaits_returns],
        v_keys, array(select array_position(v_keys, rtrim(p, '0123456789')::bytea) from unnest(parks) p),
        array_fill(1, array[v_count]), array(select md5(p)::uuid from unnest(parks) p),
        array_fill('q'::bytea, array[v_count]), array_fill(partition, array[v_count]), array_fill(0::bigint, array[v_count]),
        array_fill(0::bigint, array[v_count]), array_fill(kafka_key, array[v_count]),
        array_fill(''::bytea, array[v_count]), array(select p::bytea from unnest(parks) p),
        array(select case when p ~ '^\d' then '{"verdict": "blocked", "error": "no key"}'::jsonb end from unnest(parks) p),
        array_fill(lent, array[v_count]), readings, blocks_spread, '{}',
        array(select md5(l)::uuid from unnest(loans) l), array_fill(null::jsonb, array[cardinality(loans)]),
        '{}', '{}', '{}', null, 0, look_ups, '{}'));
end $$;

create temporary sequence steps start 2; -- after the step that acquires the stream

-- Parks these numbers of group A for a `sequence`, in the next step of token 1.
create function pg_temp.stage(variadic numbers integer[]) returns text
language sql
return (select pg_temp.step(1, nextval('steps'), 'renew', array_agg('A' || n), readings => array_agg(jsonb_build_object('rank', n)))
        from unnest(numbers) n);

create function pg_temp.group_of(label text) returns bigint
language sql set enable_seqscan = off
return (select id from siding._groups
        where route_id = pg_temp.route() and key_hash = sha256(rtrim(label, '0123456789')::bytea));

-- Hands in the messages with these labels as delivered. Returns the labels marked, or 'dead'.
create function pg_temp.round(
    token bigint, number bigint, delivered text[] default '{}', wanted integer default 10, takeover_ms bigint default 60000)
returns text
language plpgsql as $$
declare
    v_count integer := cardinality(delivered);
    v_alive boolean;
begin
    select alive into v_alive from siding._round(
        pg_temp.route(), token, number, takeover_ms, 0, false, wanted, 0, 0, 0, 1000000, 1000000, null, null, false,
        array(select pg_temp.group_of(d) from unnest(delivered) d),
        array_fill(true, array[v_count]), array(select md5(d)::uuid from unnest(delivered) d),
        array_fill(null::jsonb, array[v_count]), array_fill(false, array[v_count]), '{}');
    return case when v_alive
        then (select coalesce(string_agg(encode(body, 'escape'), ' ' order by body), '') from siding._marked(token))
        else 'dead' end;
end $$;

create function pg_temp.parked() returns text
language sql return (select coalesce(string_agg(payload, ' ' order by group_key, position), '') from siding.parked_messages);

-- What a process does once a second. It clears away the drains whose time is up.
create function pg_temp.report() returns bigint
language sql return (siding._report(pg_temp.route(), 99, null, null, 0, null, null)).moved;
