-- $2 is a group's exact key, and $3 one as a person types it. A key with a space at an end is spelled in hex.
-- The rows are those just before id $8, newest first, or those just after $9, oldest first.
select id, occurred_at, actor, action, route, group_key, message_id, note, detail, payload_before_bytes is not null as has_body
from siding.history
where ($1::text is null or route = $1) and ($2::text is null or group_key = $2)
  and ($3::text is null or search_key = any (array(
           select lower(left(siding._spelling(convert_to(spaced, 'UTF8')), 200))
           from btrim($3, e' \t\r\n\u00a0') typed, unnest(array[typed, lower(typed), upper(typed)]) cased,
                unnest(array[$3, cased, cased || ' ', ' ' || cased]) spaced)
           || lower(left(btrim($3), 200))))
  and ($4::text is null or case when lower(btrim($4)) = 'siding' then actor = 'siding' else
           actor <> 'siding' and actor = any (btrim($4) || array(select rolname::text collate "default" from pg_roles
                                                                 where lower(rolname::text collate "default") = lower(btrim($4)))) end)
  and ($5::text is null or action = $5)
  and ($6::timestamptz is null or occurred_at >= $6) and ($7::timestamptz is null or occurred_at < $7)
  and ($8::bigint is null or id < $8) and ($9::bigint is null or id > $9)
order by case when $9 is not null then id end, id desc
limit coalesce($10::bigint, 26)
