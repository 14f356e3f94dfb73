select * from siding.failure_variants
where $1::text is null or route = $1
order by group_count desc, variant
