-- Pulls and files. One process at a time has a route's feed, and commits messages together with its progress.

-- `cron` has a number for each field, with a bit for each value, and the time zone.
--
-- When the clocks go back, a time comes twice. A fixed time of day counts only the second time. One that is part of a
-- rhythm, with other times in its hour or the hours beside it, counts both times. A time that the clocks leave out counts
-- as if they had not moved yet, which may be on the next day; hence the margins of three hours.
create or replace function siding._cron_has_passed(cron jsonb, since timestamptz, until timestamptz) returns boolean
language sql stable
return exists (
    select
    from jsonb_to_record(cron) c (minutes bigint, hours bigint, days bigint, months bigint, weekdays bigint, either_day boolean, timezone text),
         generate_series(date_trunc('day', (greatest(since, until - interval '9 years') at time zone c.timezone) - interval '3 hours'),
                         (until at time zone c.timezone) + interval '3 hours', interval '1 day') day,
         lateral (select c.days >> extract(day from day)::integer & 1 = 1, c.weekdays >> extract(dow from day)::integer & 1 = 1) is_set (day, weekday),
         lateral (select hour from generate_series(0, 23) hour where c.hours >> hour & 1 = 1 offset 0) h,
         lateral (select minute from generate_series(0, 59) minute where c.minutes >> minute & 1 = 1 offset 0) m,
         lateral (select day.day + make_interval(hours => h.hour, mins => m.minute)) w (wall),
         lateral (select w.wall at time zone c.timezone) later (at),
         -- The same reading of a clock that still has the offset of the day before.
         lateral (select later.at - interval '24 hours' + (w.wall - ((later.at - interval '24 hours') at time zone c.timezone))) earlier (at),
         lateral (select c.minutes <> 1::bigint << m.minute or ((c.hours >> (h.hour + 1) % 24) | (c.hours >> (h.hour + 23) % 24)) & 1 = 1) r (is_rhythm)
    where c.months >> extract(month from day.day)::integer & 1 = 1
      and case when c.either_day then is_set.day or is_set.weekday else is_set.day and is_set.weekday end
      and (later.at > since and later.at <= until
           or r.is_rhythm and earlier.at > since and earlier.at <= until and earlier.at at time zone c.timezone = w.wall));

-- `schedule` has every_ms or cron, or neither for a pull that only a person starts. Null is now.
create or replace function siding._feed_is_due(feed siding._feeds, schedule jsonb, registered_at timestamptz) returns boolean
language sql volatile
return case
    when schedule is null then true
    when (feed).run is not null then coalesce((feed).retry_at <= clock_timestamp(), true)
    when (feed).restart_at <= clock_timestamp() then schedule <> '{}'
    -- The database's clock has been set back, and waiting for it to catch up could take any time.
    when (feed).started_at > clock_timestamp() + interval '1 minute' then schedule <> '{}'
    -- A pull that failed for good before its first page can send nothing twice, so it is tried again ahead of its schedule.
    when schedule <> '{}' and (feed).page = 0 and (feed).fault is not null
         and (feed).started_at + greatest(interval '1 minute', ((feed).started_at - (feed).fault_since) / 4) <= clock_timestamp() then true
    when schedule ? 'every_ms' then coalesce((feed).started_at + siding._ms((schedule ->> 'every_ms')::bigint) <= clock_timestamp(), true)
    else siding._cron_has_passed(schedule -> 'cron', coalesce((feed).started_at, registered_at), clock_timestamp())
end;

-- `status` is ours, busy or not due. A pull that has not ended goes on; otherwise one starts. The work between
-- this call and _feed_release is one poll of the source.
create or replace function siding._feed_acquire(
    p_route integer, p_token bigint, p_version bigint, p_lease_ms bigint, p_schedule jsonb,
    out status text, out reset_count integer, out ended_count bigint, out run bigint, out page bigint, out cursor text, out watermark text,
    out last_page text, out open_file bytea)
language plpgsql as $$
declare
    v_route siding._routes;
    v_feed  siding._feeds;
