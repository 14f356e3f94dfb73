-- Makes one notice when a trouble of troubles.sql has lasted, and one when there is evidence that it is over.

-- A trouble with the target can vanish without a delivery, as when its only group is blocked. Its end is then still to be told,
-- but that must not hide the next one.
create or replace function siding._has_faded(told siding._told_troubles) returns boolean
language sql volatile
return coalesce((told).subject = 'target' and (told).quiet_at < clock_timestamp() - interval '1 minute', false);

create or replace function siding._notice_new_troubles(p_route siding._routes, p_channels text[], p_is_running boolean) returns void
language plpgsql as $$
declare
    v_trouble record;
begin
    for v_trouble in
        select distinct on (t.subject) t.* from siding._troubles t
        where t.route_id = p_route.id and t.tells_at <= clock_timestamp()
          and not exists (select from siding._told_troubles told
                          where told.route_id = p_route.id and told.subject = t.subject and not siding._has_faded(told))
          -- A pause or a maintenance window is when people take a target or a broker away on purpose.
          and (t.subject = 'process' or p_is_running and siding._pause_reason(p_route) is null)
        order by t.subject, t.state <> 'outage', t.since
    loop
        insert into siding._told_troubles values (p_route.id, v_trouble.subject, v_trouble.state, v_trouble.since)
        on conflict (route_id, subject) do update set state = excluded.state, since = excluded.since, quiet_at = null;
        -- _notice_files tells of each file.
        perform siding._add_notice(p_route.id, p_channels, case v_trouble.subject when 'intake' then 'intake_failing' else v_trouble.state end,
                                   v_trouble.since, p_description => v_trouble.cause)
        where v_trouble.subject <> 'files';
    end loop;
end $$;

-- A restart ends nothing: the target must accept a message, and the source must stay readable for a few seconds.
create or replace function siding._notice_ended_troubles(p_route integer, p_channels text[]) returns void
language plpgsql as $$
declare
    v_told siding._told_troubles;
begin
    update siding._told_troubles told set quiet_at = case when quiet_at is null then clock_timestamp() end
    where told.route_id = p_route and not siding._has_faded(told)
      and (told.quiet_at is not null) = exists (select from siding._troubles t where t.route_id = p_route and t.subject = told.subject);
    for v_told in
        delete from siding._told_troubles told
        where told.route_id = p_route and told.quiet_at is not null
          and case told.subject
              when 'target' then told.since < (select last_delivered_at from siding._route_activity where route_id = p_route)
              when 'source' then told.quiet_at < clock_timestamp() - interval '3 seconds'
              when 'intake' then told.quiet_at < clock_timestamp() - interval '3 seconds'
                                 and not exists (select from siding._feeds where route_id = p_route and restart_count > 0 and run is not null)
              else true end
        returning *
    loop
        perform siding._add_notice(
            p_route, p_channels, v_told.state || '_ended', v_told.since,
            p_description => case v_told.subject when 'process' then 'A process runs the route again.'
                                                 when 'target' then 'The target accepts messages again.'
                                                 when 'source' then 'The source can be read again.'
                                                 when 'intake' then 'What the source holds is taken in again.'
                                                 else 'What was set aside has been replaced, or is a day old. A file that is still set aside has not been sent.' end);
    end loop;
end $$;

create or replace function siding._notice_troubles(p_route integer, p_channels text[]) returns void
language plpgsql as $$
declare
    v_is_running boolean := exists (select from siding._live_processes where route_id = p_route and state <> 'stopped');
begin
    perform siding._notice_ended_troubles(p_route, p_channels) where v_is_running;
    perform siding._notice_new_troubles(r, p_channels, v_is_running) from siding._routes r where r.id = p_route;
end $$;

-- Tells of the files that were set aside after `p_after`. Returns the time up to which it has looked. Files end one after
-- another, under the feed's lease, so none can turn up later with an earlier time.
create or replace function siding._notice_files(p_route integer, p_channels text[], p_after timestamptz) returns timestamptz
language plpgsql as $$
declare
    v_first timestamptz;
    v_last  timestamptz;
begin
    select min(ended_at) filter (where state = 'set aside'), max(ended_at) into v_first, v_last
    from siding._files where route_id = p_route and ended_at > p_after;
    perform siding._add_notice(p_route, p_channels, 'file_set_aside', v_first) where v_first is not null;
    return greatest(p_after, v_last);
end $$;
