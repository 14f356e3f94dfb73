-- Locked as in fix.sql.
with locked as (
    update siding.parked_messages set payload = payload where id = $1::bigint and idempotency_key = $2::uuid
    returning id, route, group_key
)
select siding.skip_message(id, $3::text) as skipped,
       case when $4::boolean then siding.release(route, group_key, $3) end as released
from locked
