-- How _apply_new_group_by moves the messages. The caller has locked the route and its groups, and has filled _new_keys.

-- Writes into the messages what the states of their groups say about them, since those states are about to go.
create or replace function siding._keep_verdicts(p_groups bigint[]) returns void
language plpgsql as $$
begin
    update siding._messages m set verdict = null, failed_at = null, retry_at = null, attempts = 0
    from siding._group_states s
    where s.group_id = any (p_groups) and m.group_id = s.group_id and m.failed_at <= s.released_at;

    -- A group stays blocked after its first message was skipped.
    update siding._messages m
    set verdict = 'blocked', failed_at = clock_timestamp(), last_error = s.last_error, last_response = s.last_response
    from siding._group_states s, siding._head(s.group_id, 0) head
    where s.group_id = any (p_groups) and s.state = 'blocked' and m.id = head.id and m.verdict is distinct from 'blocked';

    -- It may have been refused for more than its key, so as always only a release sends it.
    update siding._messages m
    set verdict = 'blocked', failed_at = clock_timestamp(), tie = null, last_response = null,
        last_error = 'the message had no key under the old group_by, and is sent once its group is released'
    from siding._new_keys k join siding._groups g on g.id = k.old_group_id
    where k.has_changed and g.key = '' and m.id = k.message_id;
end $$;

-- Where each message of these groups goes. Messages of one old group always keep their order. Between old groups, a partition's
-- offsets tell the order of arrival, and so do the ids on a source that parks each message as it comes. The ids of a broker's
-- messages do not, since one may fail after a later one was parked. `is_sure` is false where nothing tells.
create or replace function siding._new_places(p_route siding._routes, p_groups bigint[])
returns table (message_id bigint, old_group_id bigint, key bytea, place bigint, received_at timestamptz, size bigint, is_sure boolean)
language plpgsql stable as $$
#variable_conflict use_column
begin
    return query
    with gathered as (
        select k.message_id, k.old_group_id, k.key, m.position, m.received_at, m.size, m."offset",
               coalesce(m.moved_from, m.id) as first_id, g.key = '' as was_keyless,
               siding._is_spread(g.spread_at, s.spread_released_at, m.received_at) as was_spread,
               min(k.old_group_id) over new_group < max(k.old_group_id) over new_group as is_merged,
               min(m.partition) over new_group < max(m.partition) over new_group as spans_partitions,
               min(encode(m.topic, 'hex')) over new_group < max(encode(m.topic, 'hex')) over new_group as spans_topics,
               -- The offsets of a topic that was made anew start again.
               min(m.received_at) over new_group < reset.at and max(m.received_at) over new_group > reset.at as spans_reset,
               bool_and(m.partition >= 0 and m."offset" >= 0) over new_group as has_offsets
        from siding._new_keys k
        join siding._messages m on m.id = k.message_id
        join siding._groups g on g.id = k.old_group_id
        join siding._group_states s on s.group_id = g.id
        cross join (select coalesce(max(occurred_at), '-infinity') from siding._history
                    where route = (p_route).name and action = 'reset') reset (at)
        where k.old_group_id in (select unnest(p_groups))
        window new_group as (partition by k.key)
    ), ranked as (
        select gathered.*, one_log, arrival, max(arrival) over old_line as line_arrival, max(message_id) over old_line as line_id
        from gathered,
             lateral (select (p_route).traits.type = 'log' and has_offsets
                             and not (spans_partitions or spans_topics or spans_reset)) l (one_log),
             lateral (select case when one_log then "offset" else first_id end) a (arrival)
        window old_line as (partition by key, old_group_id order by position)
    )
    select message_id, old_group_id, key, row_number() over new_line, max(received_at) over new_line, size,
           coalesce(case when key = '' then true
                         when was_spread or was_keyless and spans_partitions then false
                         when not is_merged then true
                         else arrival = line_arrival and (one_log or (p_route).traits.type not in ('log', 'queue')) end, false)
    from ranked
    window new_line as (partition by key order by line_arrival, line_id, position);
end $$;

-- Replaces the groups by those of the new keys. A new group is held if any of its messages was, or if its order is not sure.
create or replace function siding._rebuild_groups(p_route siding._routes, p_groups bigint[], out group_count bigint, out unsure_count bigint)
language plpgsql as $$
declare
    v_now    constant timestamptz := clock_timestamp();
    v_unsure constant text := 'group_by has changed, and the order of this group''s messages is not known: check it, then release the group';
