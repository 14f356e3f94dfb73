-- The last $1 minutes, in steps of $2. The last step is under way, and has only what has happened so far.
select route, at, sum(delivered)::bigint as delivered, max(lag) as lag, max(peak_message_count) as parked
from siding.activity, date_bin($2::integer * interval '1 minute', minute, 'epoch') at
where at > now() - $1::integer * interval '1 minute'
group by route, at
order by route, at
