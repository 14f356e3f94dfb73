-- These apply `assemble`. A set is a group's parts; or, in the linked form, its parent and links, with the child of each link. A child
-- waits in a group of its own, since it does not know its parent.

-- The route's waiting children, or links, with this child's id. The oldest comes first.
create or replace function siding._linked(p_route integer, p_role text, p_part text) returns setof siding._messages
language sql stable as $$
    select * from siding._messages m
    where m.part = p_part and m.role = p_role and m.stage = 'waiting' and m.role in ('child', 'link')
      and (select route_id from siding._groups where id = m.group_id) = p_route
    order by m.id
$$;

-- The groups with a link to a child that waits in one of these.
create or replace function siding._parents_of(p_route integer, p_groups bigint[]) returns bigint[]
language plpgsql as $$
begin
    return array(
        select link.group_id
        from unnest(p_groups) g (id),
             lateral (select role, part from siding._staged where of_group = g.id and stage = 'waiting'
                      order by rank, id limit 1) child,
             lateral (select * from siding._linked(p_route, 'link', child.part) offset 0) link
        where child.role = 'child');
end $$;

create or replace function siding._some_of(p_items text[]) returns text
language sql immutable
return array_to_string(p_items[:10], ', ') || case when cardinality(p_items) > 10 then ' and more' else '' end;

-- What an incomplete set lacks, in words.
create or replace function siding._lacking(p_policy siding._ordering, p_parts text[], p_count integer) returns text
language plpgsql immutable as $$
declare
    v_have  integer := cardinality(p_parts);
    v_noun  text := case p_policy.kind when 'linked' then 'link' else 'part' end;
    v_first integer := case when '0' = any (p_parts) then 0 else 1 end;
    v_lacks text[] := array(select n from (select generate_series(v_first, v_first + p_count - 1)::text
                                           except select unnest(p_parts)) lacks (n) order by n::integer);
begin
    return case
        when p_count is null then case p_policy.kind when 'linked' then 'its ' || p_policy.parent_name else 'a part with the count' end
        when v_have > p_count then format('a count that fits: it is %s, with %s', p_count, siding._count_of(v_have, v_noun))
        when v_noun = 'part' and cardinality(v_lacks) = p_count - v_have
            then format('%s %s of %s', case cardinality(v_lacks) when 1 then 'part' else 'parts' end, siding._some_of(v_lacks), p_count)
        else format('%s more of %s', p_count - v_have, siding._count_of(p_count, v_noun))
    end;
end $$;

-- The group's own messages of its oldest set, which ends with the arrival that makes it whole. `lacking` is null then.
create or replace function siding._oldest_set(
    p_policy siding._ordering, p_group bigint, p_before bigint,
    out members bigint[], out parts text[], out lacking text, out has_count boolean, out since timestamptz)
language plpgsql as $$
declare
    v_count   integer;
    v_closing bigint;
begin
    with own as (
        select *, row_number() over (partition by role, part order by id) = 1 as is_first
        from (select id, role, part, part_count, received_at from siding._staged
              where of_group = p_group and stage = 'waiting' order by rank, id limit 30000) oldest
        where role <> 'child' and (id > p_before) is not true
    ), counted as (
        select *, count(*) filter (where role <> 'parent') over (order by id) as have, max(part_count) over (order by id) as wanted
        from own where is_first
    ), closing as materialized (
        select min(id) as id from counted where have = wanted
    )
    select array_agg(c.id order by c.id), coalesce(array_agg(c.part) filter (where c.role <> 'parent'), '{}'),
           max(c.wanted), min(c.received_at), min(closing.id)
    into members, parts, v_count, since, v_closing
    from closing, counted c where (c.id > closing.id) is not true;
    has_count := v_count is not null;
    lacking := case when v_closing is null then siding._lacking(p_policy, parts, v_count) end;
end $$;

-- A body as a value of the document: JSON as it is written, anything else as a string.
create or replace function siding._as_json(p_message siding._messages) returns text
language plpgsql stable as $$
declare
    v_text text := siding._payload_in(p_message, p_message.body);
begin
    return case when siding._format(v_text) = 'JSON' then v_text else coalesce(to_json(v_text)::text, 'null') end;
end $$;

-- Replaces a whole set by its document, at the end of the group's line.
create or replace function siding._assemble(p_route siding._routes, p_group bigint, p_members bigint[]) returns void
language plpgsql as $$
declare
    v_policy   siding._ordering := p_route.ordering;
    v_first    siding._messages;
    v_list     text;
    v_identity bytea;
    v_id       bigint;
    v_size     bigint;
