-- Chooses the groups that a round takes.

-- The only reader of the index on due_at, which needs sorting switched off to be sure of it.
create or replace function siding._take_due(
    p_route integer, p_token bigint, p_wanted integer, p_passed bigint[], out taken bigint[], out next_due_ms bigint)
language plpgsql set enable_sort = off as $$
declare
    v_now timestamptz := clock_timestamp();
begin
    taken := array(
        select due.group_id
        from (select group_id from siding._group_states
              where route_id = p_route and due_at <= v_now and group_id not in (select unnest(p_passed))
              order by due_at, group_id offset 0) due
        where case when (select claim from siding._groups where id = due.group_id) = p_token then false -- far quicker
                   else siding._try_group(due.group_id) end
        limit p_wanted);
    select siding._in_ms(due_at - v_now) into next_due_ms
    from siding._group_states where route_id = p_route and due_at > v_now order by due_at limit 1;
end $$;

-- The same from the plan of a `siding drain`. Groups that are gone leave the plan here.
create or replace function siding._take_planned(p_token bigint, p_wanted integer, p_passed bigint[]) returns bigint[]
language plpgsql set enable_sort = off as $$
declare
    v_taken bigint[] := array[]::bigint[];
    v_group bigint;
begin
    for v_group in
        select group_id from siding._drain_plans
        where token = p_token and group_id > 0 and group_id not in (select unnest(p_passed))
          and (select claim from siding._groups where id = group_id) is distinct from p_token
        order by head_at, group_id
    loop
        exit when cardinality(v_taken) = p_wanted;
        if siding._try_group(v_group) then
            v_taken := v_taken || v_group;
        elsif not exists (select from siding._groups where id = v_group) then
            delete from siding._drain_plans where group_id = v_group and token = p_token;
        end if;
    end loop;
    return v_taken;
end $$;
