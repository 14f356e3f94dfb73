-- The groups that an action by reason concerns. Holds are few, so their groups are looked up, and not each group's hold.
create or replace view siding._failed_groups as
select s.route_id, s.group_id, s.reason, s.last_error,
       g.parked_count - g.delivered_count - s.removed_count as message_count,
       greatest(g.head_at, s.head_at) as oldest_at,
       hashint8extended(g.id, g.delivered_count + s.removed_count + s.fix_count) as digest
from siding._group_states s
join siding._groups g on g.id = s.group_id
where s.state in ('blocked', 'retrying') and s.reason is not null
  and not exists (select from siding._holds join siding._groups held using (route_id, key_hash) where held.id = s.group_id);

create or replace view siding._visible_reasons with (security_barrier) as
select r.name as route, f.reason, count(*) as group_count, sum(f.message_count)::bigint as message_count, min(f.oldest_at) as oldest_at,
       bit_xor(f.digest) as digest, array[min(f.group_id), max(f.group_id)] as example_ids
from siding._failed_groups f
join siding._routes r on r.id = f.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[])
group by r.name, f.reason;

create or replace view siding.failure_reasons as
select route, reason, group_count, message_count, oldest_at,
       siding._reason_version((select n from siding._newest n), digest) as version,
       (select jsonb_agg(jsonb_build_object('group_key', g.spelling, 'error', s.last_error) order by g.id)
        from siding._groups g join siding._group_states s on s.group_id = g.id
        where g.id = any (example_ids)) as examples
from siding._visible_reasons;

select siding._describe('failure_reasons',
    'Blocked and retrying groups, counted by cause. Errors that differ only in ids, numbers or times are one row, and failure_variants has the values that many of them share.',
    'route', 'The route.',
    'reason', 'The error, with # for what varies. Pass it to release_by_reason or skip_by_reason.',
    'group_count', 'How many groups stopped for this reason. Held groups are not counted.',
    'message_count', 'How many messages are parked in those groups.',
    'oldest_at', 'When the oldest of those messages was parked.',
    'version', 'Pass it as seen to release_by_reason or skip_by_reason, which are then refused if these groups have changed.',
    'examples', 'The group_key and the error of the first and the last of those groups.');
