select route, group_key, state, message_count, oldest_at, attempts, next_attempt_at, waiting_for, last_error, note
from siding.parked_groups
where ($1::text is null or route = $1) and ($2::text is null or state = $2)
  and ($3::text is null or reason = $3 and state in ('blocked', 'retrying'))
  and ($4::text is null or strpos(lower(group_key), lower($4)) > 0 or strpos(lower(last_error), lower($4)) > 0)
order by case $5::text when 'largest' then message_count when 'attempts' then attempts end desc,
         case $5 when 'key' then group_key end,
         case $5 when 'newest' then oldest_at end desc nulls last,
         oldest_at, route, group_key
offset $6::bigint limit $7::bigint
