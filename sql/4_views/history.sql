create or replace view siding.history as
select h.id,
       h.occurred_at,
       h.actor,
       h.action,
       h.route,
       h.group_key,
       h.message_id,
       h.note,
       siding._readable(h.payload_before) as payload_before,
       siding._readable(h.payload_after) as payload_after,
       h.payload_before as payload_before_bytes,
       h.payload_after as payload_after_bytes,
       h.origin,
       siding._headers_json(h.headers, 'h') as headers
from siding._history h;
