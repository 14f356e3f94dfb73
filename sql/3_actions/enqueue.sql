-- siding.enqueue is a transactional outbox. The engine moves each message once it is committed, whenever that happens.

-- A route that the caller may neither send to nor see is reported as missing.
create or replace function siding._find_route_to_send(p_name text) returns siding._routes
language plpgsql as $$
declare
    v_route siding._routes;
begin
    -- The insert would take this lock anyway. Taken here, it keeps group_by from changing in between.
    select * into v_route from siding._routes r
    where r.name = p_name and r.id = any (siding._routes_for('sender')) and (not r.dropped or siding._has_messages(r.id))
    for key share of r;
    if found then
        return v_route;
    elsif p_name = any (siding._visible_routes()) and p_name <> all (siding._visible_routes('sender')) then
        raise exception 'you may look at route "%", but not send to it', p_name
            using errcode = 'insufficient_privilege', hint = 'Ask for the level sender: see siding.grant_route.';
    end if;
    raise exception 'there is no route "%"', p_name
        using errcode = 'SD001', hint = 'Check its name, and that siding.grant_route has given it to you.';
end $$;

create or replace function siding._enqueue(
    p_route text, p_group_key text, p_body bytea, p_content_type text, p_encoding text, p_note text)
returns bigint
language plpgsql as $$
declare
    -- An application cannot change the name in its code at the very moment of a rename.
    v_route siding._routes := siding._find_route_to_send(siding._present_name(p_route));
    v_id    bigint := nextval('siding._messages_id_seq');
    v_group bytea;
begin
    perform siding._key_hash(p_group_key);
    if (v_route).traits.type is distinct from 'table' then
        raise exception 'route "%" does not take its messages from SQL', p_route
            using errcode = 'SD030', hint = 'Give it source: {inbox: {}}.';
    elsif p_body is null or p_group_key = '(no key)' then
        raise exception 'the payload is null, or the group has no key' using errcode = 'SD006';
    end if;
    v_group := case when v_route.splits then '(unsplit) '::bytea else '' end
               || case when v_route.group_by = 'none' then '(all)' else siding._key(p_group_key) end;
    insert into siding._inbox
        (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited)
    values (v_route.id, v_group, sha256(v_group), v_id, gen_random_uuid(), -1, -1,
            siding._in_ms(clock_timestamp() - timestamptz 'epoch'), 'inbox', siding._key(p_group_key),
            siding._header('content-type', p_content_type) || siding._encoding_note(p_encoding), p_body, false);
    insert into siding._history (action, route, group_key, message_id, note)
    select 'enqueue', v_route.name, siding._spelling(v_group), v_id, p_note where p_note is not null;
    return v_id;
end $$;

create or replace function siding.enqueue(route text, group_key text, payload text, note text default null) returns bigint
language sql
return siding._enqueue(route, group_key, convert_to(payload, 'UTF8'), null, 'UTF-8', note);
comment on function siding.enqueue(text, text, text, text) is
    'Adds a message to an inbox route, and returns its id. It is sent if and when the caller''s transaction commits.';

create or replace function siding.enqueue(route text, group_key text, payload bytea, note text default null) returns bigint
language sql
return siding._enqueue(route, group_key, payload, null, null, note);
comment on function siding.enqueue(text, text, bytea, text) is 'The same, for any bytes.';

create or replace function siding.enqueue(route text, group_key text, payload json, note text default null) returns bigint
language sql
return siding._enqueue(route, group_key, convert_to(payload::text, 'UTF8'), 'application/json', 'UTF-8', note);
comment on function siding.enqueue(text, text, json, text) is 'The same, for json.';

create or replace function siding.enqueue(route text, group_key text, payload jsonb, note text default null) returns bigint
language sql
return siding._enqueue(route, group_key, convert_to(payload::text, 'UTF8'), 'application/json', 'UTF-8', note);
comment on function siding.enqueue(text, text, jsonb, text) is 'The same, for jsonb.';

-- No migration can drop this older form, since the functions above depend on it until they are replaced.
drop function if exists siding._enqueue(text, text, bytea, text, text);