begin
    select * into strict v_route from siding._routes where id = p_route;
    -- Files that a person puts back after a rewind must be able to go before those that have come since.
    if v_route.halt_reason is not null then
        raise exception 'nothing is read: %', v_route.halt_reason using errcode = 'SD901';
    end if;
    if not exists (select from siding._feeds where route_id = p_route) then
        insert into siding._feeds (route_id, resets) values (p_route, v_route.resets) on conflict do nothing;
    end if;
    select * into v_feed from siding._feeds where route_id = p_route;
    reset_count := v_route.resets;
    ended_count := v_feed.ended_count;
    if not siding._feed_is_due(v_feed, p_schedule, v_route.registered_at) then
        status := 'not due';
        return;
    end if;
    select * into v_feed from siding._feeds f
    where f.route_id = p_route and (f.token = p_token or f.free_at < clock_timestamp()) and f.ended_count = v_feed.ended_count
    for no key update skip locked;
    if not found then
        status := 'busy';
        return;
    end if;

    if v_feed.resets < v_route.resets then
        v_feed.run := null;
        v_feed.watermark := null;
        v_feed.watermark_basis := null;
    end if;
    update siding._feeds f
    set token = p_token, version = p_version, free_at = clock_timestamp() + siding._ms(p_lease_ms), resets = v_route.resets,
        started_at = case when v_feed.run is null then clock_timestamp() else f.started_at end,
        run = coalesce(v_feed.run, p_version), page = case when v_feed.run is null then 0 else f.page end,
        cursor = case when v_feed.run is not null then f.cursor end, last_page = case when v_feed.run is not null then f.last_page end,
        watermark = v_feed.watermark, watermark_basis = v_feed.watermark_basis, retry_at = null, polled_at = clock_timestamp(),
        restart_at = null, restart_count = case when f.restart_at is null and v_feed.run is null then 0 else f.restart_count end
    where f.route_id = p_route
    returning 'ours', f.run, f.page, f.cursor, f.watermark, f.last_page into status, run, page, cursor, watermark, last_page;
    select name into open_file from siding._files where route_id = p_route and state = 'reading' order by id desc limit 1;
end $$;

create or replace function siding._feed_keep(p_route integer, p_token bigint, p_version bigint, p_lease_ms bigint) returns boolean
language plpgsql as $$
begin
    update siding._feeds f set free_at = clock_timestamp() + siding._ms(p_lease_ms)
    where route_id = p_route and token = p_token and version = p_version
      and resets = (select r.resets from siding._routes r where r.id = p_route);
    return found;
end $$;

-- `p_progress` may have page, cursor, last_page, watermark, recheck_below and ended; range, as _keep_range takes it; and
-- file, with id, record_count, records_digest, first_record_digest, overlapping_count, state, error, awaited_copy and is_missing.
create or replace function siding._feed(
    p_route integer, p_token bigint, p_version bigint, p_lease_ms bigint, p_progress jsonb, p_unwanted bigint,
    -- As _park takes them.
    p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[],
    p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[],
    p_lent boolean[], p_readings jsonb[])
returns boolean
language plpgsql as $$
declare
    v_route siding._routes;
    v_ended boolean := p_progress ? 'ended';
