-- A keyless message is one whose group is missing or unreadable, or a body that cannot be split. Later messages with its record key
-- must wait for it, or without such a key, those of the group that it appears to name. See docs/groups.md.

-- Whether this is the group (no key). A dead-letter route, which has no group_by, sends that group like any other.
create or replace function siding._is_no_key(route_group_by text, group_key bytea) returns boolean
language sql immutable
return group_key = '' and route_group_by <> '';

-- A tie is what a keyless message has in common with those that must wait for it: the route and the key, or under group_by: none the
-- route alone. It is null for a message without a key.
create or replace function siding._tie(route_id integer, route_group_by text, key bytea) returns bytea
language sql immutable
return int4send(route_id) || case when route_group_by = 'none' then ''::bytea when key <> '' then sha256(key) end;

-- Makes the tie of a keyless message that appears to name a group. The last byte keeps it apart from a key's tie.
create or replace function siding._group_tie(route_id integer, key_hash bytea) returns bytea
language sql immutable
return int4send(route_id) || key_hash || 'g'::bytea;

-- Makes the tie of a refused batch, for which the whole rest of its stream must wait.
create or replace function siding._stream_tie(route_id integer, topic bytea, partition integer) returns bytea
language sql immutable
return int4send(route_id) || sha256(coalesce(topic, '') || int4send(coalesce(partition, -1))) || 's'::bytea;

create or replace function siding._tie_of_batch(route siding._routes, key bytea, topic bytea, partition integer) returns bytea
language sql immutable
return case when (route).waits_for_refused and (route).group_by <> 'none' then siding._stream_tie((route).id, topic, partition)
            else siding._tie((route).id, (route).group_by, key) end;

-- This must agree with message_key_implies_group in engine/message/message.h.
create or replace function siding._key_implies_group(partition integer, key bytea, group_key bytea) returns boolean
language sql immutable
return partition >= 0 or position('.'::bytea || group_key || '.'::bytea in '.'::bytea || key || '.'::bytea) > 0;

-- Others wait for a keyless message until it has arrived in its group. Messages with one key are parked in the order of their source,
-- so (first_id, id) tells which came later.
create or replace view siding._keyless_messages as
select tie, id, coalesce(moved_from, id) as first_id, topic, false as is_moving
from siding._messages where tie is not null
union all
select tie, id, moved_from, topic, true
from siding._inbox where tie is not null;

create or replace function siding._has_keyless(p_route integer) returns boolean
language plpgsql stable as $$
begin
    return exists (select from siding._keyless_messages where tie >= int4send(p_route) and tie < int4send(p_route + 1));
end $$;

-- Whether a message with the same tie as a keyless one has to wait for it.
create or replace function siding._follows(
    route_group_by text, group_key bytea, message siding._messages,
    tie bytea, keyless_topic bytea, keyless_first_id bigint, keyless_id bigint)
returns boolean
language sql immutable
return (coalesce((message).moved_from, (message).id), (message).id) > (keyless_first_id, keyless_id)
   and (route_group_by = 'none' or substr(tie, 37) in ('g', 's')
        or (message).topic = keyless_topic and siding._key_implies_group((message).partition, (message).key, group_key));
