create or replace function siding.skip_file(route text, name text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._files f set state = 'skipped', awaited_copy = null
    where f.route_id = v_route.id and f.state = 'set aside' and siding._readable(f.name) = skip_file.name;
    if not found then
        raise exception 'route "%" has set no file "%" aside', route, name
            using errcode = 'SD002', hint = 'The view siding.files has the names and their states.';
    end if;
    insert into siding._history (action, route, note, detail) values ('skip_file', route, note, name);
end $$;
comment on function siding.skip_file is 'Gives up a file that was set aside, so that the route goes on with the files behind it.';
