-- Maintenance windows follow the wall clock of their zone, through midnight and through clock changes.
begin;
select plan(19);

create function pg_temp.windows(from_time time, to_time time, zone text, days integer default 127) returns jsonb
language sql return jsonb_build_array(jsonb_build_object(
    'from_minute', extract(epoch from from_time)::integer / 60, 'to_minute', extract(epoch from to_time)::integer / 60,
    'days', days, 'timezone', zone));

-- How many minutes of the 24 hours from `start` are in a window.
create function pg_temp.minutes(windows jsonb, start timestamptz) returns integer
language sql return (select count(*) from generate_series(0, 1439) m
                     where siding._in_maintenance(windows, start + m * interval '1 minute'));

-- 2026-06-07 is a Sunday, which is bit 64.
select is(siding._in_maintenance(pg_temp.windows(from_time::time, to_time::time, zone, days), instant::timestamptz), inside, name)
from (values
    ('01:00', '03:30', 'UTC', 127, '2026-06-07 00:59:59Z', false, 'not before the start'),
    ('01:00', '03:30', 'UTC', 127, '2026-06-07 01:00:00Z', true, 'from the start'),
    ('01:00', '03:30', 'UTC', 127, '2026-06-07 03:29:59Z', true, 'to the last second'),
    ('01:00', '03:30', 'UTC', 127, '2026-06-07 03:30:00Z', false, 'not at the end'),
    ('01:00', '03:30', 'Europe/Berlin', 64, '2026-06-06 23:00Z', true, 'the day is that of the zone'),
    ('01:00', '03:30', 'Europe/Berlin', 64, '2026-06-07 23:00Z', false, 'and not that of UTC'),
    ('23:00', '01:00', 'UTC', 64, '2026-06-08 00:30Z', true, 'a window goes on past midnight'),
    ('23:00', '01:00', 'UTC', 64, '2026-06-07 00:30Z', false, 'and belongs to the day of its start'),
    ('01:00', '03:30', 'Europe/Berlin', 127, '2026-01-04 02:15Z', true, 'in winter it is an hour later in UTC'),
    ('01:00', '03:30', 'Europe/Berlin', 127, '2026-06-07 02:15Z', false, 'than in summer')
) t (from_time, to_time, zone, days, instant, inside, name);

select is(pg_temp.minutes(pg_temp.windows(from_time::time, to_time::time, zone, days), start::timestamptz), expected, name)
from (values
    ('00:00', '24:00', 'UTC', 64, '2026-06-07 00:00Z', 1440, 'a window can be a whole day'),
    ('00:00', '24:00', 'UTC', 64, '2026-06-08 00:00Z', 0, 'and no more'),
    ('01:00', '03:30', 'Europe/Berlin', 64, '2026-03-28 12:00Z', 90, 'it is an hour shorter when clocks go forward'),
    ('01:00', '03:30', 'Europe/Berlin', 64, '2026-10-24 12:00Z', 210, 'and an hour longer when they go back'),
    ('02:10', '02:40', 'Europe/Berlin', 64, '2026-03-28 12:00Z', 0, 'one within the skipped hour does not happen'),
    ('02:10', '02:40', 'Europe/Berlin', 64, '2026-10-24 12:00Z', 60, 'one within the repeated hour happens twice'),
    ('01:00', '03:00', 'Australia/Lord_Howe', 64, '2026-10-03 00:00Z', 90, 'a change may be half an hour')
) t (from_time, to_time, zone, days, start, expected, name);

select is(pg_temp.minutes(pg_temp.windows('01:00', '02:00', 'UTC') || pg_temp.windows('01:30', '03:00', 'UTC'), '2026-06-07 00:00Z'),
          120, 'windows may overlap');

set local timezone = 'Pacific/Auckland';
select is(pg_temp.minutes(pg_temp.windows('01:00', '03:30', 'Europe/Berlin', 64), '2026-03-28 12:00Z'),
          90, 'the connection''s own zone plays no part');
