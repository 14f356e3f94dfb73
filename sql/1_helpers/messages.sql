-- People's actions and the engine share these operations on parked messages.

-- Find a group's staged messages by `of_group`, which is the column of their index.
create or replace view siding._staged as
select group_id + 0 as of_group, * from siding._messages where stage is not null;

-- The group's next message: the first in line, or else one that its policy has yet to read.
create or replace function siding._head(p_group bigint, p_delivered_position bigint) returns setof siding._messages
language sql stable as $$
    (select * from siding._messages where group_id = p_group and position > p_delivered_position order by position limit 1)
    union all
    (select * from siding._messages where group_id + 0 = p_group and stage = 'unread' order by rank, id limit 1)
    limit 1
$$;

-- The group's first messages: those in line, and then the staged ones.
create or replace function siding._foremost(p_group bigint, p_limit bigint) returns table (id bigint, received_at timestamptz)
language sql stable as $$
    (select id, received_at from siding._messages where group_id = p_group and position is not null order by position limit p_limit)
    union all
    (select id, received_at from siding._staged where of_group = p_group order by stage, rank, id limit p_limit)
    limit p_limit
$$;

-- Whether the group contains messages that the drain splits instead of sending them.
create or replace function siding._is_unsplit(route_splits boolean, group_key bytea) returns boolean
language sql immutable
return route_splits and substr(group_key, 1, 9) = '(unsplit)';

-- Whether a message is parked because the filter could not judge it. The words are those of engine/stages/filter.c.
create or replace function siding._is_unjudged(last_error text) returns boolean
language sql immutable
return starts_with(last_error, 'the filter cannot decide: ') is true;

-- Whether the drain reads the message instead of sending it. So nothing is ever sent from (no key) or (unsplit).
create or replace function siding._is_unread(
    route siding._routes, group_key bytea, stage siding._stage, fixed_at timestamptz, last_error text)
returns boolean
language sql immutable
return stage is not null or fixed_at is not null or siding._is_unjudged(last_error) or siding._is_no_key((route).group_by, group_key)
    or siding._is_unsplit((route).splits, group_key);

-- Makes the drain look again at a group whose policy keeps it waiting.
create or replace function siding._arrange_later(p_group bigint) returns void
language sql
begin atomic
    insert into siding._unarranged (route_id, group_id)
    select route_id, group_id from siding._group_states where group_id = p_group and by_policy;
end;

-- Whether a request for the message may be open. True until a dead sender's request must have ended.
create or replace function siding._being_sent(p_message bigint) returns boolean
language sql volatile
return exists (
    select
    from siding._messages m
    join siding._groups g on g.id = m.group_id
    left join siding._drains d on d.token = g.claim and g.marked_id = m.id
    where m.id = p_message and greatest(m.lent_until, d.free_at) > clock_timestamp()
);

-- Brings a group's state up to date after messages were taken out. The caller has locked it.
create or replace function siding._count_removed(p_group bigint, p_count bigint, p_bytes bigint) returns void
language plpgsql as $$
declare
    v_head_at timestamptz;
begin
    select m.received_at into v_head_at from siding._foremost(p_group, 1) m;

    update siding._group_states s
    set removed_count = s.removed_count + p_count, removed_bytes = s.removed_bytes + p_bytes,
        -- It may have waited only for the sake of a message that is now gone.
        due_at = case when s.state = 'waiting' and not s.by_policy then clock_timestamp() else s.due_at end,
        head_at = coalesce(v_head_at, clock_timestamp())
    where s.group_id = p_group;

    if v_head_at is null then
        -- An emptied group is due even on a scheduled route, or later messages would be parked behind it.
        update siding._group_states s
        set state = case s.state when 'held' then 'held' else 'ready' end,
            due_at = case when s.state <> 'held' then clock_timestamp() end,
            attempts = 0, last_error = null, last_response = null, reason = null, alert = null, by_policy = false,
            spread_released_at = clock_timestamp() -- The messages that were spread over partitions are gone.
        where s.group_id = p_group;
    end if;
    perform siding._arrange_later(p_group);
end $$;

create or replace function siding._gone_error() returns text
language sql immutable
return 'the message that failed is no longer in the group';

-- Gives a group that has lost its first message the error of its new one. If that has none, the group still needs a reason, under
-- which people find and release it. A spread and a rewind are errors of the whole group, and a policy words its own errors anew.
create or replace function siding._show_new_head(p_group bigint) returns void
language plpgsql as $$
begin
    update siding._group_states s
    set last_error = coalesce(m.last_error, siding._gone_error()), last_response = m.last_response,
        reason = coalesce(siding._reason(m.last_error, m.last_response, (select spelling from siding._groups where id = p_group)),
                          siding._gone_error()),
        attempts = case when m.failed_at > s.released_at then m.attempts else 0 end,
        former_error = coalesce(nullif(s.last_error, siding._gone_error()), s.former_error),
        former_reason = coalesce(nullif(s.reason, siding._gone_error()), s.former_reason)
    from siding._messages m
    where s.group_id = p_group and m.id = (select id from siding._foremost(p_group, 1))
      and not s.by_policy and s.last_error <> siding._rewound_error()
      and s.last_error <> (select siding._spread_error(r) from siding._routes r where r.id = s.route_id);
end $$;

-- Moves messages of one group to the history, undelivered. The caller has locked the group's state.
create or replace function siding._remove(
    p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text default session_user)
returns bigint
language plpgsql as $$
declare
    v_count bigint;
    v_bytes bigint;
    v_head  bigint := (select id from siding._foremost(p_group, 1));
begin
    perform siding._copy_dead_letters(p_group, p_messages, p_action, p_note, p_actor);
    with removed as (
        delete from siding._messages m where m.id = any (p_messages) returning m.*
    ), recorded as (
        insert into siding._history
            (actor, action, route, group_key, message_id, note, detail, payload_before, origin, key, headers)
        select p_actor, p_action, r.name, g.spelling, m.id,
               p_note, m.last_error, m.body, siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from removed m, siding._groups g join siding._routes r on r.id = g.route_id
        where g.id = p_group
        order by m.position, m.rank, m.id
    )
    select count(*), coalesce(sum(size), 0) into v_count, v_bytes from removed;
    perform siding._count_removed(p_group, v_count, v_bytes);
    perform siding._show_new_head(p_group) where v_head = any (p_messages);
    return v_count;
end $$;

-- Adds up the stored counters. The engine counts what it adds and delivers, and people's actions count what they remove.
create or replace view siding._group_totals as
select g.id as group_id, g.route_id,
       g.parked_count - g.delivered_count - s.removed_count as message_count,
       g.parked_bytes - g.delivered_bytes - s.removed_bytes as bytes,
       greatest(g.head_at, s.head_at) as head_at,
       s.state
from siding._groups g
join siding._group_states s on s.group_id = g.id;

create or replace function siding._has_messages(p_route integer) returns boolean
language sql stable
return exists (select from siding._group_totals where route_id = p_route and message_count > 0)
    or exists (select from siding._inbox where route_id = p_route);

-- Gives the same totals for each group that has messages in the inbox.
create or replace view siding._inbox_totals as
select route_id, key_hash, count(*) as message_count, min(received_at) as head_at, (array_agg(id order by place))[1] as head_id,
       (array_agg(group_key))[1] as group_key
from siding._inbox
group by route_id, key_hash;
