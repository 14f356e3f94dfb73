create or replace view siding.drain_runs with (security_barrier) as
select r.name as route,
       d.started_at,
       d.ended_at,
       d.delivered,
       d.failed,
       d.remaining,
       coalesce(d.outcome, case when d.seen_at > clock_timestamp() - interval '30 seconds' then 'running' else 'died' end)
           as outcome
from siding._drain_runs d
join siding._routes r on r.id = d.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

select siding._describe('drain_runs',
    'Each run of siding drain, for each route.',
    'route', 'The route.',
    'started_at', 'When the run came to this route.',
    'ended_at', 'When it ended. Empty while it runs, and if it died.',
    'delivered', 'Messages that the target accepted.',
    'failed', 'Requests that failed: one at most for each group.',
    'remaining', 'Messages that were parked at its start and still were at its end.',
    'outcome', 'running, finished, out of time, interrupted, paused, maintenance, or died (silent for 30 seconds).');
