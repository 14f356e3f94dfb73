create or replace view siding.parked_groups as
select r.name as route,
       g.spelling as group_key,
       case when h.route_id is not null then 'held' else s.state end as state,
       g.last_position - g.delivered_count - s.removed_count as message_count,
       (select m.id from siding._messages m where m.group_id = g.id and m.position > g.delivered_position
        order by m.position limit 1) as head_message_id,
       (select m.received_at from siding._messages m where m.group_id = g.id and m.position > g.delivered_position
        order by m.position limit 1) as oldest_at,
       s.attempts,
       case when s.state = 'retrying' and h.route_id is null then s.due_at end as next_attempt_at,
       s.last_error,
       s.last_response,
       coalesce(h.note, s.note) as note
from siding._groups g
join siding._group_states s on s.group_id = g.id
join siding._routes r on r.id = g.route_id
left join siding._holds h on h.route_id = g.route_id and h.key_hash = g.key_hash
union all
select r.name, h.spelling, 'held', 0::bigint, null::bigint, null::timestamptz, 0, null::timestamptz, null, null, h.note
from siding._holds h
join siding._routes r on r.id = h.route_id
where not exists (select from siding._groups g where g.route_id = h.route_id and g.key_hash = h.key_hash);

create or replace view siding.parked_messages as
select m.id,
       r.name as route,
       g.spelling as group_key,
       m.position,
       m.received_at,
       siding._readable(m.body) as payload,
       m.body as payload_bytes,
       siding._headers_json(m.headers, 'h') as headers,
       siding._headers_json(m.headers, 'p') as properties,
       siding._origin(m.topic, m.partition, m."offset") as origin,
       m.tries as attempts,
       m.last_error,
       m.edited,
       m.identity as idempotency_key
from siding._messages m
join siding._groups g on g.id = m.group_id
join siding._routes r on r.id = g.route_id;
