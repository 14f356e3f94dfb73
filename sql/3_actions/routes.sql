create or replace function siding.pause(route text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._routes r set paused_at = coalesce(r.paused_at, clock_timestamp()) where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('pause', route, note);
end $$;
comment on function siding.pause is 'Stops all of a route''s deliveries until resume. Requests under way finish.';

create or replace function siding.resume(route text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._routes r set paused_at = null where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('resume', route, note);
end $$;
comment on function siding.resume is 'Starts the deliveries of a paused route again.';

-- The streams' rows are the engine's, so this only counts. Each stream forgets when it is next acquired.
create or replace function siding.reset(route text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._routes r set resets = r.resets + 1 where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('reset', route, note);
end $$;
comment on function siding.reset is
    'Forgets a route''s checkpoints, and lets a halted partition start again from its first record. Parked messages stay.';
