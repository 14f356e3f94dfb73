create or replace view siding.activity with (security_barrier) as
select r.name as route, m.minute, m.delivered, m.failed, m.lag, m.parked as message_count,
       greatest(m.parked, m.parked_peak) as peak_message_count
from siding._minutes m
join siding._routes r on r.id = m.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

select siding._describe('activity',
    'Each route''s last 24 hours, by the minute. A minute in which nothing ran has no row, and a crash loses a second''s counts.',
    'route', 'The route.',
    'minute', 'When the minute began.',
    'delivered', 'Messages that the target accepted in it.',
    'failed', 'Requests that failed in it.',
    'lag', 'The highest lag in it.',
    'message_count', 'How many messages were parked at its start.',
    'peak_message_count', 'The most that were parked in it. They are counted each second, or less often while many groups are parked.');
