-- Only a message at the front of the line has been sent, so no more than the first hundred are asked whether they may have arrived.
with one as materialized (
    select * from siding.parked_groups where route = $1 and group_key = $2
), events as materialized (
    select id, action, message_id from siding.history where route = $1 and group_key = $2 order by id desc limit 100
)
select g.*, g.last_error = siding._gone_error() as is_failure_gone,
       (select position from siding.parked_messages where id = g.head_message_id limit 1) is not null as is_in_line,
       exists (select from siding.parked_messages where route = $1 and group_key = $2 and position is null) as has_unplaced,
       (select message_id from events where action in ('park', 'block') order by id desc limit 1) as blocked_message_id,
       (select count(*) filter (where may_have_arrived)
        from (select may_have_arrived from siding.parked_messages
              where route = $1 and group_key = $2 and position > 0 order by position limit 100) front) as may_have_arrived_count
from one g
