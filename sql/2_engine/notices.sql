-- Makes notices from what has happened, and hands them out to be sent. notices_wording.sql has their text.

-- If a notice of the same kind has not been tried yet, the new one is merged into it. A channel that is away for a week thus gets a
-- few digests, and not thousands.
create or replace function siding._add_notice(
    p_route integer, p_channels text[], p_kind text, p_since timestamptz, p_groups bigint[] default '{}',
    p_description text default null)
returns void
language plpgsql as $$
declare
    v_channel text;
begin
    foreach v_channel in array p_channels loop
        -- The merged notice moves to the end, which keeps an outage and its end in their true order.
        with earlier as (
            delete from siding._notices
            where id in (select id from siding._notices
                         where route_id = p_route and channel = v_channel and kind = p_kind and tries = 0
                         for update skip locked)
            returning *
        ), added as (
            select array(select unnest(p_groups) except select unnest(group_ids) from earlier order by 1) as groups
        )
        insert into siding._notices (route_id, channel, kind, since, group_count, group_ids, description)
        select p_route, v_channel, p_kind, least(p_since, e.since), e.count + cardinality(groups), (e.ids || groups)[:10000], p_description
        from added, (select min(since) as since, coalesce(sum(group_count), 0) as count, max(group_ids) as ids from earlier) e;
    end loop;
end $$;

create or replace function siding._notice_groups(p_route integer, p_channels text[], p_at_once boolean) returns void
language plpgsql as $$
declare
    v_alerts record;
begin
    -- Alerts that come together make one notice: it waits for a lull, but not for long. A group that a person has
    -- locked cannot join it, and must not make every other alert look overdue.
    if not (p_at_once
            or not exists (select from siding._group_states
                           where route_id = p_route and alert is not null and alert_at >= now() - interval '3 seconds')
            or exists (select from siding._group_states
                       where route_id = p_route and alert is not null and alert_at < now() - interval '8 seconds'
                       for update skip locked)) then
        return;
    end if;
    for v_alerts in
        with taken as materialized (
            select group_id, alert, alert_at from siding._group_states
            where route_id = p_route and alert is not null for update skip locked
        ), cleared as (
            update siding._group_states set alert = null where group_id = any (array(select group_id from taken))
        )
        select alert, min(alert_at) as since, array_agg(group_id order by group_id) as groups from taken group by alert
    loop
        perform siding._add_notice(p_route, p_channels, v_alerts.alert, v_alerts.since, v_alerts.groups);
    end loop;
end $$;

-- Each incident gets a notice of its own, since each has its own span of time.
create or replace function siding._notice_incidents(p_route integer, p_channels text[]) returns void
language plpgsql as $$
begin
    with told as (
        update siding._incidents set is_told = true where route_id = p_route and not is_told returning *
    )
    insert into siding._notices (route_id, channel, kind, since, group_count, group_ids, description)
    select p_route, channel, kind, noticed_at, 0, '{}', description from told, unnest(p_channels) channel order by noticed_at;
end $$;

create or replace function siding._find_stale(p_route integer, p_stale_ms bigint) returns void
language plpgsql as $$
begin
    update siding._group_states
    set stale_noticed = true, alert = 'stale', alert_at = now()
    where group_id = any (array(
        select s.group_id from siding._group_states s join siding._group_totals t using (group_id)
        where s.route_id = p_route and not s.stale_noticed and s.alert is null
          and t.message_count > 0 and t.head_at < now() - siding._ms(p_stale_ms)
        for update of s skip locked));
end $$;

create or replace function siding._notice_route(p_noticed siding._noticed, p_channels text[], p_overdue_ms bigint)
returns siding._noticed
language plpgsql as $$
declare
    v_route  integer := p_noticed.route_id;
    v_full   timestamptz;
    v_slow   timestamptz;
    v_run    timestamptz;
