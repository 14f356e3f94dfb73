-- The last $1 minutes, in steps of $2. The minute under way counts for as long as it has lasted.
select route, min(minute) as at,
       round(sum(delivered) * 60 / sum(greatest(least(extract(epoch from now() - minute), 60), 10)), 1) as delivered,
       max(lag) as lag, max(message_count) as parked
from siding.activity
where minute > now() - $1::integer * interval '1 minute'
group by route, floor(extract(epoch from minute) / 60 / $2::integer)
order by route, at
