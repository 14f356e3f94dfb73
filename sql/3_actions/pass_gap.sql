-- Lists what each group of a sequence lacks: the numbers before the next one that it has.
create or replace view siding._gaps as
select g.id as group_id, n.rank as next_number, siding._numbers(e.expected, n.rank - (r.ordering).step) as numbers
from siding._groups g
join siding._group_states s on s.group_id = g.id
join siding._routes r on r.id = g.route_id and (r.ordering).kind = 'sequence'
left join siding._marks k on k.route_id = r.id and k.key_hash = g.key_hash and k.resets = r.resets and k.kind = 'sequence'
cross join lateral (select coalesce(greatest(k.mark, s.gap_passed_to) + (r.ordering).step, (r.ordering).start)) e (expected)
join lateral (select m.rank from siding._staged m where m.of_group = g.id and m.stage = 'waiting' and m.rank >= e.expected
              order by m.rank limit 1) n on n.rank > e.expected;

create or replace function siding.pass_gap(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
    v_group siding._groups := siding._lock_group(v_route.id, siding._key_hash(group_key));
    v_gap   siding._gaps;
begin
    select * into v_gap from siding._gaps g where g.group_id = v_group.id;
    perform siding._check_group(route, group_key, seen, '{gap}');
    if v_gap.group_id is null then
        raise exception 'group "%" of route "%" is not waiting for a number', group_key, route
            using errcode = 'SD017', hint = 'The column gap of siding.parked_groups shows those that are.';
    end if;
    update siding._group_states s set gap_passed_to = v_gap.next_number, waiting_for = null where s.group_id = v_group.id;
    insert into siding._unarranged (route_id, group_id) values (v_route.id, v_group.id);
    insert into siding._history (action, route, group_key, note, detail)
    values ('pass_gap', route, v_group.spelling, note, v_gap.numbers);
end $$;
comment on function siding.pass_gap is
    'Gives up on the numbers in a group''s gap, so that it goes on with the next one that it has. '
    'If they come after all, they are kept and not sent.';
