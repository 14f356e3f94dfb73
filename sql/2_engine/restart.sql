-- This is the engine's half of siding.restart_order. People's actions may not lock the rows of _marks, which are the engine's.

-- Makes the sequence go on from its lowest kept number. Messages that were waiting before that one came go first, since the numbers
-- that it waits for now belong to the new count.
create or replace function siding._restart_sequence(p_route siding._routes, p_group siding._groups) returns void
language plpgsql as $$
declare
    v_policy siding._ordering := p_route.ordering;
    v_mark   numeric := (select mark from siding._marks where route_id = p_route.id and key_hash = p_group.key_hash
                                                          and kind = 'sequence' and resets = p_route.resets);
    v_lowest numeric;
    v_first  bigint;
    v_line   bigint[];
    v_copies bigint[];
begin
    select min(rank), min(id + 0) into v_lowest, v_first from siding._staged
    where of_group = p_group.id and stage = 'aside' and rank <= v_mark and (rank < v_policy.start) is not true
      and (v_policy.start is null or (rank - v_policy.start) % v_policy.step = 0);
    if v_lowest is null then
        return;
    end if;
    select array_agg(id order by rank, id) filter (where is_first), array_agg(id) filter (where not is_first) into v_line, v_copies
    from (select id, rank, id = min(id) over (partition by rank, fingerprint) as is_first from siding._staged
          where of_group = p_group.id and stage = 'waiting' and rank > v_mark and id + 0 < v_first) earlier;
    if v_line is not null then
        perform siding._line_up(p_route, array_fill(p_group.id, array[cardinality(v_line)]), v_line);
        perform siding._discard(p_route, v_copies, 'repeat');
        insert into siding._history (actor, action, route, group_key, detail)
        values ('siding', 'pass_gap', p_route.name, p_group.spelling,
                format('what was missing after %s, before the restart', siding._numbers(v_mark, v_mark)));
    end if;
    update siding._marks
    set mark = v_lowest - v_policy.step, passed = nummultirange(numrange(null, v_lowest)), run = null, fingerprints = null
    where route_id = p_route.id and key_hash = p_group.key_hash;
end $$;

-- Restarts those of the groups for which a person has asked it. The caller has locked them and their states.
create or replace function siding._restart(p_route siding._routes, p_groups bigint[]) returns void
language plpgsql as $$
declare
    v_is_latest boolean := (p_route.ordering).kind = 'latest';
    v_group     siding._groups;
begin
    for v_group in
        select g.* from unnest(p_groups) l (id), lateral (select * from siding._groups where id = l.id limit 1) g
        where (select is_restarting from siding._group_states where group_id = l.id)
    loop
        if (p_route.ordering).kind = 'sequence' then
            perform siding._restart_sequence(p_route, v_group);
        else
            delete from siding._marks where route_id = p_route.id and key_hash = v_group.key_hash;
        end if;
        -- Versions are read again, since a new `format` may be what has settled them.
        update siding._messages
        set stage = case when v_is_latest then 'unread' else 'waiting' end::siding._stage, conflict = null, last_error = null
        where id = any (array(select id from siding._staged
                              where of_group = v_group.id and stage = 'aside' and (not v_is_latest or conflict is not null)));
        update siding._group_states set is_restarting = false, gap_passed_to = null where group_id = v_group.id;
    end loop;
end $$;
