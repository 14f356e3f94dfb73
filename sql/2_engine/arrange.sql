-- Applies a route's `order` to its staged messages. See docs/design.md. The kinds are in arrange_ranks.sql, with
-- arrange_versions.sql, and in arrange_sets.sql, with arrange_copies.sql.

create or replace view siding._staging as
select g.id, g.route_id, g.key_hash, g.spelling, s.state, s.by_policy, s.released_at, s.gap_passed_to,
       coalesce((select true from siding._holds h where h.route_id = g.route_id and h.key_hash = g.key_hash), false) as is_held,
       coalesce((select true from siding._messages m where m.group_id = g.id and m.position > g.delivered_position
                 order by m.position limit 1), false) as has_line,
       (select min(m.id + 0) -- Without the + 0, the planner may walk the primary key.
        from siding._staged m where m.of_group = g.id and m.stage = 'unread') as first_unread,
       (select m.id from siding._messages m where m.group_id * 1 = g.id and m.conflict = 'kept'
        order by m.id + 0 limit 1) as first_conflict
from siding._groups g, lateral (select * from siding._group_states where group_id = g.id limit 1) s;

-- Gives the messages their positions, in the order given. `p_groups` has each one's group.
create or replace function siding._line_up(p_route siding._routes, p_groups bigint[], p_messages bigint[]) returns void
language plpgsql as $$
declare
    v_now timestamptz := clock_timestamp();
begin
    with grown as (
        update siding._groups g
        set last_position = g.last_position + cardinality(l.ids), last_received_at = greatest(g.last_received_at, v_now)
        from (select group_id, array_agg(id order by place) as ids
              from unnest(p_groups, p_messages) with ordinality u (group_id, id, place) group by group_id) l
        where g.id = l.group_id
        returning l.ids, g.spelling, g.last_position - cardinality(l.ids) as position_before, g.last_received_at,
                  siding._last_unlisted(g.spelling) as last_unlisted
    )
    update siding._messages m
    set stage = null, position = g.position_before + u.place, received_at = g.last_received_at,
        listed_route = case when g.position_before + u.place > g.last_unlisted then p_route.name end,
        listed_key = case when g.position_before + u.place > g.last_unlisted then g.spelling end
    from grown g, unnest(g.ids) with ordinality u (id, place)
    where m.id = u.id;
end $$;

create or replace function siding._count_drops(p_route integer, p_reason text, p_count bigint) returns void
language plpgsql as $$
begin
    insert into siding._drops as d select p_route, p_reason, pg_backend_pid() % 64, p_count where p_count > 0
    on conflict (route_id, reason, shard) do update set count = d.count + excluded.count;
end $$;

-- Deletes messages as the policy asks. With a reason they count as dropped, and those that people may have seen in the table get a
-- history row. Without one, they live on as a document or as parts. `p_on_record` gives each a row, which is needed unless they are
-- known to be copies.
create or replace function siding._discard(
    p_route siding._routes, p_messages bigint[], p_reason text, p_on_record boolean default false)
returns void
language plpgsql as $$
begin
    if coalesce(cardinality(p_messages), 0) = 0 then
        return;
    end if;
    with gone as (
        delete from siding._messages m where m.id = any (p_messages) returning m.*
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note, payload_before, origin, key, headers)
        select 'siding', 'drop', p_route.name, (select spelling from siding._groups where id = m.group_id), m.id, p_reason,
               m.body, siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from gone m where p_on_record or p_reason is not null and m.received_at < now()
        order by m.id
    )
    update siding._groups g
    set delivered_count = g.delivered_count + d.count, delivered_bytes = g.delivered_bytes + d.bytes
    from (select group_id, count(*) as count, sum(size) as bytes from gone group by group_id) d
    where g.id = d.group_id;
    perform siding._count_drops(p_route.id, p_reason, cardinality(p_messages)) where p_reason is not null;
end $$;

