-- A page of a group: those in line after position $3, then those that have no place yet, but for the first $4.
with page as materialized (
    (select id, position, null::numeric as order_value from siding.parked_messages
     where route = $1 and group_key = $2 and position > coalesce($3::bigint, 0) order by position limit 26)
    union all
    (select id, position, order_value from siding.parked_messages
     where route = $1 and group_key = $2 and position is null order by order_value, id offset $4::bigint limit 26)
    limit 26
)
select m.id, m.position, m.received_at, m.attempts, m.last_error, m.edited, m.size, m.preview
from page,
     lateral (select id, position, received_at, attempts, last_error, edited, octet_length(payload_bytes) as size,
                     case when octet_length(payload_bytes) <= 65536 then left(payload, 120) end as preview
              from siding.parked_messages where id = page.id limit 1) m
order by page.position, page.order_value, page.id
