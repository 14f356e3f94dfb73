create or replace function siding._known_route(p_name text, p_group_by text, p_scheduled boolean) returns siding._routes
language plpgsql as $$
declare
    v_route siding._routes;
begin
    select * into v_route from siding._routes where name = p_name;
    if not found then
        insert into siding._routes (name, group_by, scheduled_drain) values (p_name, p_group_by, p_scheduled)
        on conflict (name) do nothing;
        select * into strict v_route from siding._routes where name = p_name;
        insert into siding._route_activity (route_id) values (v_route.id) on conflict do nothing;
    end if;
    return v_route;
end $$;

-- Whether a process runs or drains the route, or has done so lately enough to have a request open.
create or replace function siding._is_in_use(p_route integer) returns boolean
language plpgsql as $$
begin
    return exists (select from siding._processes where route_id = p_route and expires_at > clock_timestamp())
        or exists (select from siding._streams where route_id = p_route and free_at > clock_timestamp())
        or exists (select from siding._drains where route_id = p_route and free_at > clock_timestamp())
        or exists (select from siding._feeds where route_id = p_route and free_at > clock_timestamp());
end $$;

-- Names a queue whose last reader crashed or lost its connection, so that settled messages may come again. Their receipts are made from
-- their groups, and so are valid only under the same group_by.
create or replace function siding._queue_left_open(p_route siding._routes) returns text
language sql stable
return (select min(name) from siding._streams
        where route_id = (p_route).id and (p_route).traits.type = 'queue' and (free_at is not null or is_in_use));

-- What engine/store/changes.c needs to know, to say beforehand whether _register would refuse a route's settings.
create or replace function siding._stored_settings(p_name text)
returns table (group_by text, order_kind text, splits boolean, has_messages boolean, has_holds boolean, is_in_use boolean,
               has_open_queue boolean)
language plpgsql as $$
begin
    return query
    select r.group_by, (r.ordering).kind, r.splits, siding._has_messages(r.id),
           exists (select from siding._holds h where h.route_id = r.id), siding._is_in_use(r.id),
           siding._queue_left_open(r) is not null
    from siding._routes r where r.name = p_name;
end $$;

-- Makes the route known, or brings its settings up to date. Returns its id.
create or replace function siding._register(
    p_name text, p_group_by text, p_scheduled boolean, p_maintenance jsonb, p_after_attempts integer, p_history_ms bigint,
    p_payloads_ms bigint, p_record_deliveries boolean, p_consumer_group text, p_has_dead_letter boolean, p_ordering jsonb,
    p_table_only boolean, p_source text, p_splits boolean, p_traits jsonb)
returns integer
language plpgsql set lock_timeout = '10s' as $$
declare
    v_route       siding._routes;
    v_dead_letter integer;
    v_ordering    siding._ordering := jsonb_populate_record(null::siding._ordering, p_ordering);
    v_traits      siding._source_traits := jsonb_populate_record(null::siding._source_traits, p_traits);
begin
    perform siding._in_maintenance(p_maintenance, now()); -- raises on a zone that this server does not know

    v_route := siding._known_route(p_name, p_group_by, p_scheduled);
    if p_has_dead_letter then
        v_dead_letter := (siding._known_route(siding._dead_letter_name(p_name), '', false)).id;
    end if;

    if v_route.group_by <> p_group_by then
        perform siding._leave_group_by(v_route.id);
        if siding._has_messages(v_route.id) or exists (select from siding._holds where route_id = v_route.id) then
            raise exception 'group_by cannot change from "%" to "%" while groups are parked or held', v_route.group_by, p_group_by
                using errcode = 'SD005', hint = 'run siding apply-group-by, or put the old group_by back';
        end if;
        perform siding._refuse_after_crash(siding._queue_left_open(v_route));
        -- group_by is written only here, because a process that has read the old value must not write it back over a newer one.
        update siding._routes set group_by = p_group_by where id = v_route.id;
    end if;

    if (v_route.ordering).kind is distinct from v_ordering.kind or v_route.splits <> p_splits then
        perform from siding._routes where id = v_route.id for update;
        if siding._has_messages(v_route.id) then
            raise exception 'the kind of order, or whether there is a policy or a split at all, cannot change while messages are parked'
                using errcode = 'SD005', hint = 'put the old settings back, and drain or skip the parked messages first';
        end if;
    end if;

    -- The row is written only on a change, so that a start does not wait for somebody's open pause().
    update siding._routes
    set (dropped, scheduled_drain, maintenance, after_attempts, history_ms, payloads_ms, record_deliveries,
         consumer_group, dead_letter_id, ordering, table_only, source, splits, traits)
      = (false, p_scheduled, p_maintenance, p_after_attempts, p_history_ms, p_payloads_ms, p_record_deliveries,
         p_consumer_group, v_dead_letter, v_ordering, p_table_only, p_source, p_splits, v_traits)
    where id = v_route.id
      and (dropped, scheduled_drain, maintenance, after_attempts, history_ms, payloads_ms, record_deliveries,
           consumer_group, dead_letter_id, ordering, table_only, source, splits, traits)
          is distinct from
          (false, p_scheduled, p_maintenance, p_after_attempts, p_history_ms, p_payloads_ms, p_record_deliveries,
           p_consumer_group, v_dead_letter, v_ordering, p_table_only, p_source, p_splits, v_traits);

    if v_route.ordering is distinct from v_ordering then
        insert into siding._unarranged (route_id, group_id)
        select route_id, group_id from siding._group_states where route_id = v_route.id and by_policy;
    end if;
    if v_route.scheduled_drain and not p_scheduled then
        update siding._group_states set due_at = now()
        where route_id = v_route.id and state in ('ready', 'retrying') and due_at is null;
    end if;
    return v_route.id;
end $$;

-- Stores the route's `encoding`. `p_code_pages` has the characters of single-byte encodings, by their names.
create or replace function siding._register_encoding(p_route integer, p_encoding text, p_code_pages jsonb) returns void
language plpgsql set lock_timeout = '10s' as $$
begin
    -- The pages are sorted, so that two processes that start together cannot deadlock.
    insert into siding._code_pages
    select siding._encoding_name(key), value from jsonb_each_text(p_code_pages) order by 1
    on conflict (name) do nothing;
    update siding._routes set encoding = p_encoding where id = p_route and encoding is distinct from p_encoding;
end $$;
