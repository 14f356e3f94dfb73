select left(payload_before, 1048576) as before, left(payload_after, 1048576) as after
from siding.history
where id = $1::bigint
