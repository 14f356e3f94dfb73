-- What a round does with the claims that the drain hands in.

-- The fast path, for groups that are ready and have delivered their marked message. One statement deletes that message and
-- marks the next, as _record_outcomes and _advance would between them. It marks only a message that has never failed and has
-- nothing to wait for, and returns the groups for which it did. The caller has locked the groups and their states in earlier
-- statements, so nobody has a lock on their messages.
create or replace function siding._pass_on(
    p_route siding._routes, p_messages bigint[], p_identities uuid[], p_bytes_max bigint, p_through_id bigint,
    p_doubt_until timestamptz,
    out groups bigint[], out marked bigint[], out marked_bytes bigint)
language plpgsql as $$
declare
    v_any_held      boolean := exists (select from siding._holds where route_id = p_route.id);
    v_any_obstacles boolean := siding._may_have_obstacles(p_route.id);
begin
    with delivered as (
        delete from siding._messages m
        using unnest(p_messages, p_identities) o (id, identity)
        where m.id = o.id and m.identity = o.identity
        returning m.group_id, m.position, m.size
    ), passing as materialized (
        select d.*, next.id as next_id, next.size as next_size, next.received_at
        from delivered d
        left join lateral (select id, size, received_at, num_nonnulls(verdict, last_error, last_response, lent_until, fixed_at) as troubles
                           from siding._messages where group_id = d.group_id and position > d.position
                           order by position limit 1) next
            on next.troubles = 0 and next.size <= p_bytes_max and next.id <= coalesce(p_through_id, next.id)
               and case when v_any_held then (select true from siding._holds where route_id = p_route.id
                                              and key_hash = (select key_hash from siding._groups where id = d.group_id))
                   end is null
               and case when v_any_obstacles then (siding._obstacle(p_route, next.id)).action end is null
    ), advanced as (
        update siding._groups g
        set delivered_count = g.delivered_count + 1, delivered_bytes = g.delivered_bytes + p.size, delivered_position = p.position,
            marked_id = coalesce(p.next_id, g.marked_id), head_at = coalesce(p.received_at, g.head_at),
            doubt_until = case when p.next_id is null then g.doubt_until else p_doubt_until end
        from passing p
        where g.id = p.group_id
    )
    select coalesce(array_agg(group_id), '{}'), coalesce(array_agg(next_id), '{}'), coalesce(sum(next_size), 0)
    into groups, marked, marked_bytes from passing where next_id is not null;
end $$;

-- Records the outcomes and readings that a round brings. _round explains the inputs. Each claim is one of these cases:
--
--   Case                                                  What happens
--   The drain no longer has the claim.                    The outcome is ignored, but for a doubt that it leaves.
--   A person has locked the group's state.                The outcome is recorded, and the claim ends.
--   _pass_on can mark the group's next message.           That message is returned in `marked`.
--   Otherwise.                                            The outcome is recorded, and the group is returned for _advance.
create or replace function siding._hand_in(
    p_route siding._routes, p_token bigint, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[],
    p_yields boolean[], p_readings jsonb[], p_room_bytes bigint, p_message_bytes bigint, p_through_id bigint,
    p_doubt_until timestamptz,
    out marked bigint[], out marked_bytes bigint, out groups bigint[])
language plpgsql as $$
declare
    v_now    timestamptz := clock_timestamp();
    -- The first three arrays have one element for each claim.
    v_marks  bigint[];  -- Its marked message, or null if the claim is void.
    v_spread boolean[]; -- Whether its group has ever had messages in two partitions at once.
    v_usual  boolean[]; -- Whether it is a case for _pass_on, or null if the claim is void or the group's state is locked.
    v_passed bigint[];  -- The groups whose next message _pass_on has marked.
begin
    -- The groups are locked in the order of their key hashes, as everywhere else, and their states after them.
    select array_agg(case when g.claim = p_token then g.marked_id end order by o.place),
           array_agg(g.spread_at is not null order by o.place)
    into v_marks, v_spread
    from (select * from unnest(p_groups) with ordinality u (id, place)
          order by (select key_hash from siding._groups where id = u.id) offset 0) o
    left join lateral (select claim, marked_id, spread_at from siding._groups where id = o.id for no key update) g on true;
    v_usual := array(
        select (select (o.sent and o.failure is null and o.yields is not true and p_route.record_deliveries is not true
                        and not o.is_spread and state = 'ready' and attempts = 0 and num_nonnulls(last_error, last_response) = 0
                        and coalesce(due_at <= v_now, p_route.scheduled_drain and p_through_id is not null)) is true
                from siding._group_states where group_id = o.id and o.mark is not null for update skip locked)
        from unnest(p_groups, v_marks, p_sent, p_failures, p_yields, v_spread) o (id, mark, sent, failure, yields, is_spread));

    select p.* into v_passed, marked, marked_bytes
    from (select array_agg(mark) as marks, array_agg(identity) as identities
          from unnest(v_marks, p_identities, v_usual) o (mark, identity, is_usual) where is_usual) o,
         siding._pass_on(p_route, o.marks, o.identities,
                         least(p_message_bytes, p_room_bytes / cardinality(p_groups) - 1), p_through_id, p_doubt_until) p;
    groups := array[]::bigint[];
    if cardinality(v_passed) = cardinality(p_groups) then
        return;
    end if;

    perform siding._doubt_failures(p_route.id, p_groups, p_identities, p_failures);
    perform siding._record_outcomes(p_route, array_agg(mark), array_agg(identity), array_agg(failure))
    from unnest(v_marks, p_sent, p_identities, p_failures, v_usual) o (mark, sent, identity, failure, is_usual)
    where mark is not null and sent and is_usual is not true
    having count(*) > 0;
    perform siding._record_readings(p_route, array_agg(mark), array_agg(identity), array_agg(reading))
    from unnest(v_marks, p_identities, p_readings) o (mark, identity, reading)
    where mark is not null and reading is not null
    having count(*) > 0;

    update siding._groups g set claim = null, marked_id = null
    from unnest(p_groups, v_marks, v_usual) o (id, mark, is_usual)
    where g.id = o.id and o.mark is not null and o.is_usual is null;
    groups := array(select id from unnest(p_groups, v_usual) o (id, is_usual)
                    where is_usual is not null and id not in (select unnest(v_passed)));
end $$;