begin
    select '[' || coalesce(string_agg(siding._as_json(message), ',' order by place) filter (where role in ('part', 'child')), '') || ']',
           sha256(string_agg(uuid_send(identity), '' order by place, role))
    into v_list, v_identity
    from (select m as message, m.role, m.identity,
                 -- Parts whose ids are numbers come first, in numeric order.
                 rank() over (order by case when m.part ~ '^-?[0-9]+$' then m.part::numeric end, m.part collate "C") as place
          from siding._messages m where m.id = any (p_members)) ordered;
    select * into v_first from siding._messages m where m.id = any (p_members) order by m.role <> 'parent', m.id limit 1;
    if v_policy.kind = 'linked' then
        v_list := format('{%s:%s,%s:%s}', to_json(v_policy.parent_name), siding._as_json(v_first), to_json(v_policy.child_name), v_list);
    end if;
    -- The identity is shaped as a version 4 UUID, like every idempotency key.
    v_identity := set_byte(set_byte(v_identity, 6, get_byte(v_identity, 6) & 15 | 64), 8, get_byte(v_identity, 8) & 63 | 128);

    insert into siding._messages (group_id, stage, received_at, identity, partition, "offset", timestamp_ms, topic, key, headers, body)
    values (p_group, 'waiting', clock_timestamp(), encode(substr(v_identity, 1, 16), 'hex')::uuid, v_first.partition,
            v_first."offset", v_first.timestamp_ms, v_first.topic, v_first.key,
            siding._headers_without(siding._headers_without(v_first.headers, 'p', '{content_type,content_encoding}'),
                                    'h', '{content-type,ce_datacontenttype}') || siding._header('content-type', 'application/json')
                || siding._encoding_note('UTF-8'),
            convert_to(v_list, 'UTF8'))
    returning id, size into v_id, v_size;
    update siding._groups set parked_count = parked_count + 1, parked_bytes = parked_bytes + v_size where id = p_group;
    -- The engine refuses a part that is not text, but it knows more encodings than PostgreSQL does.
    update siding._messages
    set verdict = 'blocked', failed_at = clock_timestamp(),
        last_error = 'a part is in an encoding that PostgreSQL cannot read, and stands in the document with octal escapes'
    where id = v_id and exists (select from siding._messages m where m.id = any (p_members)
                                  and siding._encoding_in(m, m.body) = 'binary');
    perform siding._line_up(p_route, array[p_group], array[v_id]);

    -- A copy that came before the set was whole is a repeat. Any other belongs to the next set.
    perform siding._discard(p_route, array(
        select id
        from (select id, min(id) over (partition by role, part, fingerprint) as first
              from siding._staged t
              where t.of_group = any (array(select group_id from siding._messages where id = any (p_members)))
                and t.stage = 'waiting' and t.rank = 0 and t.id <= (select max(id) from unnest(p_members) id)) copies
        where id > first and first = any (p_members)), 'repeat');
    perform siding._discard(p_route, p_members, null);
end $$;

-- Moves to the history the children that have had no link, or the links that have had no parent, for too long.
-- Returns what the rest wait for.
create or replace function siding._tend_orphans(p_route siding._routes, p_group siding._staging, p_read siding._read_span)
returns setof siding._wait
language plpgsql as $$
declare
    v_policy  siding._ordering := p_route.ordering;
    v_overdue timestamptz := siding._overdue_from(p_route.id, p_read, v_policy.orphan_ms);
    v_oldest  siding._staged;
    v_expired bigint[];
begin
    if v_overdue is not null and not p_group.is_held and p_group.first_unread is null then
        v_expired := array(
            select m.id from siding._staged m
            where m.of_group = p_group.id and m.stage = 'waiting' and m.received_at <= v_overdue
              and (m.role = 'link' or not exists (select from siding._linked(p_route.id, 'link', m.part))));
        perform siding._remove(p_group.id, v_expired, 'expire', 'an orphan for longer than orphan_timeout', 'siding')
        where cardinality(v_expired) > 0;
    end if;
    select * into v_oldest from siding._staged where of_group = p_group.id and stage = 'waiting' order by rank, id limit 1;
    if not found then
        return;
    elsif v_oldest.role = 'link' then
        return next (p_group.id, 'its ' || v_policy.parent_name, v_oldest.received_at, v_policy.orphan_ms, null::text);
    else
        return next (p_group.id, 'its ' || v_policy.parent_name || ' to be whole',
                     case when v_oldest.received_at <= v_overdue then clock_timestamp() else v_oldest.received_at end,
                     v_policy.orphan_ms, null::text);
    end if;
