create or replace function siding.regroup(message_id bigint, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_key_hash bytea := siding._key_hash(group_key);
    v_spelling text := siding._spelling(siding._key(group_key));
    v_place    record := siding._lock_message(message_id, seen);
    v_route    siding._routes := siding._find_route(v_place.route);
    v_is_again boolean;
    v_size     bigint;
    v_head     bigint := (select id from siding._foremost(v_place.group_id, 1));
begin
    -- In the line of a route that assembles, it has become part of a document.
    select m.is_regrouped and (m.stage is not null or ((v_route.ordering).kind in ('assemble', 'linked')) is not true)
    into v_is_again from siding._messages m where m.id = message_id;
    if v_place.group_key !~ '^\(no key\)( [0-9a-f]{32})?$' and not v_is_again then
        raise exception 'message % has a key, and moving it could break the order of its group', message_id
            using errcode = 'SD012', hint = 'Only messages in the group (no key), and those that were moved from it, can be regrouped.';
    end if;
    if v_spelling = '(no key)' then
        raise exception 'the new group must have a key' using errcode = 'SD006';
    elsif v_spelling = v_place.group_key then
        raise exception 'message % is in that group already', message_id using errcode = 'SD006';
    end if;
    -- A hold that is there already keeps its name and its note.
    perform siding._lock_group(v_route.id, v_key_hash);
    perform from siding._holds h where h.route_id = v_route.id and h.key_hash = v_key_hash for update;
    if not found then
        perform siding.hold(v_route.name, group_key, coalesce(note, format('to review message %s, which came without a key', message_id)),
                            seen => case when seen is not null then 'none' end);
    end if;

    with moved as (
        delete from siding._messages m where m.id = message_id returning m.*
    ), appended as (
        insert into siding._inbox
            (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited,
             reading, tie, moved_from, is_regrouped, is_unanswered)
        select v_route.id, siding._key(regroup.group_key), v_key_hash,
               m.id, m.identity, m.partition, m."offset", m.timestamp_ms, m.topic, m.key, m.headers, m.body, m.edited,
               -- If dedupe has seen it already, it would be taken for its own duplicate.
               case when m.rank is not null then jsonb_strip_nulls(jsonb_build_object(
                   'rank', m.rank, 'version', m.version, 'role', m.role, 'part', m.part, 'part_count', m.part_count)) end,
               coalesce(m.tie, m.former_tie), coalesce(m.moved_from, m.id), true, m.is_unanswered
        from moved m
    )
    select size into v_size from moved;
    perform siding._count_removed(v_place.group_id, 1, v_size);
    perform siding._show_new_head(v_place.group_id) where v_head = message_id;
    insert into siding._history (action, route, group_key, message_id, note, detail)
    values ('regroup', v_place.route, v_place.group_key, message_id, note, 'to ' || v_spelling),
           ('regroup', v_place.route, v_spelling, message_id, note, 'from ' || v_place.group_key);
end $$;
comment on function siding.regroup is
    'Moves a message without a key to the end of a group, but ahead of those that it held back, and holds that group so that it '
    'can be reviewed. It can be moved again while it is parked.';
