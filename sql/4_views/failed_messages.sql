create or replace view siding.failed_messages with (security_barrier) as
select r.name as route, m.spelling as group_key, m.id as message_id, m.reason, m.error, m.group_error
from siding._failed_messages m
join siding._routes r on r.id = m.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]) and m.state in ('blocked', 'retrying')
  and not exists (select from siding._holds h where h.route_id = m.route_id and h.key_hash = m.key_hash);

select siding._describe('failed_messages',
    'The messages that skip_by_reason takes. A group usually has one, and (no key) can have many. Ask for one route and reason, since it reads every message of their groups.',
    'route', 'The route.',
    'group_key', 'The group, which is blocked or retrying.',
    'message_id', 'A message that has failed for its group''s reason, and has not been corrected since.',
    'reason', 'That reason, as in failure_reasons.',
    'error', 'The message''s own error.',
    'group_error', 'The group''s error. A variant concerns the message if both errors have its values.');
