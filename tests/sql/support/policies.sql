-- Messages for a route with `order` or `dedupe`. Each test case has a group of its own.
set jit = off; -- as the engine's own entry points have it
select pg_temp.step(1, 1, 'acquire');

create function pg_temp.use(policy jsonb) returns void
language sql
begin atomic
    update siding._routes
    set table_only = true,
        ordering = jsonb_populate_record(null::siding._ordering, '{"wait_ms": 3600000, "remember_ms": 3600000, "step": 1}' || policy);
end;

-- Does what the drain does with groups that were left for later.
create function pg_temp.settle() returns boolean
language sql return (select siding._arrange_left(r) from siding._routes r);

-- The group's messages: those in line | those that wait | those that are kept.
create function pg_temp.stands(key text) returns text
language sql
return (select format('%s | %s | %s', string_agg(body, ' ' order by position) filter (where stage is null),
                      string_agg(body, ' ' order by id) filter (where stage in ('waiting', 'unread')),
                      string_agg(body, ' ' order by id) filter (where stage = 'aside'))
        from (select m.id, m.position, m.stage, translate(encode(m.body, 'escape'), '"', '') as body
              from siding._messages m join siding._groups g on g.id = m.group_id where g.spelling = stands.key) m);

-- Stages messages such as 1a and 2b in one step. The digits are the number, version or id, and the whole is the body. A set has
-- two parts. In the linked form, p is the parent, and c and l are the children and their links. Returns how the group then stands.
create function pg_temp.send(key text, bodies text) returns text
language plpgsql as $$
declare
    v_route  siding._routes := (select r from siding._routes r);
    v_policy siding._ordering := v_route.ordering;
begin
    perform siding._park(
        v_route, null, null, array[1], null, array_agg(group_key::bytea order by lane) filter (where is_first),
        array_agg(lane order by place), array_agg(1), array_agg(gen_random_uuid()), array_agg('q'::bytea), array_agg(0),
        array_agg(0::bigint), array_agg(0::bigint), array_agg(null::bytea), array_agg(''::bytea),
        array_agg(body::bytea order by place), array_agg(null::jsonb), null, p_readings => array_agg(reading order by place))
    from (select *, dense_rank() over (order by group_key)::integer as lane,
                 row_number() over (partition by group_key) = 1 as is_first
          from (select body, place, case when body like 'c%' then '(unlinked) ' || key || n else key end as group_key,
                       case v_policy.kind
                           when 'latest' then jsonb_build_object('rank', 0, 'version', n)
                           when 'arrival' then '{"rank": 0}'
                           when 'assemble' then jsonb_build_object('rank', 0, 'role', 'part', 'part', n, 'part_count', 2)
                           when 'linked' then case left(body, 1)
                               when 'p' then '{"rank": 0, "role": "parent", "part": "", "part_count": 2}'
                               else jsonb_build_object('rank', 0, 'part', key || n,
                                                       'role', case left(body, 1) when 'c' then 'child' else 'link' end) end
                           else jsonb_build_object('rank', n)
                       end || jsonb_build_object('dedupe_id', md5(key || n)::uuid) as reading
                from string_to_table(bodies, ' ') with ordinality b (body, place), substring(body from '\d+') n) messages) laned;
    perform pg_temp.settle();
    return pg_temp.stands(key);
end $$;

-- Takes the group's line as delivered.
create function pg_temp.deliver(key text) returns void
language plpgsql as $$
begin
    perform siding._discard(r, array(select id from siding._messages where group_id = g.id and stage is null), null),
            siding._arrange(r, array[g.id], true)
    from siding._routes r, siding._groups g where g.spelling = deliver.key;
end $$;

create function pg_temp.why(key text) returns text
language sql return (select state || ': ' || coalesce(last_error, waiting_for, '') from siding.parked_groups where group_key = key);

create function pg_temp.dropped_on_record(key text) returns text
language sql
return (select coalesce(string_agg(payload_before, ' ' order by id), '') from siding.history where action = 'drop' and group_key = key);

-- The source has been read, without a break, until this long from now.
create function pg_temp.after(key text, span interval) returns void
language plpgsql as $$
declare
    v_read siding._read_span := (now() - interval '1 day', clock_timestamp() + span);
begin
    perform siding._stand(r, array[g.id], array(select w from siding._arrange_sets(r, g.id, v_read) w), v_read, false)
    from siding._routes r, siding._groups g where g.spelling = after.key;
end $$;
