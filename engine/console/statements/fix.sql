-- The update changes nothing. It locks the message, if that is still as the page showed it.
with locked as (
    update siding.parked_messages set payload = payload where id = $1::bigint and idempotency_key = $2::uuid
    returning id, route, group_key
)
select case when $4::text is null then siding.fix(id, $3::text, $5::text, $6::boolean is true)
            else siding.fix(id, decode($4, 'hex'), $5, $6 is true) end as fixed,
       case when $7::boolean then siding.release(route, group_key, $5) end as released
from locked
