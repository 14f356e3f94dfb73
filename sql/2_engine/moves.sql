-- Messages that change their group: by a fix, by regroup, or by being split late. They travel through the inbox.

-- Moves a message whose fix names another group. The caller has locked the group that it leaves.
create or replace function siding._move(
    p_route siding._routes, p_message siding._messages, p_group_key bytea, p_reading jsonb, p_error text)
returns void
language plpgsql as $$
begin
    insert into siding._inbox (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key,
                               headers, body, edited, failure, reading, tie, moved_from, is_unanswered)
    values (p_route.id, p_group_key, sha256(p_group_key), p_message.id, p_message.identity, p_message.partition,
            p_message."offset", p_message.timestamp_ms, p_message.topic, p_message.key, p_message.headers, p_message.body,
            p_message.edited, case when p_error is not null then jsonb_build_object('verdict', 'blocked', 'error', p_error) end,
            -- If dedupe has seen it already, it would be taken for its own duplicate.
            case when p_message.rank is null then p_reading else p_reading - 'dedupe_id' end,
            p_message.tie, coalesce(p_message.moved_from, p_message.id), p_message.is_unanswered);
    -- Neither row names the other group, so that erasing a group leaves no trace of its key.
    insert into siding._history (actor, action, route, group_key, message_id, detail)
    values ('siding', 'regroup', p_route.name, (select spelling from siding._groups where id = p_message.group_id), p_message.id,
            'to the group that it now names'),
           ('siding', 'regroup', p_route.name, siding._spelling(p_group_key), p_message.id, 'from the group that it was in');
    perform siding._discard(p_route, array[p_message.id], null);
end $$;

-- The key hashes of the groups that cannot take a moved message now. Either a subscriber may be sending from the group, and
-- will first park what it has of it; or a person has it locked. The states of the others are locked for _place_moved.
create or replace function siding._closed_to_moves(p_route integer) returns bytea[]
language plpgsql as $$
declare
    v_hashes  bytea[] := array(select distinct key_hash from siding._inbox where route_id + 0 = p_route and moved_from is not null);
    v_cleared bytea[];
begin
    if cardinality(v_hashes) = 0 then
        return v_hashes;
    end if;
    v_cleared := array(select e.group_tag from siding._clearances c, siding._clearance_entries(c.entries) e
                       where c.route_id = p_route and c.doubt_until > now());
    return array(
        select h.key_hash
        from unnest(v_hashes) h (key_hash)
        left join lateral (select id from siding._groups where route_id = p_route and key_hash = h.key_hash limit 1) g on true
        where case when siding._group_tag(h.key_hash) in (select unnest(v_cleared)) then true
                   else g.id is not null
                        and (select true from siding._group_states where group_id = g.id for update skip locked) is null end);
end $$;

-- Puts formerly keyless messages, which have just joined the end of a group, ahead of the messages that waited for them.
create or replace function siding._put_before_followers(p_route siding._routes, p_group bigint, p_moved siding._inbox[])
returns void
language plpgsql as $$
declare
    v_group    siding._groups := (select g from siding._groups g where id = p_group);
    v_messages bigint[];
begin
    with moved as materialized (
        select i.id, i.moved_from, i.tie, i.topic, m.position
        from unnest(p_moved) i, lateral (select position from siding._messages where id = i.id limit 1) m
        where m.position is not null
    ), first_followers as materialized (
        -- The parts of one message all have the same followers.
        select k.moved_from,
               (select m.position from siding._messages m
                where m.group_id = p_group and m.position > v_group.delivered_position
                  and k.tie in (siding._tie(p_route.id, p_route.group_by, m.key), siding._group_tie(p_route.id, v_group.key_hash),
                                       siding._stream_tie(p_route.id, m.topic, m.partition))
                  and siding._follows(p_route.group_by, v_group.key, m, k.tie, k.topic, k.moved_from, k.id)
                  and m.position < k.position
                  -- A fixed message is marked only to be read, and not to be sent.
                  and (m.id is distinct from v_group.marked_id or m.fixed_at is not null)
                order by m.position limit 1) as position
        from (select distinct on (moved_from) * from moved order by moved_from, id) k
    ), placed as (
        select m.id, coalesce(f.position, m.position) as position, m.moved_from
        from moved m, lateral (select position from first_followers where moved_from = m.moved_from limit 1) f
        union all
        select id, position, null from siding._messages
        where group_id = p_group and position >= (select min(position) from first_followers)
          and id not in (select id from moved)
    )
    select array_agg(id order by position, moved_from nulls last, id) into v_messages
    from placed where position >= (select min(position) from first_followers);
    if v_messages is not null then
        perform siding._line_up(p_route, array_fill(p_group, array[cardinality(v_messages)]), v_messages);
    end if;
end $$;

-- Finishes the moves among the messages that _take_inbox has just parked.
create or replace function siding._place_moved(p_route siding._routes, p_taken siding._inbox[]) returns void
language plpgsql as $$
begin
    update siding._messages m set moved_from = i.moved_from, is_regrouped = i.is_regrouped, is_unanswered = i.is_unanswered,
        former_tie = case when i.is_regrouped then i.tie end
    from unnest(p_taken) i
    where i.moved_from is not null and m.id = i.id;
    -- On a route with an order policy, the policy places them.
    if not found or (p_route.ordering).kind <> 'arrival' then
        return;
    end if;
    perform siding._put_before_followers(
        p_route, (select id from siding._groups where route_id = p_route.id and key_hash = moved.key_hash), moved.messages)
    from (select i.key_hash, array_agg(i) as messages from unnest(p_taken) i
          where i.tie is not null and i.group_key <> '' group by i.key_hash) moved;
end $$;