end $$;

-- The child of each link. `lacking` is null if all are there.
create or replace function siding._children(
    p_route siding._routes, p_parts text[], out children bigint[], out groups bigint[], out lacking text)
language plpgsql as $$
begin
    select coalesce(array_agg(c.id), '{}'), coalesce(array_agg(distinct c.group_id), '{}'),
           (p_route.ordering).child_name || ' ' || siding._some_of(array_agg(p.part order by p.part) filter (where c.id is null))
    into children, groups, lacking
    from unnest(p_parts) p (part) left join lateral (select * from siding._linked(p_route.id, 'child', p.part)
                                                    where conflict is null limit 1) c on true;
end $$;

-- Assembles the group's whole sets, up to 100, and returns what it is left waiting for.
create or replace function siding._arrange_sets(p_route siding._routes, p_group bigint, p_read siding._read_span)
returns setof siding._wait
language plpgsql as $$
declare
    v_policy   siding._ordering := p_route.ordering;
    v_group    siding._staging;
    v_set      record;
    v_children record;
    v_copies   record;
    v_groups   bigint[];
    v_lacking  text;
    v_members  bigint[];
begin
    select * into v_group from siding._staging where id = p_group;
    for i in 1 .. 100 loop
        select * into v_set from siding._oldest_set(v_policy, p_group, least(v_group.first_unread, v_group.first_conflict));
        if v_policy.kind = 'linked' and not v_set.has_count then
            return query select * from siding._tend_orphans(p_route, v_group, p_read) where v_group.first_conflict is null;
            return;
        elsif v_set.members is null then
            return;
        end if;
        v_lacking := v_set.lacking;
        v_members := v_set.members;

        if v_policy.kind = 'linked' then
            select * into v_children from siding._children(p_route, v_set.parts);
            v_lacking := nullif(concat_ws(', and ', v_lacking, v_children.lacking), '');
            v_members := v_members || v_children.children;
            if v_lacking is null then
                -- Another parent may have taken a child before we had its lock.
                exit when cardinality(siding._lock_to_arrange(p_route.id, v_children.groups)) < cardinality(v_children.groups);
                exit when (select count(*) filter (where stage = 'waiting') from siding._messages where id = any (v_members))
                          < cardinality(v_members);
                -- The parents are listed whatever their state is now, since this very call may be about to set them waiting.
                insert into siding._unarranged (route_id, group_id) select p_route.id, unnest(v_children.groups);
            end if;
        end if;
        if v_lacking is null and (select sum(size) from siding._messages where id = any (v_members)) > 128 * 1024 * 1024 then
            v_lacking := 'smaller parts: together they have over 128 MiB';
        end if;

        select * into v_copies from siding._copies_in_set(
            p_route, v_group.key_hash, v_members, v_lacking is null,
            case when not v_group.is_held and v_group.first_unread is null
                 then siding._overdue_from(p_route.id, p_read, v_policy.wait_ms) end);
        if v_copies.dropped is not null then
            v_groups := array(select distinct group_id from siding._messages where id = any (v_copies.dropped) and group_id <> p_group);
            exit when cardinality(siding._lock_to_arrange(p_route.id, v_groups)) < cardinality(v_groups);
            insert into siding._unarranged (route_id, group_id) select p_route.id, unnest(v_groups);
            perform siding._discard(p_route, v_copies.dropped, 'repeat', p_on_record => true);
            continue;
        end if;

        if v_lacking is not null or v_copies.in_doubt is not null then
            return query
            select p_group, coalesce(v_lacking, 'a new ' || siding._some_of(v_copies.in_doubt)),
                   coalesce(v_copies.new_since, v_set.since), v_policy.wait_ms,
                   case when v_lacking is null
                        then format('an earlier document had the same %s; skip what is a late copy, call restart_order to send the '
                                    'set as it is, or set order.assemble.remember to 0s', siding._some_of(v_copies.in_doubt))
                        when v_copies.in_doubt is null or v_copies.new_since is not null
                        then 'the set is incomplete; it lacks ' || v_lacking end
            where v_group.first_conflict is null;
            return;
        end if;
        perform siding._remember_parts(p_route, v_group.key_hash, v_members);
        perform siding._assemble(p_route, p_group, v_members);
    end loop;
    return next (p_group, 'its turn'::text, clock_timestamp(), 100::bigint, null::text);
end $$;
