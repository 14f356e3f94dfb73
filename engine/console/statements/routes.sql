select r.route, r.state, r.state_since, r.group_count, r.blocked_count, r.message_count, r.oldest_at, r.lag, r.last_error,
       r.last_error_at, r.cause, r.source_is_up, r.last_delivered_at, r.no_rows_count, r.set_aside_count, r.dropped_by_reason,
       (select to_jsonb(d) from siding.drain_runs d where d.route = r.route order by d.started_at desc limit 1) as last_drain,
       case when r.state = 'paused' and r.paused_by is not null then jsonb_build_object('actor', r.paused_by, 'note', r.pause_note) end as pause,
       r.paused_by, r.pause_note, r.version
from siding.routes r
order by r.route
