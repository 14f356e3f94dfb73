-- Releases or holds those of the groups that have messages left and are not held. The caller has locked their states.
create or replace function siding._after_skip(p_route siding._routes, p_groups bigint[], p_afterwards text, p_note text) returns void
language plpgsql as $$
declare
    v_left siding._groups[] := array(
        select g from siding._groups g
        where g.id = any (p_groups) and exists (select from siding._foremost(g.id, 1))
          and not exists (select from siding._holds h where h.route_id = p_route.id and h.key_hash = g.key_hash)
        order by g.id);
begin
    if p_afterwards = 'release' then
        perform siding._refuse_if_being_sent(marked_id) from unnest(v_left) where marked_id is not null;
        perform siding._make_ready(p_route, array(select id from unnest(v_left)), p_note);
    elsif p_afterwards = 'hold' then
        -- Nothing is sent from (no key) anyway, and a hold would hide its later messages from failure_reasons.
        perform siding.hold(p_route.name, spelling, coalesce(p_note, 'after a skip'))
        from unnest(v_left) where not siding._is_no_key(p_route.group_by, key);
    else
        raise exception 'afterwards cannot be "%"', p_afterwards using errcode = 'SD006', hint = 'Write release or hold, or leave it out.';
    end if;
end $$;

create or replace function siding.skip_message(
    message_id bigint, note text default null, seen text default null, afterwards text default null)
returns void
language plpgsql as $$
declare
    v_place record := siding._lock_message(message_id, seen);
begin
    perform siding._remove(v_place.group_id, array[message_id], 'skip', note);
    perform siding._after_skip(siding._find_route(v_place.route), array[v_place.group_id], afterwards, note) where afterwards is not null;
end $$;
comment on function siding.skip_message is
    'Moves a message to the history, undelivered. What is left of the group keeps its state, so a retrying one goes on at its '
    'next try, unless afterwards is release or hold.';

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

-- The messages that skip_by_reason can take: those that have failed for their group's reason, with the body that they have now.
create or replace view siding._failed_messages as
select s.route_id, s.group_id, s.state, g.key_hash, g.spelling, m.id, s.reason, s.last_error as group_error,
       case when is_oversized then s.last_error else m.last_error end as error
from siding._group_states s
join siding._groups g on g.id = s.group_id
join siding._routes r on r.id = s.route_id
join siding._messages m on m.group_id = s.group_id,
     -- The drain refuses a message for its size without sending it, and says so only in the group's state.
     lateral (select starts_with(s.last_error, format('the message has %s bytes, over', m.size))) o (is_oversized)
where (is_oversized or m.last_error is not null and siding._reason(m.last_error, m.last_response, g.spelling) = s.reason)
  and (m.lent_until > clock_timestamp()) is not true
  and not (m.edited and exists (select from siding._decisions d
                                where d.key_start = left(g.spelling, 200) and d.group_key = g.spelling and d.route = r.name
                                  and d.action = 'fix' and d.message_id = m.id and d.occurred_at > m.failed_at offset 0));

create or replace function siding.skip_by_reason(
    route text, reason text, note text default null, at_most bigint default null, seen text default null,
    afterwards text default null, exactly bigint default null)
returns bigint
language plpgsql as $$
declare
    v_route   siding._routes := siding._find_route(route);
    v_groups  bigint[] := siding._lock_reason(v_route, reason, seen);
    -- More may have failed behind those that were seen, as under (no key), without any change to the groups.
    v_newest  bigint := (siding._parts_of_version(seen, 3))[3]::bigint;
    v_skipped bigint;
begin
    if cardinality(v_groups) > at_most then
        raise exception '% groups have that reason now, which is more than %', cardinality(v_groups), at_most
            using errcode = 'SD018', hint = 'Look at siding.failure_reasons again.';
    end if;
    select sum(siding._remove(failed.group_id, failed.messages, 'skip', note)) into v_skipped
    from (select m.group_id, array_agg(m.id) as messages from siding._failed_messages m
          where m.group_id = any (v_groups) and (m.id > v_newest) is not true and siding._has_reason(m.reason, m.error, skip_by_reason.reason)
          group by m.group_id order by m.group_id) failed;
    if v_skipped is null then
        raise exception 'the messages that failed for that reason are already gone, or have been corrected'
            using errcode = 'SD002', hint = 'To send those that waited behind them, use siding.release_by_reason.';
    elsif v_skipped <> exactly then
        perform siding._refuse_as_stale(format(
            '%s would be skipped now, and not %s (one that is being tried is left out; a pause of the route stops the tries)',
            siding._count_of(v_skipped, 'message'), exactly));
    end if;
    perform siding._after_skip(v_route, v_groups, afterwards, note) where afterwards is not null;
    return v_skipped;
end $$;
comment on function siding.skip_by_reason is
    'Moves the messages that failed for one reason to the history, undelivered, and returns how many. Those that '
    'waited behind them stay, as do those that were corrected since, and their groups keep their state unless afterwards is '
    'release or hold. It does nothing if more groups than at_most have the reason, or if the messages are not exactly so many.';
