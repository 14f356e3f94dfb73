create or replace view siding.routes with (security_barrier) as
select r.name as route,
       case when coalesce(r.halt_reason, halted.reason) is not null then 'halted'
            when r.paused_at is not null then 'paused'
            else worst.state end as state,
       coalesce(case when r.halt_reason is null then halted.since end, r.paused_at, worst.since) as state_since,
       totals.group_count + inbox.new_group_count as group_count,
       totals.message_count + inbox.message_count as message_count,
       least(totals.oldest_at, inbox.oldest_at) as oldest_at,
       (select l.lag from siding._lags l where l.route_id = r.id) as lag,
       coalesce(r.halt_reason, halted.reason, a.last_error) as last_error,
       a.last_delivered_at,
       a.last_seen_at,
       (select coalesce(sum(s.dropped), 0)::bigint from siding._streams s where s.route_id = r.id)
           + (select coalesce(sum(d.count), 0)::bigint from siding._drops d where d.route_id = r.id) as dropped_count,
       (select coalesce(jsonb_object_agg(reason, count) filter (where count > 0), '{}')
        from (select reason, sum(count) as count
              from (select 'filter', s.dropped from siding._streams s where s.route_id = r.id
                    union all
                    select d.reason, d.count from siding._drops d where d.route_id = r.id) both_kinds (reason, count)
              group by reason) reasons) as dropped_by_reason,
       totals.blocked_count,
       a.no_rows as no_rows_count,
       v.paused_by,
       v.pause_note,
       v.version,
       coalesce(r.halt_reason, halted.reason, case when r.paused_at is null then worst.cause end) as cause,
       case when r.halt_reason is not null then r.paused_at when halted.reason is not null then halted.since
            else a.last_error_at end as last_error_at,
       (select not exists (select from siding._troubles t
                           where t.route_id = r.id and t.subject = 'source' and t.shows_at <= clock_timestamp())
        where worst.state <> 'stopped') as source_is_up,
       (select count(distinct f.name) from siding._unsent_files f where f.route_id = r.id) as set_aside_count
from siding._routes r
join siding._route_activity a on a.route_id = r.id
join siding._route_versions v on v.route_id = r.id
left join lateral (select * from (select t.state, t.since, t.cause from siding._troubles t
                                  where t.route_id = r.id and t.shows_at <= clock_timestamp()
                                  union all
                                  select case when p.state = 'outage' then 'running' else p.state end,
                                         greatest(p.state_since, a.troubled_at), null
                                  from siding._live_processes p where p.route_id = r.id and p.state <> 'stopped') states
                   order by array_position(array['stopped', 'maintenance', 'outage', 'source_away', 'failing', 'full', 'slow',
                                                 'throttled', 'running'], state), since
                   limit 1) worst on true
cross join lateral (select min(s.halt_reason) as reason, min(s.stepped_at) as since from siding._streams s
                    where s.route_id = r.id and s.resets >= r.resets and s.halt_reason is not null) halted
cross join lateral (select count(*) as group_count, coalesce(sum(t.message_count), 0)::bigint as message_count,
                           min(t.head_at) filter (where t.message_count > 0) as oldest_at,
                           count(*) filter (where t.state = 'blocked') as blocked_count
                    from siding._group_totals t where t.route_id = r.id) totals
cross join lateral (select count(*) filter (where (select true from siding._groups g
                                                   where g.route_id = r.id and g.key_hash = i.key_hash) is null) as new_group_count,
                           coalesce(sum(i.message_count), 0)::bigint as message_count, min(i.head_at) as oldest_at
                    from siding._inbox_totals i where i.route_id = r.id) inbox
where r.id = any ((select siding._routes_for('viewer'))::integer[])
  and (not r.dropped or totals.message_count > 0 or a.stop_until > clock_timestamp());

select siding._describe('routes',
    'Each route''s state, and how much of it is parked.',
    'route', 'The route''s name, from the configuration.',
    'state', 'running, paused, halted (Siding has stopped it or one of its partitions), maintenance, source_away (its source cannot be read), outage (the target is away), failing (the target accepts nothing, a file was set aside, or what the source holds cannot be taken in), slow (requests have long been open without an answer, but within their timeout), throttled (the target asks for fewer requests), full (the error table is at its limit) or stopped (no siding run is running it).',
    'state_since', 'Since when it has been in that state.',
    'group_count', 'How many of its groups are parked.',
    'message_count', 'How many of its messages are parked.',
    'oldest_at', 'When the oldest of them was parked.',
    'lag', 'Messages at the broker that are neither delivered nor parked yet. Null while that is unknown, and without a broker.',
    'last_error', 'Its last error from the target or the source, which may be long over; or why it is halted. For what is wrong now, see cause.',
    'last_delivered_at', 'When the last request that the target accepted began.',
    'last_seen_at', 'When a siding run last reported for it.',
    'dropped_count', 'How many messages its filter, its rule for tombstones, order and dedupe have dropped so far.',
    'dropped_by_reason', 'The same by reason: filter, repeat, stale, superseded, late or duplicate.',
    'blocked_count', 'How many of its groups are blocked, and need a person.',
    'no_rows_count', 'How many statements of its SQL target have touched no row so far.',
    'paused_by', 'Who began its pause.',
    'pause_note', 'The note of that pause.',
    'version', 'Pass it as seen to pause, resume, reset, release_all or drop_route, which are then refused if what you saw no longer stands.',
    'cause', 'Why it is halted, stopped, source_away, outage, failing or slow now. Null in any other state, and if no process is there to say.',
    'last_error_at', 'When last_error happened.',
    'source_is_up', 'Whether its source can be read, whatever its state is. Null while no process runs it.',
    'set_aside_count', 'How many files it has set aside without taking one of the same name since. Each counts for 24 hours, and the last file that came until another comes.');
