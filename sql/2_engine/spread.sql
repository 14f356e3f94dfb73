-- A group is spread if it has messages pending in two partitions of one topic at once. Nothing says in which order those belong, so
-- the group is blocked. See docs/groups.md. A group that a queue has handed out in the wrong order is blocked in the same way.

create or replace function siding._spread_error(route siding._routes) returns text
language sql immutable
return case when (route).traits.type = 'queue'
            then 'the queue has handed out a message of the group behind newer ones, and that message''s own error says why: '
                 || 'a release sends them as they stand, so first enter and skip those that are in the wrong order'
            else 'the group has messages in two partitions at once, so their order is unknown: '
                 || 'key the producer by group, set order, or accept it with spread: unordered' end;

-- Whether the spread stops a group's first message. A release frees the messages that were parked by then.
create or replace function siding._is_spread(spread_at timestamptz, released_at timestamptz, head_at timestamptz) returns boolean
language sql immutable
return coalesce(spread_at is not null and (released_at is null or least(spread_at, head_at) > released_at), false);

-- The entries of the other subscribers' lists of cleared messages, or null.
create or replace function siding._cleared_by_others(p_route integer, p_token bigint) returns bytea
language plpgsql stable as $$
begin
    return (select nullif(string_agg(entries, ''), '') from siding._clearances
            where route_id = p_route and token <> p_token and doubt_until > now());
end $$;

-- Which look-ups are for a group that another process has cleared in another partition of the topic, as their places in
-- the list, four bytes each. It joins two lists, and reads no table but for one small range.
create or replace function siding._look_up_spread(p_route integer, p_token bigint, p_key_hashes bytea[], p_cleared bytea)
returns bytea
language plpgsql stable set enable_hashjoin = on set enable_nestloop = off as $$
declare
    v_others bytea := siding._cleared_by_others(p_route, p_token);
begin
    if v_others is null then
        return null;
    end if;
    return (
        select string_agg(int4send(k.place::integer - 1), '')
        from unnest(p_key_hashes) with ordinality k (hash, place)
        where siding._group_tag(k.hash) in (
            select own.group_tag
            from siding._clearance_entries(p_cleared) own join siding._clearance_entries(v_others) other using (group_tag, topic_tag)
            where own.partition <> other.partition));
end $$;

-- The same for messages that are being parked, perhaps without a look-up. Returns the hashes of their groups. The arguments
-- are those of _park.
create or replace function siding._parks_spread(
    p_route integer, p_token bigint, p_group_keys bytea[], p_groups integer[], p_topics bytea[], p_partitions integer[])
returns bytea[]
language plpgsql stable set enable_hashjoin = on set enable_nestloop = off as $$
declare
    v_others bytea := siding._cleared_by_others(p_route, p_token);
begin
    if v_others is null then
        return null;
    end if;
    return array(
        select own.key_hash
        from (select sha256(p_group_keys[lane]) as key_hash, topic, partition
              from unnest(p_groups, p_topics, p_partitions) u (lane, topic, partition) group by lane, topic, partition) own
        join siding._clearance_entries(v_others) other
          on other.group_tag = siding._group_tag(own.key_hash) and other.topic_tag = siding._topic_tag(own.topic)
        where int4send(own.partition) <> other.partition);
end $$;

-- What a partition's checkpoint says if it was added to its topic: each of its messages has waited for the partitions below
-- `older_count` until `waited_until`. engine/core/offsets.h has the format.
create or replace function siding._growth_of(checkpoint bytea) returns table (older_count integer, waited_until timestamptz)
language sql stable as $$
    select ('x' || encode(substr(checkpoint, 18, 4), 'hex'))::bit(32)::integer,
           case when substr(checkpoint, 30, 1) = '\x00' then 'infinity'
                else to_timestamp(('x' || encode(substr(checkpoint, 22, 8), 'hex'))::bit(64)::bigint / 1000.0) end
    where substr(checkpoint, 1, 1) = '\x02'
$$;

-- Blocks the spread groups among those that a step has just parked messages in, and so has locked. `p_known` has the
-- hashes of those that the table alone does not show. The other arguments are those of _step.
create or replace function siding._block_spread(
    p_route siding._routes, p_applied integer[], p_known bytea[], p_group_keys bytea[], p_groups integer[], p_streams integer[],
    p_topics bytea[], p_partitions integer[], p_stream_names text[])
