-- What skip_by_reason would take with the version $3, which ends in the id of the newest message. The first condition on the
-- reason is there because only it passes the view's security barrier.
with failed as materialized (
    select message_id from siding.failed_messages
    where route = $1 and reason in ($2::text, siding._reason($2, null, null)) and message_id <= split_part($3::text, '.', 3)::bigint
      and siding._has_reason(reason, group_error, $2) and siding._has_reason(reason, error, $2)
)
select count(*) as failed_count,
       count(*) filter (where (select may_have_arrived from siding.parked_messages where id = message_id limit 1)) as may_have_arrived_count
from failed
