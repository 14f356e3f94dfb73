create or replace view siding.files with (security_barrier) as
select r.name as route,
       siding._readable(f.name) as name,
       encode(f.digest, 'hex') as digest,
       f.size,
       f.state,
       greatest(f.record_count - f.passed_count, 0) as record_count,
       f.dropped_count,
       f.repeat_count,
       -- What ends the wait is left out once the route no longer waits for this file.
       case when f.awaited_copy is null then split_part(f.error, '; no later file is read', 1) else f.error end
       || coalesce('; ' || case when f.awaited_copy is not null or not f.is_archived then f.whereabouts end, '') as error,
       f.started_at,
       f.ended_at,
       f.take_number::text as version
from siding._files f
join siding._routes r on r.id = f.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

select siding._describe('files',
    'Each file that a route has taken in. One that grows keeps its row.',
    'route', 'The route.',
    'name', 'The file''s name.',
    'digest', 'The SHA-256 of its content.',
    'size', 'Its size in bytes.',
    'state', 'reading, done (all its messages are in the error table, or were delivered), set aside, corrected (a correction, which has its own row, was taken in its place), or skipped (given up with skip_file).',
    'record_count', 'How many of its records have been taken in so far.',
    'dropped_count', 'How many of those the route''s filter dropped.',
    'repeat_count', 'How often the same file was found again, and not sent.',
    'error', 'Why it was set aside.',
    'started_at', 'When it was first found.',
    'ended_at', 'When it was done, or set aside.',
    'version', 'Pass it to skip_file as seen, to give up no later file of the same name.');
