-- One row for each sample. Every state and reason is there from the start, so that a first change shows as one.
with routes as materialized (select * from siding.routes)
select r.route, sample.*
from routes r, lateral (
    values ('siding_parked_messages', null, r.message_count::numeric),
           ('siding_parked_groups', null, r.group_count),
           ('siding_blocked_groups', null, r.blocked_count),
           ('siding_set_aside_files', null, r.set_aside_count),
           ('siding_no_rows_total', null, r.no_rows_count),
           ('siding_oldest_parked_seconds', null, greatest(round(extract(epoch from clock_timestamp() - r.oldest_at), 3), 0)),
           -- Other logins' times are hidden, but not their transactions' numbers.
           ('siding_oldest_transaction_age', null,
            (select coalesce(max(greatest(age(backend_xmin), age(backend_xid))), 0) from pg_stat_activity
             where datname = current_database() and usesysid is not null))
    union all
    select 'siding_source_up', null, r.source_is_up::integer where r.source_is_up is not null
    union all
    select 'siding_route_state', s.state, (s.state = r.state)::integer
    from unnest(array['running', 'paused', 'halted', 'maintenance', 'source_away', 'outage', 'failing', 'slow', 'throttled',
                      'full', 'stopped']) s (state)
    union all
    select 'siding_dropped_total', reason, value::numeric
    from jsonb_each('{"filter": 0, "repeat": 0, "stale": 0, "superseded": 0, "late": 0, "duplicate": 0}' || r.dropped_by_reason)
         d (reason, value)
) sample (name, label, value)
order by r.route
