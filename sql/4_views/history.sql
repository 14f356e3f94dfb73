-- Newest first, which is the order that people ask for.
create or replace view siding._visible_history with (security_barrier) as
select id, occurred_at, actor, action, route, group_key, message_id, note, detail, payload_before, payload_after, origin, key, headers,
       lower(left(group_key, 200)) as search_key
from siding._history where route = any ((select siding._visible_routes())::text[]) order by id desc;

create or replace view siding.history as
select h.id,
       h.occurred_at,
       h.actor,
       h.action,
       h.route,
       h.group_key,
       h.message_id,
       h.note,
       h.detail,
       siding._payload(h.payload_before, h.headers, setting, pages) as payload_before,
       siding._payload(h.payload_after, h.headers, setting, pages) as payload_after,
       h.payload_before as payload_before_bytes,
       h.payload_after as payload_after_bytes,
       h.origin,
       case when h.headers is not null then siding._headers_json(h.headers, 'h') end as headers,
       h.search_key
from siding._visible_history h,
     lateral (select (select siding._setting_for(r.encoding, r.splits, h.group_key) from siding._routes r where r.name = h.route),
                     (select pages from siding._all_code_pages)) s (setting, pages);

select siding._describe('history',
    'What happened to parked groups, and who did it. It cannot be edited.',
    'id', 'Grows with time.',
    'occurred_at', 'When it happened.',
    'actor', 'The database login that did it, or siding for the engine.',
    'action', 'By the engine: park, block, resolve, expire, deliver, drop, pass_gap, correct_file, lose_file, cut_line, and the incidents database_rewound, records_removed, broker_reordered and reading_fails. By a person: release, hold, note, fix, skip, skip_file, pass_gap, restart_order, regroup, enqueue, import, erase, pause, resume, reset, drop_route, grant, revoke.',
    'route', 'The route.',
    'group_key', 'The group. Empty for an action on the whole route, and once the group is erased.',
    'message_id', 'The message, if the action concerned one.',
    'note', 'The person''s note; for park and block, the error.',
    'detail', 'What else there is to say, such as a skipped message''s error or what erase removed.',
    'payload_before', 'The body before a fix, or the body that was skipped, as text. Emptied after retention.payloads.',
    'payload_after', 'The body after a fix, as text.',
    'payload_before_bytes', 'The exact bytes of payload_before.',
    'payload_after_bytes', 'The exact bytes of payload_after.',
    'origin', 'Where the message came from.',
    'headers', 'The message''s headers.',
    'search_key', 'The first 200 characters of group_key, in lower case. A search by it is quick.');
