-- A search ignores case and the space around it. It also tries a key without its accents, and looks into one that is spelled
-- in hex. Errors keep their accents, which would take too long to remove. The sort "none" is for counting.
select route, group_key, state, message_count, oldest_at, attempts, next_attempt_at, waiting_for, last_error, note
from siding.parked_groups
where ($1::text is null or route = $1) and ($2::text is null or state = $2)
  and ($3::text is null or state in ('blocked', 'retrying') and siding._has_reason(reason, last_error, $3))
  and ($4::text is null or strpos(lower(concat_ws(e'\n', group_key, last_error,
           case when starts_with(group_key, '\x') then
                    (select letters || e'\n' || siding._unaccented(letters) from siding._readable(decode(substr(group_key, 3), 'hex')) letters)
                else nullif(siding._unaccented(group_key), group_key) end)),
           lower(btrim($4, e' \t\r\n\u00a0'))) > 0)
order by case $5::text when 'largest' then message_count when 'attempts' then attempts end desc,
         case $5 when 'key' then group_key end,
         case $5 when 'newest' then oldest_at end desc nulls last,
         case when $5 is distinct from 'none' then oldest_at end,
         case when $5 is distinct from 'none' then route end, case when $5 is distinct from 'none' then group_key end
offset $6::bigint limit $7::bigint
