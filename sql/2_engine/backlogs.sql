-- Shares the drain fairly on a route that sends everything through the table. There the drain would otherwise take groups in the order
-- in which they were parked, and one message could wait for a whole batch, or for another partition's backlog.
--
-- Each group belongs to a backlog: that of its partition, queue or file, or one for each large batch. Backlogs are odd numbers, except
-- for 0, which has an inbox's batches until they are split. Two that get the same number merely count as one.

create or replace function siding._backlog_of_stream(topic bytea, partition integer) returns bigint
language sql immutable
return hashtextextended(encode(topic, 'hex'), partition) | 1;

-- For each stream of one call of _park, the backlog of the large batch that it brings, or null. Only a batch can bring more
-- messages than a step has room for. A file is one backlog, however many calls it takes.
create or replace function siding._backlogs_of_batches(p_route siding._routes, p_streams integer[]) returns bigint[]
language plpgsql as $$
declare
    v_large    constant integer := 2000;
    v_backlogs bigint[];
    v_stream   integer;
begin
    if cardinality(p_streams) > v_large and not (p_route).traits.reads_files then
        for v_stream in select stream from unnest(p_streams) u (stream) group by stream having count(*) > v_large loop
            v_backlogs[v_stream] := hashtextextended(clock_timestamp()::text, v_stream) | 1;
        end loop;
    end if;
    return v_backlogs;
end $$;

-- Up to 64 of the backlogs that have a group due, going round from the one after `p_after`.
create or replace function siding._backlogs_due(p_route integer, p_after bigint, p_now timestamptz) returns bigint[]
language plpgsql set enable_sort = off as $$
declare
    v_backlogs    bigint[] := array[]::bigint[];
    v_backlog     bigint := p_after;
    v_due_at      timestamptz;
    v_has_wrapped boolean := false;
begin
    for probe in 1 .. 256 loop
        select backlog, due_at into v_backlog, v_due_at from siding._group_states
        where route_id + 0 = p_route and backlog > v_backlog and due_at is not null
        order by backlog, due_at limit 1;
        if not found and not v_has_wrapped then
            v_has_wrapped := true;
            v_backlog := -9223372036854775808;
            continue;
        end if;
        exit when not found or v_has_wrapped and v_backlog > p_after;
        if v_due_at <= p_now then
            v_backlogs := v_backlogs || v_backlog;
            exit when cardinality(v_backlogs) = 64;
        end if;
    end loop;
    return v_backlogs;
end $$;

-- Takes groups so that the backlogs get equal shares of the drain's claims. The drain has `p_kept` and wants `p_wanted` more. A
-- backlog that has none at all gets one beyond that, for which the drain then makes another group yield. With a single backlog it
-- takes nothing, and leaves the choice to _take_due.
create or replace function siding._take_fair_shares(
    p_route integer, p_token bigint, p_wanted integer, p_kept integer, p_passed bigint[], inout last_backlog bigint, out taken bigint[])
language plpgsql set enable_sort = off as $$
declare
    v_now      timestamptz := clock_timestamp();
    v_backlogs bigint[] := siding._backlogs_due(p_route, last_backlog, v_now);
    v_share    integer := greatest((p_wanted + p_kept) / nullif(cardinality(v_backlogs), 0), 1);
    v_backlog  bigint;
    v_first    bigint[];
    v_free     bigint[];
    v_room     integer;
begin
    taken := array[]::bigint[];
    if cardinality(v_backlogs) < 2 then
        return;
    end if;
    foreach v_backlog in array v_backlogs loop
        -- A group stays due while it is claimed, so a backlog's claims are among its first groups.
        v_first := array(select group_id from siding._group_states
                         where route_id + 0 = p_route and backlog = v_backlog and due_at <= v_now
                         order by due_at, group_id limit v_share);
        v_free := array(select f.id from unnest(v_first) f (id)
                        where f.id not in (select unnest(p_passed))
                          and (select claim from siding._groups where id = f.id) is distinct from p_token);
        v_room := p_wanted - cardinality(taken);
        if v_room <= 0 and v_free = v_first then
            exit when -v_room >= (p_kept + 2) / 4;
            v_room := 1;
        end if;
        taken := taken || array(select f.id from unnest(v_free) f (id) where siding._try_group(f.id) limit greatest(v_room, 0));
        if v_room > 0 then
            last_backlog := v_backlog;
        end if;
    end loop;
end $$;
