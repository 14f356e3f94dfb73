-- No row if more groups have this reason than the person has agreed to.
select siding.skip_by_reason(route, reason, $4::text, $3::bigint) as count
from siding.failure_reasons
where route = $1 and reason = $2 and group_count <= $3::bigint
