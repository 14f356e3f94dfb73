-- _report calls these to keep the recent past. It has locked the route's activity row.

create or replace function siding._note_minute(p_route integer, p_delivered bigint, p_failed bigint) returns void
language plpgsql as $$
declare
    v_minute timestamptz := to_timestamp(floor(extract(epoch from clock_timestamp()) / 60) * 60);
    v_lag    bigint := (select lag from siding._lags where route_id = p_route);
begin
    if not exists (select from siding._minutes where route_id = p_route and minute = v_minute) then
        insert into siding._minutes select p_route, v_minute, p_delivered, p_failed, v_lag, message_count
        from siding._parked_totals(p_route);
        delete from siding._minutes where route_id = p_route and minute < v_minute - interval '24 hours';
    else
        update siding._minutes
        set delivered = delivered + p_delivered, failed = failed + p_failed, lag = greatest(lag, v_lag)
        where route_id = p_route and minute = v_minute
          and (p_delivered + p_failed > 0 or greatest(lag, v_lag) is distinct from lag);
    end if;
    perform siding._note_peak(p_route, v_minute);
end $$;

-- Counting the parked messages reads every group, so the next count waits a hundred times as long as this one took.
create or replace function siding._note_peak(p_route integer, p_minute timestamptz) returns void
language plpgsql as $$
declare
    v_started timestamptz := clock_timestamp();
    v_parked  bigint;
begin
    if exists (select from siding._minutes where route_id = p_route and minute = p_minute and count_at > v_started) then
        return;
    end if;
    v_parked := (select message_count from siding._parked_totals(p_route));
    update siding._minutes
    set parked_peak = greatest(parked_peak, v_parked), count_at = v_started + 100 * (clock_timestamp() - v_started)
    where route_id = p_route and minute = p_minute;
end $$;

-- The traffic of a span in which a group was erased names no groups, since the erased one may be among them.
create or replace function siding._note_traffic(p_route integer, p_token bigint, p_traffic jsonb) returns void
language plpgsql as $$
declare
    v_now        timestamptz := clock_timestamp();
    v_span_ms    bigint := (p_traffic ->> 'span_ms')::bigint;
    v_no_erasure boolean := (select coalesce(erased_at < now() - siding._ms(v_span_ms) - interval '1 second', true)
                             from siding._routes where id = p_route for share skip locked);
begin
    delete from siding._traffic
    where ctid = any (array(select ctid from siding._traffic where route_id = p_route and token = p_token for update skip locked));
    insert into siding._traffic
    select p_route, p_token, c.kind, decode(c.hex, 'hex'), c.partition, c.count * 1000.0 / v_span_ms, v_now
    from jsonb_to_recordset(p_traffic -> 'counts') c (kind text, hex text, partition integer, count bigint)
    where c.count > 0 and (c.kind <> 'group' or v_no_erasure);
end $$;

-- No process reads an inbox, and any of them may move its messages, in any of several calls. So they are counted here, and
-- the next report takes the counts. Each group has its count and its key's size, in four bytes each, and then the key.
create or replace function siding._count_arrivals(p_route siding._routes, p_moved siding._inbox[]) returns void
language plpgsql as $$
begin
    insert into siding._arrivals (route_id, tally)
    select p_route.id, string_agg(int4send(count::integer) || int4send(octet_length(key)) || key, '')
    from (select substr(m.group_key, 1, 1025) as key, count(*) -- This is one byte more than the longest key that the hot spots track.
          from unnest(p_moved) m
          where m.moved_from is null and not siding._is_unsplit(p_route.splits, m.group_key)
          group by 1) groups
    having count(*) > 0;
end $$;
