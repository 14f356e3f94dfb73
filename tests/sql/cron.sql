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

select * from finish();
rollback;