-- Keeps messages for a person, and raises an alert. Their groups go on, but not past a message that is in conflict, since later ones
-- may depend on it. Under `latest` they do pass it, since a newer version needs none before it.
create or replace function siding._set_aside(p_route siding._routes, p_messages bigint[], p_errors text[], p_conflicts boolean[])
returns void
language plpgsql as $$
begin
    with kept as (
        update siding._messages m set stage = 'aside', last_error = a.error, conflict = case when a.is_conflict then 'kept' end
        from unnest(p_messages, p_errors, p_conflicts) a (id, error, is_conflict)
        where m.id = a.id
        returning m.id, m.group_id, m.last_error
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note)
        select 'siding', 'block', p_route.name, (select spelling from siding._groups where id = k.group_id), k.id, k.last_error
        from kept k order by k.id
    )
    update siding._group_states s
    set on_record = true, alert = 'blocked', alert_at = case when s.alert is null then clock_timestamp() else s.alert_at end
    where s.group_id = any (array(select group_id from kept));
end $$;

-- Sets the state of groups that have just been arranged. One that failed or is held keeps its own, unless the drain,
-- which has taken it, finds that nothing is left in line.
create or replace function siding._stand(
    p_route siding._routes, p_groups bigint[], p_waits siding._wait[], p_read siding._read_span, p_for_drain boolean)
returns bigint
language plpgsql as $$
declare
    v_now    timestamptz := clock_timestamp();
    v_due_at timestamptz;
begin
    with waits as materialized (
        select distinct on (group_id) *
        from (select * from unnest(p_waits)
              union all
              select id, null, null, null, null from unnest(p_groups) id) both_kinds
        order by group_id, what
    ), seen as materialized (
        select w.*, g.spelling, s.state, s.by_policy, s.due_at, s.waiting_for, s.last_error,
               g.has_line or g.first_unread is not null as has_head,
               case when w.what is null then coalesce(
                   (select last_error from siding._messages where id = g.first_conflict),
                   (select last_error from siding._staged where of_group = w.group_id and stage = 'aside' order by rank, id limit 1))
               end as aside_error,
               siding._wait_ends_at(p_route.id, coalesce(p_read.since, v_now),
                                    greatest(w.since, case when w.error is not null then s.released_at end), w.for_ms) as ends_at
        from waits w, lateral (select * from siding._staging where id = w.group_id limit 1) g,
             lateral (select * from siding._group_states where group_id = w.group_id limit 1) s
        where s.state <> 'held' and not g.is_held and (s.state <> 'blocked' or s.by_policy or p_for_drain)
    ), judged as materialized (
        select seen.*, n.*, case when n.new_state = 'blocked' then coalesce(error, aside_error) end as new_error,
               -- Once its time is up, it still waits for the source to be read that far.
               case when ends_at <= v_now and ends_at > p_read.through and what <> 'its turn'
                    then v_now + least(greatest(ends_at - p_read.through, interval '100 milliseconds'), interval '5 seconds')
                    else ends_at end as look_at
        from seen, lateral (select case
            when has_head or what is null and aside_error is null then 'ready'
            when what is null then 'blocked'
            when error is not null and (ends_at <= p_read.through or state = 'blocked' and by_policy and waiting_for is not null)
                then 'blocked'
            else 'waiting'
        end) n (new_state)
        where n.new_state <> 'ready' or by_policy
    ), changed as (
        update siding._group_states s
        set state = j.new_state, by_policy = j.new_state <> 'ready', waiting_for = case when j.new_state <> 'ready' then j.what end,
            due_at = case j.new_state when 'ready' then v_now when 'waiting' then j.look_at end,
            attempts = 0, last_error = j.new_error, last_response = null, reason = siding._reason(j.new_error, null, j.spelling),
            on_record = s.on_record or j.new_state = 'blocked',
            alert = case when j.new_state = 'blocked' and j.error is not null and j.state <> 'blocked' then 'blocked'
                         else s.alert end,
            alert_at = case when s.alert is null and j.new_state = 'blocked' then v_now else s.alert_at end
        from judged j
        where s.group_id = j.group_id
          -- A group that becomes due too early is simply looked at again.
          and ((j.state, j.waiting_for, j.last_error) is distinct from (j.new_state, j.what, j.new_error)
               or j.due_at <= v_now or j.due_at > j.look_at)
        returning s.due_at
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, note)
        select 'siding', 'block', p_route.name, spelling, new_error
        from judged where new_state = 'blocked' and error is not null and (state <> 'blocked' or waiting_for is null)
    )
    select min(due_at) into v_due_at from changed;
    return siding._in_ms(v_due_at - v_now);
