select * from siding.failure_reasons
where ($1::text is null or route = $1) and ($2::text is null or reason = $2)
order by group_count desc, route, reason
limit 200
