create or replace view siding.failure_reasons with (security_barrier) as
select r.name as route,
       s.reason,
       count(*) as group_count,
       sum(g.parked_count - g.delivered_count - s.removed_count)::bigint as message_count,
       min(greatest(g.head_at, s.head_at)) as oldest_at,
       -- The parts that siding._check_reason reads.
       format('%s.%s', (select coalesce(max(id), 0) from siding._history),
              to_hex(bit_xor(hashint8extended(g.id, g.delivered_count + s.removed_count + s.fix_count)))) as version
from siding._group_states s
join siding._groups g on g.id = s.group_id
join siding._routes r on r.id = s.route_id
where s.state in ('blocked', 'retrying') and s.reason is not null
  and r.id = any ((select siding._routes_for('viewer'))::integer[])
  and not exists (select from siding._holds h where h.route_id = g.route_id and h.key_hash = g.key_hash)
group by r.name, s.reason;

select siding._describe('failure_reasons',
    'Blocked and retrying groups, counted by cause. Errors that differ only in ids, numbers or times are one row.',
    'route', 'The route.',
    'reason', 'The error, with # for what varies. Pass it to release_by_reason or skip_by_reason.',
    'group_count', 'How many groups stopped for this reason. Held groups are not counted.',
    'message_count', 'How many messages are parked in those groups.',
    'oldest_at', 'When the oldest of those messages was parked.',
    'version', 'Pass it as seen to release_by_reason or skip_by_reason, which are then refused if these groups have changed.');
