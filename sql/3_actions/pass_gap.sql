create or replace function siding.pass_gap(route text, group_key text, note text default null) returns void
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_group    siding._groups := siding._lock_group(v_route.id, siding._key_hash(group_key));
    v_expected numeric;
    v_next     numeric;
begin
    select coalesce(greatest(k.mark, s.gap_passed_to) + (v_route.ordering).step, (v_route.ordering).start) into v_expected
    from siding._group_states s
    left join siding._marks k on k.route_id = v_route.id and k.key_hash = v_group.key_hash and k.resets = v_route.resets
                             and k.kind = 'sequence'
    where s.group_id = v_group.id and (v_route.ordering).kind = 'sequence';
    select min(m.rank) into v_next from siding._staged m
    where m.of_group = v_group.id and m.stage = 'waiting' and m.rank >= v_expected;
    if (v_next > v_expected) is not true then
        raise exception 'group "%" of route "%" is not waiting for a number', group_key, route
            using errcode = 'SD017', hint = 'The column waiting_for of siding.parked_groups shows those that are.';
    end if;
    update siding._group_states s set gap_passed_to = v_next, waiting_for = null where s.group_id = v_group.id;
    insert into siding._unarranged (route_id, group_id) values (v_route.id, v_group.id);
    insert into siding._history (action, route, group_key, note, detail)
    values ('pass_gap', route, v_group.spelling, note, siding._numbers(v_expected, v_next - (v_route.ordering).step));
end $$;
comment on function siding.pass_gap is
    'Gives up on the numbers that a group is waiting for, so that it goes on with the next one that it has. '
    'If they come after all, they are kept and not sent.';
