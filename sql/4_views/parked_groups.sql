-- Rows reach a public view only through a security barrier, so that no condition of a reader's is tried on a row of
-- another route. What is costly to work out stays outside the barrier, where it is done only for the rows returned.
-- The two views that people may update are unions, through which FOR UPDATE locks no row, so none of the engine's.

-- The union is a subquery, because the planner flattens a view that is only a UNION ALL, barrier or not.
create or replace view siding._visible_groups with (security_barrier) as
select * from (
select r.name as route,
       g.spelling as group_key,
       case when h.route_id is not null then 'held' else s.state end as state,
       g.parked_count - g.delivered_count - s.removed_count + coalesce(i.message_count, 0) as message_count,
       case when g.parked_count > g.delivered_count + s.removed_count then greatest(g.head_at, s.head_at)
            else i.head_at end as oldest_at,
       s.attempts,
       case when (s.state = 'retrying' or s.state = 'waiting' and not s.by_policy) and h.route_id is null then s.due_at end as next_attempt_at,
       s.last_error,
       s.last_response,
       coalesce(h.note, s.note) as note,
       s.reason,
       case when s.by_policy or s.state = 'waiting' then s.waiting_for
            when h.route_id is not null or s.state not in ('ready', 'retrying') then null
            when r.paused_at is not null then 'the route to be resumed'
            when s.due_at is null and r.scheduled_drain then 'the next run of siding drain' end as waiting_for,
       g.id as group_id,
       g.delivered_position,
       i.head_id as inbox_head_id,
       g.parked_count + coalesce(i.message_count, 0) as arrived_count,
       (r.ordering).kind = 'sequence' as may_have_gap,
       case when siding._is_no_key(r.group_by, g.key) then 'no_key'
            when siding._is_unsplit(r.splits, g.key) then 'unsplit' else 'ordinary' end as kind,
       case when r.paused_at is not null then 'the route to be resumed'
            when s.waits_behind is not null then s.waiting_for
            when r.scheduled_drain and s.due_at is null and (s.state <> 'waiting' or s.by_policy)
                 and g.parked_count > g.delivered_count + s.removed_count then 'the next run of siding drain' end as release_waits_for
from siding._groups g
join siding._group_states s on s.group_id = g.id
join siding._routes r on r.id = g.route_id
left join siding._holds h on h.route_id = g.route_id and h.key_hash = g.key_hash
left join siding._inbox_totals i on i.route_id = g.route_id and i.key_hash = g.key_hash
where r.id = any ((select siding._routes_for('viewer'))::integer[])
union all
select r.name, coalesce(h.spelling, siding._spelling(i.group_key)), case when h.held_at is null then 'ready' else 'held' end,
       coalesce(i.message_count, 0), i.head_at, 0, null::timestamptz, null, null, h.note, null,
       case when h.held_at is null and r.paused_at is not null then 'the route to be resumed' end, null::bigint,
       null::bigint, i.head_id, i.message_count, false,
       case when h.spelling = '(no key)' and r.group_by <> '' then 'no_key'
            when siding._is_unsplit(r.splits, coalesce(i.group_key, siding._key(h.spelling))) then 'unsplit' else 'ordinary' end,
       case when r.paused_at is not null then 'the route to be resumed' end
from siding._holds h
full join siding._inbox_totals i using (route_id, key_hash)
join siding._routes r on r.id = route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[])
  and not exists (select from siding._groups g
                  where g.route_id = r.id and g.key_hash = coalesce(h.key_hash, i.key_hash))
) parked_or_held;

-- Has no rows, though the planner expects 1,000. The planner charges each group for every look-up below, even one that a CASE
-- or a COALESCE passes over. From some hundred groups on, that sum would make it compile the query (JIT), which takes far longer
-- than to run it. In a union with this view, LIMIT 1 is charged a thousandth, which is still enough to be put off until after a sort.
create or replace view siding._no_rows as
select generate_series(1, 1000) where now() is null;

create or replace view siding.parked_groups as
select route,
       group_key,
       state,
       message_count,
       head_message_id,
       oldest_at,
       attempts,
       next_attempt_at,
       last_error,
       last_response,
       note,
       reason,
       waiting_for,
       gap,
       case when state = 'held' then
           (select null from siding._no_rows union all
            (select d.actor from siding._decisions d
             where d.key_start = left(g.group_key, 200) and d.group_key = g.group_key and d.route = g.route and d.action = 'hold'
             order by d.id desc limit 1) limit 1) end as held_by,
       -- The parts that siding._check_group compares.
       format('%s.%s.%s.%s.%s',
              coalesce((select null from siding._no_rows union all
                        (select d.id from siding._decisions d
                         where d.key_start = left(g.group_key, 200) and d.group_key = g.group_key and d.route = g.route
                         order by d.id desc limit 1) limit 1), 0),
              to_hex(head_message_id), to_hex(hashtext(reason)), to_hex(hashtext(gap)),
              case when message_count > 0 then to_hex(hashtext(concat_ws(' ', group_id, arrived_count, message_count))) end) as version,
       kind,
       release_waits_for
from siding._visible_groups g,
     lateral (select coalesce((select null from siding._no_rows union all
                               (select m.id from siding._messages m where m.group_id = g.group_id and m.position > g.delivered_position
                                order by m.position limit 1) limit 1),
                              (select null from siding._no_rows union all
                               (select m.id from siding._staged m where m.of_group = g.group_id
                                order by m.stage, m.rank, m.id limit 1) limit 1),
                              inbox_head_id),
                     case when may_have_gap then (select null from siding._no_rows union all
                                                  select a.numbers from siding._gaps a where a.group_id = g.group_id limit 1) end
             ) costly (head_message_id, gap);

select siding._describe('parked_groups',
    'Groups whose messages wait in the error table, and groups that are held. Set state to ready or held to release or hold one.',
    'route', 'The route that the group belongs to.',
    'group_key', 'What the group''s messages have in common, such as a customer number. A key that is not plain text is spelled as \x and hex digits.',
    'state', 'ready (the drain will take it), retrying (at next_attempt_at), blocked (needs a person), held (a person paused it) or waiting (see waiting_for).',
    'message_count', 'How many of its messages are parked.',
    'head_message_id', 'Its first message, which is the one that failed and the next to be sent.',
    'oldest_at', 'When its first message was parked.',
    'attempts', 'Attempts used on the first message since the last release.',
    'next_attempt_at', 'When a retrying group is tried again, or one that waits after a request without an answer goes on. Empty if it waits for siding drain.',
    'last_error', 'Why its first message failed, in one line, or that the message which failed has left.',
    'last_response', 'The first 4 kB of the target''s last answer.',
    'note', 'The note of the last hold or release. It can be edited.',
    'reason', 'The error without ids, numbers and times, as failure_reasons shows it.',
    'waiting_for', 'What the group is waiting for: a number or a window of the route''s order, a message without a key, the target to finish a request that got no answer, the end of the route''s pause, or a scheduled drain.',
    'gap', 'On a route with a sequence, the numbers that are missing before the next one that the group has. pass_gap gives up on these.',
    'held_by', 'Who has held it.',
    'version', 'Pass it as seen to an action on the group or on one of its messages, which is then refused if what you saw no longer stands.',
    'kind', 'ordinary, or one of the two kinds from which nothing is sent: no_key, whose messages a release only reads again, and unsplit, whose batches it tries to split again.',
    'release_waits_for', 'What it would still wait for if it were released now: the end of the route''s pause or halt, a message without a key, or a scheduled drain.');
