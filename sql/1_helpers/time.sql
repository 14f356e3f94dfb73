create or replace function siding._ms(milliseconds bigint) returns interval
language sql immutable
return milliseconds * interval '1 millisecond';

create or replace function siding._in_ms(span interval) returns bigint
language sql immutable
return ceil(extract(epoch from span) * 1000)::bigint;

-- Windows follow the wall clock of their zone, so a clock change makes one an hour longer or shorter.
-- `days` has a bit for each day on which the window starts, Monday lowest.
create or replace function siding._in_maintenance(windows jsonb, instant timestamptz) returns boolean
language sql stable strict
return exists (
    select
    from jsonb_to_recordset(windows) w (from_minute integer, to_minute integer, days integer, timezone text),
         lateral (select (instant at time zone w.timezone) - w.from_minute * interval '1 minute') since (start)
    where w.days & (1 << (extract(isodow from since.start)::integer - 1)) <> 0
      and since.start - date_trunc('day', since.start)
          < ((w.to_minute - w.from_minute + 1439) % 1440 + 1) * interval '1 minute'
);

-- Why the route must not send now: 'paused', 'maintenance' or null.
create or replace function siding._pause_reason(route siding._routes) returns text
language sql volatile
return case
    when (route).paused_at is not null then 'paused'
    when siding._in_maintenance((route).maintenance, clock_timestamp()) then 'maintenance'
end;
