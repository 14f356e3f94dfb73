-- Chooses the groups that a round takes.

-- Locks up to `p_wanted` groups that are due, other than those in `p_passed`, and says when the next group becomes due.
--
-- Normally the last three inputs are 0, and it takes the groups that have been due longest. While many groups fail, those are
-- the failing ones, so the drain asks first for groups that have not failed, the newest first. It gets up to `p_newest` of
-- them, or up to `p_fresh` if they have only just become due, from among the last 2,000 to become due. Up to `p_oldest` of the
-- longest due follow.
--
-- This is the only reader of the index on due_at, which needs sorting switched off to be sure of it.
create or replace function siding._take_due(
    p_route integer, p_token bigint, p_wanted integer, p_passed bigint[],
    p_fresh integer, p_newest integer, p_oldest integer,
    out taken bigint[], out next_due_ms bigint)
language plpgsql set enable_sort = off as $$
declare
    v_now timestamptz := clock_timestamp();
    v_due record;
begin
    taken := array[]::bigint[];
    if p_fresh > 0 then
        for v_due in
            select group_id, due_at > v_now - interval '3 seconds' as is_fresh
            from (select group_id, due_at, state from siding._group_states
                  where route_id = p_route and due_at <= v_now
                  order by due_at desc, group_id desc limit 2000) newest
            where state <> 'retrying' and group_id not in (select unnest(p_passed))
        loop
            exit when cardinality(taken) >= least(p_wanted, case when v_due.is_fresh then p_fresh else p_newest end);
            if siding._try_group(v_due.group_id) then
                taken := taken || v_due.group_id;
            end if;
        end loop;
    end if;
    if p_fresh > 0 or p_oldest > 0 then
        p_wanted := least(p_wanted - cardinality(taken), p_oldest);
        p_passed := p_passed || taken;
    end if;
    taken := taken || array(
        select due.group_id
        from (select group_id from siding._group_states
              where route_id = p_route and due_at <= v_now and group_id not in (select unnest(p_passed))
              order by due_at, group_id offset 0) due
        -- _try_group would refuse the drain's own claims too, but this test is far quicker.
        where case when (select claim from siding._groups where id = due.group_id) = p_token then false
                   else siding._try_group(due.group_id) end
        limit p_wanted);
    select siding._in_ms(due_at - v_now) into next_due_ms
    from siding._group_states where route_id = p_route and due_at > v_now order by due_at limit 1;
end $$;

-- Locks the next `p_wanted` groups of the plan of a `siding drain`. It removes from the plan the groups that no longer exist.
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
