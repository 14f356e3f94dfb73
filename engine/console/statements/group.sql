-- A group keeps its error until it is sent again, so only its history tells whether the message that had it is gone.
with one as materialized (
    select * from siding.parked_groups where route = $1 and group_key = $2
), events as materialized (
    select id, action, message_id, detail from siding.history where route = $1 and group_key = $2 order by id desc limit 100
), stop as (
    select id, message_id from events where action in ('park', 'block') order by id desc limit 1
)
select g.*, head.position is not null as is_in_line, stop.message_id as blocked_message_id,
       head.last_error is null and exists (
           select from events e
           where e.action = 'skip' and e.id > coalesce(stop.id, 0)
             -- A message that was refused for its size has no error of its own.
             and (e.detail = g.last_error or e.message_id = stop.message_id and starts_with(g.last_error, 'the message has '))
       ) as is_error_skipped
from one g
left join lateral (select position, last_error from siding.parked_messages where id = g.head_message_id limit 1) head on true
left join stop on true
