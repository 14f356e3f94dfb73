select id, occurred_at, actor, action, route, group_key, message_id, note, detail, payload_before_bytes is not null as has_body
from siding.history
where ($1::text is null or route = $1) and ($2::text is null or group_key = $2) and ($3::bigint is null or id < $3)
order by id desc
limit 26
