-- When a cron time counts as passed.
begin;
select no_plan();

create function pg_temp.passed(minutes bigint, hours bigint, days bigint, weekdays bigint, since timestamptz, until timestamptz)
returns boolean
language sql return siding._cron_has_passed(
    jsonb_build_object('minutes', minutes, 'hours', hours, 'days', coalesce(days, -1), 'months', -1, 'weekdays', coalesce(weekdays, -1),
                       'either_day', days + weekdays is not null, 'timezone', 'Europe/Berlin'), since, until);

select is(pg_temp.passed(1 << 30, 1 << 2, days, weekdays, since::timestamptz, until::timestamptz), expected, what)
from (values
    (null::bigint, null::bigint, '2026-01-10 02:29+01', '2026-01-10 02:30+01', true, 'at its minute, by the wall clock'),
    (null, null, '2026-01-10 02:30+01', '2026-01-11 02:29+01', false, 'and not again before the next day'),
    (null, null, '2026-03-29 01:00+01', '2026-03-29 04:00+02', true, 'a time that summer time leaves out still comes'),
    (null, null, '2026-10-25 02:30+01', '2026-10-25 23:00+01', false, 'one that winter time repeats comes once'),
    (null, null, '2026-10-25 00:00+02', '2026-10-25 02:29+01', false, 'namely the second time'),
    (null, 1 << 1, '2026-01-06 00:00+01', '2026-01-11 23:00+01', false, 'Monday is not between Tuesday and Sunday'),
    (1 << 8, 1 << 1, '2026-01-06 00:00+01', '2026-01-11 23:00+01', true, 'with a day of the month too, either will do')
) t (days, weekdays, since, until, expected, what);

-- How many pulls a day gets, if each starts in the quarter of an hour in which it is due.
create function pg_temp.pulls(minutes integer[], hours integer[], zone text, day date) returns bigint
language sql
return (select count(*)
        from generate_series(day::timestamp at time zone zone, (day + 1)::timestamp at time zone zone - interval '15 minutes',
                             interval '15 minutes') t
        where siding._cron_has_passed(
            jsonb_build_object('minutes', (select sum(1::bigint << m) from unnest(minutes) m),
                               'hours', coalesce((select sum(1 << h) from unnest(hours) h), -1),
                               'days', -1, 'months', -1, 'weekdays', -1, 'either_day', false, 'timezone', zone),
            t - interval '15 minutes', t));

select is(pg_temp.pulls(minutes::integer[], hours::integer[], zone, day::date), expected::bigint, what)
from (values
    ('{0,15,30,45}', null, 'Europe/Berlin', '2026-10-25', 100, 'every quarter of an hour goes on while the clocks go back'),
    ('{0,15,30,45}', null, 'Europe/Berlin', '2026-10-26', 96, 'and the day after is an ordinary one'),
    ('{0,15,30,45}', null, 'Europe/Berlin', '2026-03-29', 92, 'and while they go forward'),
    ('{0}', null, 'America/New_York', '2026-11-01', 25, 'so does every hour'),
    ('{0,15,30,45}', null, 'Australia/Lord_Howe', '2026-04-05', 98, 'also where they move by half an hour'),
    ('{0,15,30,45}', null, 'America/Santiago', '2026-04-04', 100, 'or at midnight'),
    ('{0}', '{1,2,3}', 'Europe/Berlin', '2026-10-25', 4, 'a run of hours is a rhythm'),
    ('{30}', '{2,14}', 'Europe/Berlin', '2026-10-25', 2, 'two fixed times are not'),
    ('{30}', '{23}', 'America/Nuuk', '2026-03-29', 2, 'a time that is left out just before midnight comes on the next day')
) t (minutes, hours, zone, day, expected, what);

select is(siding._feed_is_due(jsonb_populate_record(null::siding._feeds, jsonb_build_object('started_at', now() + interval '1 day')),
                              schedule::jsonb, now()), expected, what)
from (values ('{"every_ms": 1000}', true, 'a schedule does not wait for a clock that was set back'),
             ('{}', false, 'which starts no pull that has no schedule')) t (schedule, expected, what);

select is(siding._feed_is_due(jsonb_populate_record(null::siding._feeds, jsonb_build_object(
              'started_at', now() - ago::interval, 'fault', 'no table', 'fault_since', now() - failing::interval, 'page', page)),
                              '{"every_ms": 3600000}', now()), expected, what)
from (values ('2 min', '2 min', 0, true, 'a pull that has failed at once is tried again before its turn'),
             ('10 s', '10 s', 0, false, 'but not within a minute'),
             ('2 min', '1 h', 0, false, 'less often as its fault gets older'),
             ('2 min', '2 min', 3, false, 'and not if it would send pages again')) t (ago, failing, page, expected, what);
