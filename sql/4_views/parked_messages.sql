create or replace view siding.parked_messages with (security_barrier) as
select m.id,
       r.name as route,
       g.spelling as group_key,
       m.position,
       m.received_at,
       siding._payload(m.body, m.headers) as payload,
       m.body as payload_bytes,
       siding._headers_json(m.headers, 'h') as headers,
       siding._headers_json(m.headers, 'p') as properties,
       siding._origin(m.topic, m.partition, m."offset") as origin,
       m.tries as attempts,
       m.last_error,
       m.edited,
       m.identity as idempotency_key,
       siding._encoding(m.body, m.headers) as encoding
from siding._messages m
join siding._groups g on g.id = m.group_id
join siding._routes r on r.id = g.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[])
union all
select i.id, r.name, siding._spelling(i.group_key), null::bigint, i.received_at, siding._payload(i.body, i.headers), i.body,
       siding._headers_json(i.headers, 'h'), siding._headers_json(i.headers, 'p'),
       siding._origin(i.topic, i.partition, i."offset"), 0, null, i.edited, i.identity, siding._encoding(i.body, i.headers)
from siding._inbox i
join siding._routes r on r.id = i.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

select siding._describe('parked_messages',
    'Messages in the error table. Edit payload to correct one; it keeps its place.',
    'id', 'Names the message in fix, fix_text, skip_message and regroup.',
    'route', 'The route that the message came by.',
    'group_key', 'Its group, as in parked_groups.',
    'position', 'Its place in the group: lower is sent first. Empty for the moment after regroup.',
    'received_at', 'When it was parked. Within a group, this never goes back.',
    'payload', 'Its body as text. Empty for a tombstone; a binary body has octal escapes.',
    'payload_bytes', 'Its body, exactly as it will be sent.',
    'headers', 'Its headers. A name that is repeated has a list of values.',
    'properties', 'Its AMQP properties, such as message_id.',
    'origin', 'Where it came from: topic/partition@offset, or the queue.',
    'attempts', 'How often it has been sent, over all releases.',
    'last_error', 'Why it last failed. Empty if it only waits behind another.',
    'edited', 'Whether a person has changed its body.',
    'idempotency_key', 'The Idempotency-Key that the target gets. A fix changes it.',
    'encoding', 'The encoding that payload was read in, and that a correction is written in.');