begin
    -- A new group may have the key of an old one.
    update siding._groups set key_hash = key_hash || '\x00'::bytea where id = any (p_groups);

    with placed as materialized (
        select * from siding._new_places(p_route, p_groups)
    ), planned as materialized (
        select nextval('siding._groups_id_seq') as id, sha256(n.key) as key_hash, siding._spelling(n.key) as spelling, n.*,
               n.was_held or not n.is_sure
                   or exists (select from siding._holds h where (h.route_id, h.key_hash) = (p_route.id, sha256(n.key))) as is_held
        from (select p.key, count(*) as message_count, sum(p.size) as bytes, min(p.received_at) as head_at, max(p.received_at) as last_at,
                     min(p.message_id) filter (where p.place = 1) as head_id, bool_and(p.is_sure) as is_sure,
                     bool_or(h.held_at is not null) as was_held, left(string_agg(distinct h.note, '; '), 1000) as hold_note,
                     min(s.backlog) as backlog, p_route.scheduled_drain and bool_or(s.due_at is null) as waits_for_drain
              from placed p
              join siding._groups g on g.id = p.old_group_id
              join siding._group_states s on s.group_id = g.id
              left join siding._holds h on (h.route_id, h.key_hash) = (p_route.id, sha256(g.key))
              group by p.key order by head_at, head_id) n
    ), new_groups as (
        insert into siding._groups (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_count, parked_bytes, head_at)
        select id, p_route.id, key_hash, key, spelling, message_count, last_at, message_count, bytes, head_at from planned
    ), new_states as (
        insert into siding._group_states (group_id, route_id, state, due_at, released_at, attempts, last_error, last_response, reason, backlog)
        select n.id, p_route.id,
               case when n.is_held then 'held' when head.verdict = 'blocked' then 'blocked'
                    when head.verdict <> 'skip' then 'retrying' else 'ready' end,
               case when n.is_held or head.verdict = 'blocked' or n.waits_for_drain then null else coalesce(head.retry_at, n.head_at) end,
               -- _check_new_keys has seen that a person released whatever was parked before a rewind.
               coalesce(p_route.rewound_at, '-infinity'),
               head.attempts, head.last_error, head.last_response, siding._reason(head.last_error, head.last_response, n.spelling), n.backlog
        from planned n join siding._messages head on head.id = n.head_id
    ), moved as (
        update siding._messages m
        set group_id = n.id, position = p.place, received_at = p.received_at, is_regrouped = false, former_tie = null,
            listed_route = case when p.place > siding._last_unlisted(n.spelling) then p_route.name end,
            listed_key = case when p.place > siding._last_unlisted(n.spelling) then n.spelling end
        from placed p join planned n using (key)
        where m.id = p.message_id
        returning m.id, m.edited, n.spelling
    ), ended_holds as (
        delete from siding._holds h
        using siding._groups g
        where g.id = any (p_groups) and (h.route_id, h.key_hash) = (p_route.id, sha256(g.key))
          and not exists (select from planned n where n.key_hash = h.key_hash)
    ), new_holds as (
        insert into siding._holds as h (route_id, key_hash, spelling, held_at, note)
        select p_route.id, key_hash, spelling, v_now, nullif(concat_ws('; ', hold_note, case when not is_sure then v_unsure end), '')
        from planned where is_held
        on conflict (route_id, key_hash) do update set note = coalesce(excluded.note, h.note)
        returning spelling, note
    ), recorded as (
        -- No row names two groups, so that erasing one leaves no trace of its key. A fixed message has a row of its own, by which
        -- erase finds its old bodies.
        insert into siding._history (action, route, group_key, message_id, note, detail)
        select 'regroup', p_route.name, spelling, null::bigint, null, 'to the groups of a new group_by'
        from siding._groups where id = any (p_groups)
        union all
        select 'regroup', p_route.name, spelling, null, null, 'from the groups of the old group_by' from planned
        union all
        select 'regroup', p_route.name, spelling, id, null, 'from the group that it was fixed in' from moved where edited
        union all
        select 'hold', p_route.name, spelling, null, note, null from new_holds
    )
    select count(*), count(*) filter (where not is_sure) into group_count, unsure_count from planned;

    delete from siding._groups where id = any (p_groups);
end $$;

-- Gives the messages that are still keyless their ties under the new group_by, and makes their followers look again.
create or replace function siding._tie_anew(p_route siding._routes, p_group_by text) returns void
language plpgsql as $$
begin
    update siding._messages m
    set tie = coalesce(case when g.key <> '' and p_route.waits_for_refused and p_group_by <> 'none'
                                   then siding._stream_tie(p_route.id, old.topic, old.partition)
                                   when old.partition < 0 or coalesce(old.key, '') = '' then siding._group_tie(p_route.id, sha256(k.apparent_key)) end,
                              siding._tie(p_route.id, p_group_by, old.key)),
        last_error = coalesce(k.error, old.last_error)
    from siding._groups g
    join siding._messages old on old.group_id = g.id
    left join siding._new_keys k on k.message_id = old.id
    where g.route_id = p_route.id and m.id = old.id
      and (g.key = '' or siding._is_unsplit(p_route.splits, g.key) and (old.tie is not null or old.verdict = 'blocked'));

    insert into siding._wake_ups (route_id, message_id)
    select distinct route_id, waits_behind from siding._group_states where route_id = p_route.id and waits_behind is not null;
end $$;
