select r.route, r.state, r.state_since, r.group_count, r.blocked_count, r.message_count, r.oldest_at, r.lag, r.last_error,
       r.last_error_at, r.cause, r.source_is_up, r.last_delivered_at, r.no_rows_count, r.set_aside_count, r.dropped_by_reason,
       (select to_jsonb(d) from siding.drain_runs d where d.route = r.route order by d.started_at desc limit 1) as last_drain,
       case when r.state = 'paused' then
           (select jsonb_build_object('actor', h.actor, 'note', h.note) from siding.history h
            where h.route = r.route and h.action = 'pause'
              and h.occurred_at between r.state_since - interval '1 minute' and r.state_since + interval '1 minute'
            order by h.id desc limit 1) end as pause
from siding.routes r
order by r.route