returns void
language plpgsql as $$
declare
    v_now    timestamptz := clock_timestamp();
    v_spread bigint[];
begin
    -- It is enough to compare a topic's new messages with the one before them: the earlier ones were compared when they
    -- came. A message that was moved here has the place that a person gave it.
    -- A group may follow its key to an added partition, whose message has waited for the one before it. If their timestamps
    -- say the opposite, a second producer was still writing to the older partition.
    v_spread := array(
        with added as materialized (
            select u.topic, u.partition, growth.*
            from (select distinct * from unnest(p_streams, p_topics, p_partitions) u (stream, topic, partition)) u,
                 lateral (select checkpoint from siding._streams
                          where route_id = p_route.id and name = p_stream_names[u.stream] limit 1) s,
                 siding._growth_of(s.checkpoint) growth
            where growth.older_count > 0)
        select distinct g.id
        from (select lane, topic, count(*) from unnest(p_groups, p_streams, p_topics) u (lane, stream, topic)
              where stream = any (p_applied) group by lane, topic) arrived,
             lateral (select id, key, key_hash, delivered_position from siding._groups
                      where route_id = p_route.id and key_hash = sha256(p_group_keys[arrived.lane]) limit 1) g
        where g.key <> '' and not siding._is_unsplit(p_route.splits, g.key)
          -- A queue's late message that is first in its group stops the group by itself, and with a better reason.
          and case when (p_route).traits.type = 'queue'
                   then not exists (select from siding._head(g.id, g.delivered_position) m
                                    where m.verdict = 'blocked' and m.tries = 0 and m.failed_at >= now())
                   else true end
          and (g.key_hash in (select unnest(p_known))
               or exists (
                   select
                   from (select partition, timestamp_ms, lag(partition) over line as last_partition,
                                lag(timestamp_ms) over line as last_timestamp_ms, lag(received_at) over line as last_received_at
                         from ((select id, position, partition, timestamp_ms, received_at from siding._messages
                                where group_id = g.id and position > g.delivered_position and topic = arrived.topic
                                  and moved_from is null
                                order by position desc limit arrived.count + 1)
                               union all
                               (select id, position, partition, timestamp_ms, received_at from siding._staged
                                where (p_route.ordering).kind is not null and of_group = g.id and topic = arrived.topic
                                  and moved_from is null)) latest
                         window line as (order by position, id)) m
                   where m.partition <> m.last_partition
                     and not exists (select from added a
                                     where a.topic = arrived.topic and a.partition = m.partition
                                       and m.last_partition < a.older_count and m.last_received_at <= a.waited_until
                                       and m.last_timestamp_ms <= m.timestamp_ms))));
    if cardinality(v_spread) = 0 then
        return;
    end if;
    update siding._groups set spread_at = v_now where id = any (v_spread);

    -- A queue's late message may belong before those that a person has released already.
    update siding._group_states set spread_released_at = null
    where (p_route).traits.type = 'queue'
      and group_id = any (array(select s.group_id from unnest(v_spread) l (id),
                                lateral (select group_id from siding._group_states where group_id = l.id for update skip locked) s));

    -- Where a person has the state locked, the drain blocks the group instead.
    with shown as materialized (
        select g.id, g.spelling, s.state
        from unnest(v_spread) l (id),
             lateral (select spelling, id, head_at from siding._groups where id = l.id limit 1) g,
             lateral (select * from siding._group_states where group_id = l.id for update skip locked) s
        where siding._is_spread(v_now, s.spread_released_at, greatest(g.head_at, s.head_at))
          and not (s.state in ('blocked', 'held') and s.last_error is not distinct from siding._spread_error(p_route))
    ), blocked as (
        update siding._group_states s
        set state = case s.state when 'held' then 'held' else 'blocked' end, due_at = null, by_policy = false, waiting_for = null,
            last_error = siding._spread_error(p_route), last_response = null, reason = siding._spread_error(p_route), on_record = true,
            alert = case s.state when 'held' then s.alert else 'blocked' end,
            alert_at = case when s.alert is null then v_now else s.alert_at end
        from shown
        where s.group_id = shown.id
    )
    insert into siding._history (actor, action, route, group_key, note)
    select 'siding', 'block', p_route.name, spelling, siding._spread_error(p_route) from shown where state <> 'held' order by id;
end $$;
