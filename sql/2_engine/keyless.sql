-- How messages wait for a keyless one, and go on when a person has dealt with it. sql/1_helpers/keyless.sql has the rules.

-- The first keyless message that this one has to wait for, if any.
create or replace function siding._keyless_before(p_route siding._routes, p_group_key bytea, p_message siding._messages)
returns setof siding._keyless_messages
language plpgsql rows 1 as $$
begin
    return query
    select k.* from siding._keyless_messages k
    where k.tie in (siding._tie(p_route.id, p_route.group_by, p_message.key), siding._group_tie(p_route.id, sha256(p_group_key)),
                           siding._stream_tie(p_route.id, p_message.topic, p_message.partition))
      and siding._follows(p_route.group_by, p_group_key, p_message, k.tie, k.topic, k.first_id, k.id)
    order by k.first_id, k.id limit 1;
end $$;

-- Keeps the route's order from arranging those of the newly staged messages that follow a keyless one. They become unread,
-- so the drain meets them as it would a message in line, and reads them once they may go on. Returns whether there were any.
create or replace function siding._keep_unarranged(p_route siding._routes, p_messages bigint[]) returns boolean
language plpgsql set enable_hashjoin = off set enable_nestloop = on as $$
begin
    update siding._messages m set stage = 'unread'
    where m.id = any (p_messages) and m.stage::text = 'waiting'
      and exists (select from siding._keyless_before(p_route, (select key from siding._groups where id = m.group_id), m));
    return found;
end $$;

-- A keyless message has been skipped, erased, expired or moved. _obstacle makes sure that every wait for it is visible here.
create or replace function siding._wake_followers_later() returns trigger
language plpgsql set enable_seqscan = off as $$
begin
    insert into siding._wake_ups (route_id, message_id)
    select route_id, old.id from siding._group_states where waits_behind = old.id limit 1;
    return null;
end $$;
create or replace trigger wake_followers after delete on siding._messages
for each row when (old.tie is not null) execute function siding._wake_followers_later();

-- Makes up to 1,000 of the groups that waited for such a message due again, and returns them. One that a person has locked
-- is left for a later call.
create or replace function siding._wake_followers(p_route integer) returns bigint[]
language plpgsql as $$
declare
    v_places bigint[] := array(select place from siding._wake_ups where route_id = p_route
                               order by place limit 1000 for update skip locked);
    v_groups bigint[];
begin
    v_groups := array(
        select s.group_id
        from siding._wake_ups w,
             lateral (select group_id from siding._group_states where waits_behind = w.message_id for update skip locked) s
        where w.route_id = p_route and w.place = any (v_places)
        limit 1000);
    update siding._group_states
    set waits_behind = null,
        state = case when state = 'waiting' and not by_policy then 'ready' else state end,
        due_at = case when state = 'waiting' and not by_policy then clock_timestamp() else due_at end
    where group_id = any (v_groups);
    delete from siding._wake_ups w
    where w.route_id = p_route and w.place = any (v_places)
      and (select true from siding._group_states where waits_behind = w.message_id limit 1) is null;
    return v_groups;
end $$;
