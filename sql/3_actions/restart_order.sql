create or replace function siding.restart_order(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
    v_group siding._groups := siding._lock_group(v_route.id, siding._key_hash(group_key));
    v_kind  text := (v_route.ordering).kind;
begin
    perform siding._check_group(route, group_key, seen, '{messages}');
    if not exists (select from siding._staged m
                   where m.of_group = v_group.id
                     and (m.stage = 'aside' and (v_kind <> 'latest' or m.conflict is not null) or v_kind in ('assemble', 'linked'))) then
        raise exception 'group "%" of route "%" has no message that its order could start again with', group_key, route
            using errcode = 'SD017', hint = 'The column last_error of siding.parked_messages says why each one is kept.';
    end if;
    update siding._group_states s set is_restarting = true where s.group_id = v_group.id;
    insert into siding._unarranged (route_id, group_id) values (v_route.id, v_group.id);
    insert into siding._history (action, route, group_key, note) values ('restart_order', route, v_group.spelling, note);
end $$;
comment on function siding.restart_order is
    'Accepts that a group''s sender has started again. What order and dedupe have kept for a person is taken as new, and the '
    'group goes on from there. Skip first whatever of it must not be sent.';