begin
    perform siding._commit_durably();
    if not siding._feed_keep(p_route, p_token, p_version, p_lease_ms) then
        return false;
    end if;
    -- Before any group is locked, as in a report.
    update siding._route_activity a
    set last_error = format('the file %s was refused: %s', siding._readable(f.name), p_progress #>> '{file,error}'),
        last_error_at = clock_timestamp()
    from siding._files f
    where p_progress #>> '{file,state}' = 'set aside' and f.id = (p_progress #>> '{file,id}')::bigint and a.route_id = p_route;
    select * into strict v_route from siding._routes where id = p_route;
    perform siding._park(v_route, null, null, array[1], null, p_group_keys, p_groups, p_streams, p_identities, p_topics, p_partitions,
                         p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings)
    where cardinality(p_groups) > 0;
    perform siding._count_drops(p_route, 'filter', p_unwanted);
    perform siding._keep_range(p_route, p_progress -> 'range');

    update siding._files f
    set record_count = n.record_count, dropped_count = f.dropped_count + p_unwanted, state = n.state, error = n.error,
        awaited_copy = case when n.state = 'reading' then f.awaited_copy else n.awaited_copy end, is_missing = n.is_missing is true,
        records_digest = coalesce(decode(n.records_digest, 'hex'), f.records_digest), overlapping_count = nullif(n.overlapping_count, 0),
        first_record_digest = coalesce(decode(n.first_record_digest, 'hex'), f.first_record_digest),
        ended_at = case when n.state <> 'reading' then clock_timestamp() end
    from jsonb_to_record(p_progress -> 'file')
         n (id bigint, record_count bigint, records_digest text, first_record_digest text, overlapping_count bigint, state text, error text,
            awaited_copy integer, is_missing boolean)
    where f.id = n.id and f.route_id = p_route;
    perform siding._note_correction(p_route, f.name, f.digest, f.corrects) from siding._files f
    where f.id = (p_progress #>> '{file,id}')::bigint and f.route_id = p_route and f.state = 'done' and f.corrects is not null;
    -- A poll may take in a page and then fail as the last one did. One that has gone on for a while has got past that.
    update siding._feeds set fault = null, fault_since = null
    where route_id = p_route and fault is not null and polled_at < clock_timestamp() - interval '5 seconds';
    update siding._feeds
    set version = version + 1, free_at = clock_timestamp() + siding._ms(p_lease_ms),
        page = coalesce((p_progress ->> 'page')::bigint, page), cursor = p_progress ->> 'cursor',
        last_page = p_progress ->> 'last_page', watermark = coalesce(p_progress ->> 'watermark', watermark),
        recheck_below = coalesce((p_progress ->> 'recheck_below')::bigint, recheck_below),
        run = case when not v_ended then run end, ended_count = ended_count + v_ended::integer,
        listed_at = case when v_ended then started_at else listed_at end
    where route_id = p_route;
    return true;
end $$;

-- A wait that ends in a failure was part of it, so the route does not look well in between.
create or replace function siding._feed_fault_began(p_route integer, p_at_latest timestamptz) returns timestamptz
language sql volatile
return least(p_at_latest, (select min(source_silent_since) from siding._processes
                           where route_id = p_route and expires_at > clock_timestamp()));

-- A poll may spend many minutes on trying one page again. `p_fault` is null once that has succeeded.
create or replace function siding._feed_note_fault(p_route integer, p_token bigint, p_fault text) returns void
language plpgsql as $$
begin
    update siding._feeds
    set fault = p_fault, has_refused = false,
        fault_since = case when p_fault is not null then coalesce(fault_since, siding._feed_fault_began(p_route, clock_timestamp())) end
    where route_id = p_route and token = p_token;
end $$;

-- A null `p_retry_ms` gives an unfinished pull up. A poll that was cut short has neither succeeded nor any `p_trouble`.
create or replace function siding._feed_release(
    p_route integer, p_token bigint, p_has_succeeded boolean, p_trouble text, p_retry_ms bigint)
returns void
language plpgsql as $$
begin
    update siding._feeds
    set token = null, free_at = '-infinity', retry_at = clock_timestamp() + siding._ms(p_retry_ms),
        run = case when p_retry_ms is not null then run end, has_refused = has_refused and p_trouble is null,
        fault = case when not p_has_succeeded then coalesce(p_trouble, fault) end,
        fault_since = case when p_trouble is not null then coalesce(fault_since, siding._feed_fault_began(
                                                               p_route, greatest(polled_at, clock_timestamp() - interval '5 seconds')))
                           when not p_has_succeeded then fault_since end
    where route_id = p_route and token = p_token;
    update siding._route_activity set last_error = p_trouble, last_error_at = clock_timestamp()
    where route_id = p_route and p_trouble is not null;
end $$;

-- Ends a poll that could read its source, and has failed at what that holds. A pull with a schedule starts anew after each of
-- `p_waits_ms`, which is an array, and after that at its next time. Returns the trouble, with that outlook.
create or replace function siding._feed_refuse(p_route integer, p_token bigint, p_trouble text, p_schedule jsonb, p_waits_ms jsonb)
returns text
language plpgsql as $$
declare
    v_feed       siding._feeds;
    v_restart_at timestamptz;
    v_next_at    timestamptz;
begin
    select * into v_feed from siding._feeds where route_id = p_route and token = p_token for no key update;
    if not found then
        return p_trouble;
    end if;
    if p_schedule <> '{}' then
        v_restart_at := clock_timestamp() + siding._ms((p_waits_ms ->> v_feed.restart_count)::bigint);
        v_next_at := least(v_restart_at, v_feed.started_at + siding._ms((p_schedule ->> 'every_ms')::bigint));
        p_trouble := p_trouble || '; the pull starts anew at '
                     || case when v_next_at is null then 'the next time of its cron'
                             else siding._word_time(greatest(v_next_at, clock_timestamp())) end;
    end if;
    perform siding._feed_release(p_route, p_token, false, p_trouble, null);
    update siding._feeds set has_refused = true, restart_at = v_restart_at, restart_count = restart_count + (v_restart_at is not null)::integer
    where route_id = p_route;
    -- A file that was set aside makes the route `failing` by itself, and has had its notice.
    update siding._feeds set fault = null, fault_since = null
    where route_id = p_route
      and exists (select from siding._files f join siding._routes r on r.id = f.route_id and r.resets = f.resets
                  where f.route_id = p_route and f.awaited_copy is not null and f.state = 'set aside');
    return p_trouble;
end $$;
