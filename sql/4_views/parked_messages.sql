-- A parked message is in one of four places, and each has a view. Only one of them can have many messages of a group, and it is in
-- order, so a page of the group is a merge that soon stops. migrations/0002_people.sql says which messages are listed.

create or replace view siding._unlisted_messages with (security_barrier) as
select m.id, r.name as route, g.spelling as group_key, m.position, m.received_at, m.body, m.headers, m.topic, m.partition,
       m."offset", m.tries, m.last_error, m.edited, m.identity, coalesce(m.version, m.rank) as order_value,
       m.is_regrouped, m.group_id, m.is_unanswered or m.lent_until is not null as is_unanswered
from siding._groups g
join siding._routes r on r.id = g.route_id
join siding._messages m on m.group_id = g.id and m.position <= siding._last_unlisted(g.spelling)
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

-- This uses array_position, because "= any" would become a condition of the index, whose order the planner would then not use.
create or replace view siding._listed_messages with (security_barrier) as
select id, listed_route as route, listed_key as group_key, position, received_at, body, headers, topic, partition,
       "offset", tries, last_error, edited, identity, coalesce(version, rank) as order_value, is_regrouped,
       group_id, is_unanswered or lent_until is not null as is_unanswered
from siding._messages
where siding._is_listed(listed_key) and array_position((select siding._visible_routes()), listed_route) is not null
order by listed_key, listed_route, position;

create or replace view siding._staged_messages with (security_barrier) as
select m.id, r.name as route, g.spelling as group_key, null::bigint as position, m.received_at, m.body, m.headers, m.topic,
       m.partition, m."offset", m.tries, m.last_error, m.edited, m.identity, coalesce(m.version, m.rank) as order_value,
       m.is_regrouped, m.group_id, m.is_unanswered
from siding._groups g
join siding._routes r on r.id = g.route_id
join siding._staged m on m.of_group = g.id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

create or replace view siding._inbox_messages with (security_barrier) as
select i.id, r.name as route, siding._spelling(i.group_key) as group_key, null::bigint as position, i.received_at, i.body,
       i.headers, i.topic, i.partition, i."offset", 0 as tries, null::text as last_error, i.edited, i.identity,
       null::numeric as order_value, i.is_regrouped, null::bigint as group_id, i.is_unanswered
from siding._inbox i
join siding._routes r on r.id = i.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

create or replace view siding.parked_messages as
select id,
       route,
       group_key,
       position,
       received_at,
       siding._payload(body, headers, setting, pages) as payload,
       body as payload_bytes,
       siding._headers_json(headers, 'h') as headers,
       siding._headers_json(headers, 'p') as properties,
       siding._origin(topic, partition, "offset") as origin,
       tries as attempts,
       last_error,
       edited,
       identity as idempotency_key,
       siding._encoding(body, headers, setting, pages) as encoding,
       order_value,
       is_regrouped as regrouped,
       -- A drain that has died leaves its mark until another takes the group. A database that went back in time has forgotten deliveries.
       -- The words are those of engine/net/judgement.c, for an answer that cannot be read.
       last_error like '%Skip the message if the target has it%' is true or
       is_unanswered or (select g.marked_id = m.id and g.claim is not null and g.doubt_until is not null
                                or m.position is not null and m.received_at < (select rewound_at from siding._routes where id = g.route_id)
                         from siding._groups g where g.id = m.group_id) is true as may_have_arrived
from (select * from siding._unlisted_messages
      union all select * from siding._listed_messages
      union all select * from siding._staged_messages
      union all select * from siding._inbox_messages) m,
     lateral (select (select siding._setting_for(r.encoding, r.splits, m.group_key) from siding._routes r where r.name = m.route),
                     (select pages from siding._all_code_pages)) s (setting, pages);

select siding._describe('parked_messages',
    'Messages in the error table. Edit payload to correct one; it keeps its place, unless it then names another group.',
    'id', 'Names the message in fix, fix_text, skip_message and regroup.',
    'route', 'The route that the message came by.',
    'group_key', 'Its group, as in parked_groups.',
    'position', 'Its place in the group: lower is sent first. Empty while the route''s order has yet to place it, and for the moment in which it changes its group.',
    'received_at', 'When it was parked. Within a group, this never goes back.',
    'payload', 'Its body as text. Empty for a tombstone; a body that is not text in its stated encoding has octal escapes.',
    'payload_bytes', 'Its body, exactly as it will be sent.',
    'headers', 'Its headers. A name that is repeated has a list of values.',
    'properties', 'The properties that its broker gave it, such as message_id.',
    'origin', 'Where it came from: topic/partition@offset, the queue, or file#record.',
    'attempts', 'How often it has been sent, over all releases.',
    'last_error', 'Why it last failed. Empty if it only waits behind another.',
    'edited', 'Whether a person has changed its body.',
    'idempotency_key', 'The Idempotency-Key that the target gets. A fix changes it.',
    'encoding', 'The encoding that payload was read in, and that a correction is written in; or binary.',
    'order_value', 'What the route''s order has read in it: its number, its version, or its time in seconds since 1970; else 0.',
    'regrouped', 'Whether it came without a key and a person chose its group. regroup can then move it again.',
    'may_have_arrived', 'Whether the target may have it already, since a request for it got no answer that could be read, or its sender died. A fix does not clear this.');

-- No migration can drop these older forms, since this view and the history depend on them until they are replaced.
drop function if exists siding._payload(bytea, bytea), siding._encoding(bytea, bytea);
