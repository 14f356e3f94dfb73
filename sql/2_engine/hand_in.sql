-- What a round does with the claims that the drain hands in.

-- The usual case in one statement: a message was delivered, its group is ready and not held, and the next message has
-- never failed. That is marked, as _record_outcomes and _advance would between them. Other groups are left to those.
-- The caller has locked the groups and their states in earlier statements.
create or replace function siding._pass_on(
    p_route siding._routes, p_groups bigint[], p_identities uuid[], p_bytes_max bigint, p_through_id bigint,
    out groups bigint[], out marked bigint[], out marked_bytes bigint)
language plpgsql as $$
declare
    v_now timestamptz := clock_timestamp();
begin
    with passing as materialized (
        select o.id, o.place, g.marked_id, sent.position, sent.size, next.id as next_id, next.size as next_size, next.received_at
        from unnest(p_groups, p_identities) with ordinality o (id, identity, place),
             lateral (select marked_id, key_hash from siding._groups where id = o.id limit 1) g,
             lateral (select * from siding._group_states where group_id = o.id limit 1) s,
             lateral (select identity, position, size from siding._messages where id = g.marked_id for update skip locked) sent,
             lateral (select * from siding._messages where group_id = o.id and position > sent.position
                      order by position limit 1) next
        where sent.identity = o.identity
          and s.state = 'ready' and s.attempts = 0 and num_nonnulls(s.last_error, s.last_response) = 0
          and coalesce(s.due_at <= v_now, p_route.scheduled_drain and p_through_id is not null)
          and (select true from siding._holds where route_id = p_route.id and key_hash = g.key_hash) is null
          and num_nonnulls(next.verdict, next.last_error, next.last_response, next.lent_until) = 0
          and next.size <= p_bytes_max and next.id <= coalesce(p_through_id, next.id)
    ), delivered as (
        delete from siding._messages m using passing p where m.id = p.marked_id
    ), advanced as (
        update siding._groups g
        set delivered_count = g.delivered_count + 1, delivered_bytes = g.delivered_bytes + p.size,
            delivered_position = p.position, marked_id = p.next_id, head_at = p.received_at
        from passing p
        where g.id = p.id
    )
    select coalesce(array_agg(id), '{}'), coalesce(array_agg(next_id), '{}'), coalesce(sum(next_size), 0)
    into groups, marked, marked_bytes from passing;
end $$;

-- Records the outcomes and readings. Returns the messages that it could mark at once, and the groups that are left for
-- _advance. A group whose state a person has locked is neither: its claim ends.
create or replace function siding._hand_in(
    p_route siding._routes, p_token bigint, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[],
    p_turn_over boolean[], p_readings jsonb[], p_room_bytes bigint, p_message_bytes bigint, p_through_id bigint,
    out marked bigint[], out marked_bytes bigint, out groups bigint[])
language plpgsql as $$
declare
    v_marks  bigint[]; -- for each claim its marked message, or null if the claim is void
    v_busy   bigint[];
    v_passed bigint[];
begin
    v_marks := array(
        select case when g.claim = p_token then g.marked_id end
        from (select * from unnest(p_groups) with ordinality u (id, place)
              order by (select key_hash from siding._groups where id = u.id) offset 0) o
        left join lateral (select claim, marked_id from siding._groups where id = o.id for no key update) g on true
        order by o.place);
    v_busy := array(
        select o.id from unnest(p_groups, v_marks) o (id, mark)
        where case when o.mark is not null
                   then (select true from siding._group_states where group_id = o.id for update skip locked) is null end);

    select p.* into v_passed, marked, marked_bytes
    from (select array_agg(id) as ids, array_agg(identity) as identities
          from unnest(p_groups, v_marks, p_sent, p_identities, p_failures, p_turn_over) o (id, mark, sent, identity, failure, turn_over)
          where mark is not null and sent and failure is null and turn_over is not true
            and p_route.record_deliveries is not true and id not in (select unnest(v_busy))) o,
         siding._pass_on(p_route, o.ids, o.identities,
                         least(p_message_bytes, p_room_bytes / cardinality(p_groups) - 1), p_through_id) p;

    perform siding._record_outcomes(p_route, array_agg(mark), array_agg(identity), array_agg(failure))
    from unnest(p_groups, v_marks, p_sent, p_identities, p_failures) o (id, mark, sent, identity, failure)
    where mark is not null and sent and id not in (select unnest(v_passed))
    having count(*) > 0;
    perform siding._record_readings(p_route, array_agg(mark), array_agg(identity), array_agg(reading))
    from unnest(v_marks, p_identities, p_readings) o (mark, identity, reading)
    where mark is not null and reading is not null
    having count(*) > 0;

    if cardinality(v_busy) > 0 then
        update siding._groups g set claim = null, marked_id = null from unnest(v_busy) busy (id) where g.id = busy.id;
    end if;
    groups := array(select id from unnest(p_groups, v_marks) o (id, mark)
                    where mark is not null and id not in (select unnest(v_passed || v_busy)));
end $$;