begin
    select min(state_since) filter (where state = 'full'), min(state_since) filter (where state = 'throttled')
    into v_full, v_slow from siding._live_processes where route_id = v_route;

    if v_full is not null and p_noticed.full_at < now() - interval '1 hour' then
        perform siding._add_notice(v_route, p_channels, 'full', v_full);
        p_noticed.full_at := now();
    end if;

    -- A short burst that meets the target's limit is worth no notice.
    if v_slow < now() - interval '1 minute' and p_noticed.throttled_at < now() - interval '1 hour' then
        perform siding._add_notice(v_route, p_channels, 'throttled', v_slow);
        p_noticed.throttled_at := now();
    end if;

    select coalesce((select max(started_at) from siding._drain_runs where route_id = v_route and not one_group), registered_at)
    into v_run from siding._routes where id = v_route and scheduled_drain;
    if v_run < now() - siding._ms(p_overdue_ms)
       and (p_noticed.overdue_at < v_run or p_noticed.overdue_at < now() - interval '1 day') then
        perform siding._add_notice(v_route, p_channels, 'drain_overdue', v_run);
        p_noticed.overdue_at := now();
    end if;
    return p_noticed;
end $$;

-- Every process calls it about once a second, and whichever gets the lock does the work.
create or replace function siding._make_notices(
    p_route integer, p_channels text[], p_stale_ms bigint, p_overdue_ms bigint, p_at_once boolean)
returns void
language plpgsql as $$
declare
    v_before siding._noticed;
    v_after  siding._noticed;
begin
    if not exists (select from siding._noticed where route_id = p_route) then
        insert into siding._noticed (route_id) values (p_route) on conflict do nothing;
    end if;
    select * into v_before from siding._noticed where route_id = p_route for no key update skip locked;
    if not found then
        return;
    end if;

    perform siding._notice_incidents(p_route, p_channels);
    v_after := siding._notice_route(v_before, p_channels, p_overdue_ms);
    v_after.set_aside_at := siding._notice_files(p_route, p_channels, v_before.set_aside_at);
    perform siding._notice_troubles(p_route, p_channels);
    if v_after.stale_at < now() - siding._ms(least(p_stale_ms / 4, 60000)) then
        perform siding._find_stale(p_route, p_stale_ms);
        v_after.stale_at := now();
    end if;
    perform siding._notice_groups(p_route, p_channels, p_at_once);

    if v_after is distinct from v_before then
        update siding._noticed
        set set_aside_at = v_after.set_aside_at, full_at = v_after.full_at, overdue_at = v_after.overdue_at,
            stale_at = v_after.stale_at, throttled_at = v_after.throttled_at
        where route_id = p_route;
    end if;
end $$;

-- The channel's oldest notice, if it is due. It is the caller's for `p_claim_ms`.
create or replace function siding._claim_notice(p_route integer, p_channel text, p_claim_ms bigint)
returns table (id bigint, identity uuid, kind text, subject text, body text)
language plpgsql as $$
declare
    v_notice siding._notices;
begin
    update siding._notices n set tries = n.tries + 1, due_at = clock_timestamp() + siding._ms(p_claim_ms)
    where n.id = (select min(o.id) from siding._notices o where o.route_id = p_route and o.channel = p_channel)
      and n.due_at <= clock_timestamp()
    returning n.* into v_notice;
    if found then
        return query
        select v_notice.id, v_notice.identity, v_notice.kind, w.subject, w.body from siding._word_notice(v_notice) w;
    end if;
end $$;

-- One that was not accepted is tried again after 1, 2, 4 and up to 60 seconds, for as long as it takes.
create or replace function siding._settle_notice(p_notice bigint, p_accepted boolean) returns void
language plpgsql as $$
begin
    if p_accepted then
        delete from siding._notices where id = p_notice;
    else
        update siding._notices set due_at = clock_timestamp() + least(1 << least(tries - 1, 6), 60) * interval '1 second'
        where id = p_notice;
    end if;
end $$;
