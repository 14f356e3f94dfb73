create or replace function siding.skip_file(route text, name text, note text default null, seen text default null,
                                            force boolean default false) returns void
language plpgsql as $$
declare
    v_route      siding._routes := siding._find_route(route);
    v_newest     bigint;
    v_is_unclear boolean;
begin
    -- The next form of a log holds later records, so it is no repaired one.
    v_is_unclear := exists (select from siding._files f
                            where f.route_id = v_route.id and f.awaited_copy is not null and not f.is_stuck
                              and siding._readable(f.name) = skip_file.name and siding._has_late_namesake(f));
    with skipped as (
        update siding._files f set state = 'skipped', awaited_copy = null
        where f.route_id = v_route.id and f.state = 'set aside' and siding._readable(f.name) = skip_file.name
        returning f.take_number
    )
    select max(take_number) into v_newest from skipped having count(*) > 0;
    if not found then
        raise exception 'route "%" has set no file "%" aside', route, name
            using errcode = 'SD002', hint = 'The view siding.files has the names and their states.';
    end if;
    perform siding._refuse_as_stale('another file of that name has been set aside, or it has changed')
    where (siding._parts_of_version(seen, 1))[1]::bigint <> v_newest;
    if v_is_unclear and force is not true then
        raise exception 'a newer "%" waits behind other files, and would be sent after them even if it is the repaired one', name
            using errcode = 'SD020',
                  hint = 'If it is the repaired one, move it to the path that the reason gives. If it is the sender''s next file, '
                         'add --force, or force => true in SQL.';
    end if;
    insert into siding._history (action, route, note, detail) values ('skip_file', route, note, name);
end $$;
comment on function siding.skip_file is 'Gives up a file that was set aside, so that the route goes on with the files behind it.';
