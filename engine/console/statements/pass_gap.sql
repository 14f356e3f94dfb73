-- Only the gap that the page showed.
select siding.pass_gap(route, group_key, $4::text)
from siding.parked_groups
where route = $1 and group_key = $2 and waiting_for = $3
