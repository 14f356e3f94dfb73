-- The clock of `order`'s timeouts and windows, which stands still while the source is not being read.
--
-- A wait is over once the source has been read for its whole length, the last five minutes of it without a break. Those
-- minutes give producers time to come back after the broker has. So a short wait starts again after each break, and a long one
-- still ends on a route that is restarted every day.

create or replace function siding._unbroken_part(wait_ms bigint) returns interval
language sql immutable
return least(siding._ms(wait_ms), interval '5 minutes');

-- Adds the present span to the route's record, ten seconds at a time. The record keeps the latest 400 spans. What it lacks
-- counts as a break, which only makes a wait longer.
create or replace function siding._keep_read_time(p_route integer, p_read siding._read_span) returns void
language plpgsql as $$
declare
    v_stride constant interval := interval '10 seconds';
begin
    if p_read.through - p_read.since >= v_stride
       and not exists (select from siding._read_times where route_id = p_route and upper(spans) > p_read.through - v_stride) then
        insert into siding._read_times as t values (p_route, tstzmultirange(tstzrange(p_read.since, p_read.through)))
        on conflict (route_id) do update
        set spans = (select range_agg(span) from (select span from unnest(t.spans + excluded.spans) span
                                                  order by span desc limit 400) latest);
    end if;
end $$;

create or replace function siding._spans_between(p_route integer, p_from timestamptz, p_to timestamptz) returns setof tstzrange
language plpgsql stable as $$
begin
    return query
    select unnest(spans * tstzmultirange(tstzrange(p_from, p_to))) from siding._read_times where route_id = p_route;
end $$;

-- The latest time at which a wait of this length can have begun, to be over now. It is null if none is.
create or replace function siding._overdue_from(p_route integer, p_read siding._read_span, p_wait_ms bigint) returns timestamptz
language plpgsql stable as $$
declare
    v_lacking interval := siding._ms(p_wait_ms) - (p_read.through - p_read.since);
    v_span    tstzrange;
begin
    if v_lacking <= interval '0' then
        return p_read.through - siding._ms(p_wait_ms);
    elsif p_read.through - p_read.since >= siding._unbroken_part(p_wait_ms) then
        for v_span in select * from siding._spans_between(p_route, null, p_read.since) order by 1 desc loop
            if upper(v_span) - lower(v_span) >= v_lacking then
                return upper(v_span) - v_lacking;
            end if;
            v_lacking := v_lacking - (upper(v_span) - lower(v_span));
        end loop;
    end if;
    return null;
end $$;

-- When a wait that began at `p_from` is over, if the source is read without a break from `p_read_since`.
create or replace function siding._wait_ends_at(p_route integer, p_read_since timestamptz, p_from timestamptz, p_wait_ms bigint)
returns timestamptz
language plpgsql stable as $$
begin
    if p_from < p_read_since and siding._ms(p_wait_ms) > siding._unbroken_part(p_wait_ms) then
        return p_read_since + greatest(
            siding._unbroken_part(p_wait_ms),
            siding._ms(p_wait_ms) - (select coalesce(sum(upper(span) - lower(span)), '0')
                                     from siding._spans_between(p_route, p_from, p_read_since) span));
    end if;
    return greatest(p_from, p_read_since) + siding._ms(p_wait_ms);
end $$;
