-- For a question about one reason, `summary` has the values that all of its groups share.
select f.*, count(*) over () as total,
       case when $2::text is not null then
           (select v.variant from siding.failure_variants v
            where v.route = $1::text and v.reason = $2 and v.group_count = f.group_count limit 1) end as summary
from siding.failure_reasons f
where ($1 is null or f.route = $1) and ($2 is null or f.reason = $2)
order by f.group_count desc, f.route, f.reason
limit 200