end $$;

-- The caller has locked the groups and their states. Returns in how many milliseconds the first of them that it
-- changed is due.
create or replace function siding._arrange(p_route siding._routes, p_groups bigint[], p_for_drain boolean) returns bigint
language plpgsql as $$
declare
    v_read  siding._read_span;
    v_waits siding._wait[];
begin
    if cardinality(p_groups) = 0 then
        return null;
    end if;
    v_read := siding._read_so_far(p_route);
    if (p_route.ordering).kind = 'linked' then
        p_groups := p_groups || siding._lock_to_arrange(p_route.id, siding._parents_of(p_route.id, p_groups));
    end if;
    perform siding._keep_conflicts(p_route, p_groups);
    if (p_route.ordering).kind in ('assemble', 'linked') then
        v_waits := array(select w from (select distinct unnest(p_groups) order by 1) g (id),
                                       siding._arrange_sets(p_route, g.id, v_read) w);
    else
        v_waits := siding._arrange_ranks(p_route, p_groups, v_read);
    end if;
    return siding._stand(p_route, p_groups, v_waits, v_read, p_for_drain);
end $$;

-- Locks those of the groups that nobody else has, with their states, and leaves the others for later.
create or replace function siding._lock_to_arrange(p_route integer, p_groups bigint[]) returns bigint[]
language plpgsql as $$
declare
    v_locked bigint[] := array(
        select s.group_id
        from (select distinct unnest(p_groups)) wanted (id),
             lateral (select id from siding._groups where id = wanted.id for no key update skip locked) g,
             lateral (select group_id from siding._group_states where group_id = g.id for update skip locked) s);
begin
    if cardinality(v_locked) < cardinality(p_groups) then
        insert into siding._unarranged (route_id, group_id)
        select p_route, busy.id from (select unnest(p_groups) except select unnest(v_locked)) busy (id)
        where (select true from siding._groups g where g.id = busy.id);
    end if;
    return v_locked;
end $$;

-- Arranges groups in which messages have just been staged. The caller has locked them. `p_lowest` has the lowest rank among each one's
-- new messages, or null if the group is new or one of them is unread.
create or replace function siding._arrange_staged(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) returns bigint
language plpgsql as $$
begin
    if (p_route.ordering).kind = 'sequence' then
        p_groups := siding._stirred(p_route, p_groups, p_lowest);
    end if;
    if (p_route.ordering).kind <> 'linked' then
        return siding._arrange(p_route, siding._lock_to_arrange(p_route.id, p_groups), false);
    end if;
    -- A child and its link may be staged at the same moment, and only a later transaction sees both.
    insert into siding._unarranged (route_id, group_id) select p_route.id, unnest(p_groups);
    return 0;
end $$;

-- Arranges some of the groups that were left for later. Returns whether there may be more.
create or replace function siding._arrange_left(p_route siding._routes) returns boolean
language plpgsql as $$
declare
    v_groups bigint[];
    v_locked bigint[];
begin
    with taken as (
        delete from siding._unarranged
        where route_id = p_route.id
          and place = any (array(select place from siding._unarranged where route_id = p_route.id
                                 order by place limit 500 for update skip locked))
        returning group_id
    )
    select coalesce(array_agg(group_id), '{}') into v_groups from taken;
    v_locked := siding._lock_to_arrange(p_route.id, v_groups);
    perform siding._restart(p_route, v_locked);
    perform siding._arrange(p_route, v_locked, false);
    return cardinality(v_groups) = 500 and cardinality(v_locked) > 0;
end $$;

-- Arranges the groups that the drain has handed in or just taken, before it advances them.
create or replace function siding._arrange_for_drain(p_route siding._routes, p_handed_in bigint[], p_taken bigint[])
returns bigint
language plpgsql as $$
declare
    v_due_ms bigint := siding._arrange(p_route, array(
        select g.id from unnest(p_handed_in || p_taken) l (id), lateral (select * from siding._staging where id = l.id limit 1) g
        where not g.has_line), true);
begin
    if (p_route.ordering).collapses then
        perform siding._collapse(p_route, p_taken);
    end if;
    return v_due_ms;
end $$;
