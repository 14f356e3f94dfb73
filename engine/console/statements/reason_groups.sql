-- What a release would do with the groups of one reason. One that the route's order has stopped has no attempt to repeat.
select coalesce(sum(message_count) filter (where kind = 'ordinary' and not is_by_order), 0)::bigint as sent_count,
       coalesce(sum(message_count) filter (where kind = 'no_key'), 0)::bigint as no_key_count,
       coalesce(sum(message_count) filter (where kind = 'unsplit'), 0)::bigint as unsplit_count,
       count(*) filter (where is_by_order) as by_order_count,
       min(release_waits_for) as release_waits_for
from siding.parked_groups,
     lateral (select state = 'blocked' and waiting_for is not null or last_error like '%call restart_order%') o (is_by_order)
where route = $1 and state in ('blocked', 'retrying') and siding._has_reason(reason, last_error, $2::text)
