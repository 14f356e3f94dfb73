create or replace function siding.skip_message(message_id bigint, note text default null, seen text default null) returns void
language plpgsql as $$
declare
    v_place record := siding._lock_message(message_id, seen);
begin
    perform siding._remove(v_place.group_id, array[message_id], 'skip', note);
end $$;
comment on function siding.skip_message is
    'Moves a message to the history, undelivered. What is left of the group keeps its state.';

create or replace function siding.skip_group(route text, group_key text, note text default null, seen text default null)
returns bigint
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_group    siding._groups := siding._lock_group(v_route.id, v_key_hash);
    v_messages bigint[] := siding._all_messages(v_group.id);
begin
    perform siding._check_group(route, group_key, seen, '{messages}');
    -- Raises for a message that is still on its way here.
    perform siding._lock_message(i.id) from siding._inbox i where i.route_id = v_route.id and i.key_hash = v_key_hash;
    if cardinality(v_messages) = 0 then
        raise exception 'group "%" of route "%" has no parked message', group_key, route
            using errcode = 'SD002', hint = 'It may have been delivered: see siding.history.';
    end if;
    return siding._remove(v_group.id, v_messages, 'skip', note);
end $$;
comment on function siding.skip_group is
    'Moves all parked messages of a group to the history, undelivered, and returns how many. A hold stays.';

-- Whether the message has another body than the one that failed.
create or replace function siding._is_corrected(p_route text, p_group_key text, p_message bigint, p_failed_at timestamptz)
returns boolean
language sql stable
return exists (select from siding._decisions d
               where d.key_start = left(p_group_key, 200) and d.group_key = p_group_key and d.route = p_route
                 and d.action = 'fix' and d.message_id = p_message and d.occurred_at > p_failed_at);

create or replace function siding.skip_by_reason(
    route text, reason text, note text default null, at_most bigint default null, seen text default null)
returns bigint
language plpgsql as $$
declare
    v_route   siding._routes := siding._find_route(route);
    v_groups  bigint[] := siding._lock_reason(v_route, reason, seen);
    -- More may have failed behind those that were seen, as under (no key), without any change to the groups.
    v_last    bigint := (siding._parts_of_version(seen, 3))[3]::bigint;
    v_skipped bigint;
begin
    if cardinality(v_groups) > at_most then
        raise exception '% groups have that reason now, which is more than %', cardinality(v_groups), at_most
            using errcode = 'SD018', hint = 'Look at siding.failure_reasons again.';
    end if;
    select sum(siding._remove(failed.group_id, failed.messages, 'skip', note)) into v_skipped
    from (select m.group_id, array_agg(m.id) as messages
          from siding._groups g join siding._messages m on m.group_id = g.id
          join siding._group_states s on s.group_id = g.id
          where g.id = any (v_groups) and (m.lent_until > clock_timestamp()) is not true and (m.id > v_last) is not true
            and not (m.edited and siding._is_corrected(v_route.name, g.spelling, m.id, m.failed_at))
            and (m.last_error is not null
                 and siding._has_reason(siding._reason(m.last_error, m.last_response, g.spelling), m.last_error, skip_by_reason.reason)
                 -- The drain refuses a message for its size without sending it, and says so only in the group's state.
                 or starts_with(s.last_error, format('the message has %s bytes, over', m.size)))
          group by m.group_id order by m.group_id) failed;
    if v_skipped is null then
        raise exception 'the messages that failed for that reason are already gone, or have been corrected'
            using errcode = 'SD002', hint = 'To send those that waited behind them, use siding.release_by_reason.';
    end if;
    return v_skipped;
end $$;
comment on function siding.skip_by_reason is
    'Moves the messages that failed for one reason to the history, undelivered, and returns how many. Those that '
    'waited behind them stay, as do those that were corrected since, and their groups keep their state until they are '
    'released. With at_most, it does nothing if more groups than that have the reason.';
