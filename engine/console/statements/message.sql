-- A body over 1 MiB is cut, and cannot be edited here.
select id, route, group_key, position, received_at, headers, properties, origin, attempts, last_error, edited, regrouped,
       may_have_arrived, idempotency_key as version, encoding, octet_length(payload_bytes) as size,
       octet_length(payload_bytes) > 1048576 as is_cut,
       case when encoding <> 'binary' then
           left(payload, case when octet_length(payload_bytes) > 1048576 then 65536 else 1048576 end) end as text,
       encode(substr(payload_bytes, 1, case when encoding = 'binary' and octet_length(payload_bytes) <= 1048576
                                            then 1048576 else 65536 end), 'hex') as hex
from siding.parked_messages
where id = $1::bigint
