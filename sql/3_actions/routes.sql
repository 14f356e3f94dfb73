create or replace function siding.pause(route text, note text default null, seen text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    perform siding._check_route(v_route.id, seen, '{}');
    update siding._routes r set paused_at = coalesce(r.paused_at, clock_timestamp()) where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('pause', route, note);
end $$;
comment on function siding.pause is 'Stops all of a route''s deliveries until resume. Requests under way finish.';

create or replace function siding.resume(route text, note text default null, seen text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    perform siding._check_route(v_route.id, seen, '{}');
    if v_route.paused_at is null and exists (select from siding._streams s
                                             where s.route_id = v_route.id and s.resets >= v_route.resets and s.halt_reason is not null) then
        raise exception 'route "%" is not paused, and resume cannot start a partition whose log was replaced', route
            using errcode = 'SD019', hint = 'Check the target, then call siding.reset to read that log from its start.';
    end if;
    update siding._routes r set paused_at = null, halt_reason = null,
        resumed_at = case when r.paused_at is null then r.resumed_at else clock_timestamp() end
    where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('resume', route, note);
end $$;
comment on function siding.resume is 'Starts the deliveries of a paused or halted route again.';

-- Says what a reset means for the route's kind of source.
create or replace function siding._word_reset(p_route siding._routes) returns text
language sql stable
return format(coalesce((p_route).traits.reset_note, 'Nothing is replayed, since this source keeps no message that has been taken.'),
              case when (p_route).consumer_group ~ '^[\w.-]+$' then (p_route).consumer_group
                   else format($$'%s'$$, replace((p_route).consumer_group, $$'$$, $$'\''$$)) end);

-- The streams' rows are the engine's, so this only counts the reset. It takes effect when each stream is next acquired.
create or replace function siding.reset(route text, note text default null, seen text default null) returns text
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 2);
begin
    perform siding._check_route(v_route.id, seen, '{}');
    update siding._routes r set resets = r.resets + 1 where r.id = v_route.id;
    insert into siding._unarranged (route_id, group_id)
    select s.route_id, s.group_id from siding._group_states s where s.route_id = v_route.id and s.by_policy;
    insert into siding._history (action, route, note) values ('reset', route, note);
    return siding._word_reset(v_route);
end $$;
comment on function siding.reset is
    'Forgets a route''s checkpoints and what order and dedupe remember. Parked messages stay. A pull starts over, files are new '
    'again, and a halted partition is read from its first record. Other partitions go on from the consumer group''s offsets, '
    'so nothing is replayed. Returns what follows for this route, and for a log the command that does replay.';

create or replace function siding.drop_route(route text, note text default null, seen text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 2);
    v_login regrole;
begin
    perform siding._check_route(v_route.id, seen, '{holds}');
    if siding._has_messages(v_route.id) then
        raise exception 'route "%" still has parked messages', route
            using errcode = 'SD013', hint = 'Drain or skip them first.';
    end if;
    if exists (select from siding._processes p where p.route_id = v_route.id and p.expires_at > clock_timestamp()) then
        raise exception 'route "%" is running', route
            using errcode = 'SD014', hint = 'Take it out of the configuration, and restart siding run.';
    end if;
    perform siding.drop_route(r.name, note) from siding._routes r
    where r.name = siding._dead_letter_name(route) and (not r.dropped or siding._has_messages(r.id));
    update siding._routes r set dropped = true, paused_at = null, halt_reason = null, resets = r.resets + 1 where r.id = v_route.id;
    delete from siding._holds h where h.route_id = v_route.id;
    delete from siding._minutes m where m.route_id = v_route.id;
    for v_login in delete from siding._grants g where g.route_id = v_route.id returning g.login loop
        perform siding._set_rights(v_login);
    end loop;
    insert into siding._history (action, route, note) values ('drop_route', route, note);
end $$;
comment on function siding.drop_route is
    'Removes a stopped route that has nothing parked, with its holds, grants and checkpoints. Its history stays.';
