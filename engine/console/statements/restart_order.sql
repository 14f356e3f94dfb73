-- Only while the group has the messages that the page showed.
select siding.restart_order(route, group_key, $4::text)
from siding.parked_groups
where route = $1 and group_key = $2 and message_count = $3::bigint
