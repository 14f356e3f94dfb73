-- Returns whether the route had anything of the group.
create or replace function siding._erase(p_route siding._routes, p_group_key text, p_note text, p_seen text default null)
returns boolean
language plpgsql as $$
declare
    v_key_hash  bytea := siding._key_hash(p_group_key);
    v_spelling  text := siding._spelling(siding._key(p_group_key));
    v_group     siding._groups;
    v_messages  bigint[];
    v_bytes     bigint;
    v_regrouped bigint[];
    v_was_held  boolean;
    v_rows      bigint;
    v_saw_count bigint;
    v_saw_hold  boolean;
begin
    perform siding._lock_group(p_route.id, v_key_hash);
    -- The check comes first, because erasing removes what it reads. What was erased is then compared with what was checked.
    if p_seen <> 'none' then
        select g.message_count, g.state = 'held' into v_saw_count, v_saw_hold
        from siding.parked_groups g where g.route = p_route.name and g.group_key = v_spelling;
        perform siding._check_group(p_route.name, p_group_key, p_seen, '{messages}');
    end if;
    delete from siding._holds h where h.route_id = p_route.id and h.key_hash = v_key_hash;
    v_was_held := found;
    if p_seen is not null and v_was_held and v_saw_hold is not true then
        perform siding._refuse_as_held(p_route.name, v_spelling);
    end if;
    -- The inbox is emptied before the group, so a message that the engine is moving now is found in one or the other.
    with gone as (
        delete from siding._inbox i where i.route_id = p_route.id and i.key_hash = v_key_hash returning i.id
    )
    select array_agg(id) into v_regrouped from gone;

    v_group := siding._lock_group(p_route.id, v_key_hash);
    v_messages := siding._all_messages(v_group.id);
    with gone as (delete from siding._messages m where m.id = any (v_messages) returning m.size)
    select coalesce(sum(size), 0) into v_bytes from gone;
    update siding._group_states s
    set state = 'ready', due_at = clock_timestamp(), last_error = null, last_response = null, reason = null, note = null,
        former_error = null, former_reason = null, waiting_for = null, gap_passed_to = null, is_restarting = false
    where s.group_id = v_group.id;
    set constraints siding.finish deferred;
    insert into siding._erasures values (p_route.id, v_key_hash);
    perform siding._count_removed(v_group.id, cardinality(v_messages), v_bytes);
    v_messages := v_messages || v_regrouped;
    if p_seen is not null and cardinality(v_messages) <> coalesce(v_saw_count, 0) then
        perform siding._refuse_as_stale('messages have come or gone, and it now has ' || cardinality(v_messages));
    end if;

    -- Who did what and when stays. So that a regrouped message leaves nothing under (no key), its rows go too.
    -- A message that a person has only moved out of here was never this group's.
    update siding._history h
    set group_key = null, note = null, detail = 'erased', payload_before = null, payload_after = null, origin = null,
        key = null, headers = null
    where h.id = any (array(
        with own as materialized (
            select o.id, o.message_id,
                   o.action = 'regroup' and (o.detail not like 'to %' or o.detail = 'to the group that it now names') as is_move
            from siding._history o
            where o.route = p_route.name and o.group_key = v_spelling
        )
        select own.id from own
        union all
        select o.id from siding._history o
        where exists (select from own where own.is_move) and o.route = p_route.name
          and o.message_id in (select own.message_id from own where own.is_move)));
    get diagnostics v_rows = row_count;

    if v_rows = 0 and v_group.id is null and not v_was_held and cardinality(v_messages) = 0
       and not exists (select from siding._marks k where k.route_id = p_route.id and k.key_hash = v_key_hash)
       and not exists (select from siding._traffic t where t.route_id = p_route.id and t.kind = 'group' and sha256(t.name) = v_key_hash)
       and not exists (select from siding._dedupe_ids s where s.route_id = p_route.id and s.key_hash = v_key_hash) then
        return false;
    end if;
    insert into siding._history (action, route, note, detail)
    values ('erase', p_route.name, p_note,
            format('%s and %s', siding._count_of(cardinality(v_messages), 'parked message'),
                   siding._count_of(v_rows, 'history row'))
                || coalesce('; message ids ' || nullif(array_to_string(v_messages[:1000], ', '), ''), '')
                || case when cardinality(v_messages) > 1000 then ' and more' else '' end);
    return true;
end $$;

create or replace function siding.erase(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route, p_even_dropped => true);
    v_found boolean;
begin
    -- The children that its links name are its data too.
    perform siding._erase(v_route, child.spelling, note)
    from (select distinct c.spelling
          from siding._groups g
          join siding._staged link on link.of_group = g.id and link.stage = 'waiting' and link.role = 'link'
          cross join siding._linked(v_route.id, 'child', link.part) m
          join siding._groups c on c.id = m.group_id and c.id <> g.id
          where g.route_id = v_route.id and g.key_hash = siding._key_hash(group_key) order by 1) child;
    v_found := siding._erase(v_route, group_key, note, seen);
    if v_route.splits then
        v_found := siding._erase(v_route, siding._spelling('(unsplit) '::bytea || siding._key(group_key)), note) or v_found;
    end if;
    for v_route in select * from siding._routes r where r.name = siding._dead_letter_name(route) loop
        v_found := siding._erase(v_route, group_key, note) or v_found;
    end loop;
    if not v_found then
        raise exception 'route "%" holds nothing of that group', route
            using errcode = 'SD002', hint = 'If the key is spelled right, there is nothing to erase.';
    end if;
end $$;
comment on function siding.erase is
    'Removes a group''s key, payloads, headers, errors and notes from every table, parked or not, and leaves a '
    'receipt in the history. Its parked messages and dead letters are never delivered, and its hold ends. A group that '
    'parked_groups does not list has the version none.';

-- The group's own row, its mark and its ids are the engine's. They are deleted at the commit, so that the engine waits
-- for no open transaction. If new messages have come meanwhile, the row stays for them.
create or replace function siding._finish_erasure() returns trigger
language plpgsql as $$
begin
    update siding._routes set erased_at = clock_timestamp() where id = new.route_id;
    delete from siding._traffic where route_id = new.route_id and kind = 'group' and sha256(name) = new.key_hash;
    delete from siding._dedupe_ids where route_id = new.route_id and key_hash = new.key_hash;
    perform from siding._groups where route_id = new.route_id and key_hash = new.key_hash for update;
    perform siding._doubt_claims(new.route_id, array(
        select g.id from siding._groups g
        where g.route_id = new.route_id and g.key_hash = new.key_hash
          and not exists (select from siding._messages m where m.group_id = g.id)));
    delete from siding._groups g
    where g.route_id = new.route_id and g.key_hash = new.key_hash
      and not exists (select from siding._messages m where m.group_id = g.id);
    delete from siding._marks where route_id = new.route_id and key_hash = new.key_hash;
    delete from siding._older_fingerprints where route_id = new.route_id and key_hash = new.key_hash;
    delete from siding._erasures where route_id = new.route_id and key_hash = new.key_hash;
    return null;
end $$;

do $$
begin
    if not exists (select from pg_trigger where tgrelid = 'siding._erasures'::regclass and tgname = 'finish') then
        create constraint trigger finish after insert on siding._erasures
        deferrable initially deferred for each row execute function siding._finish_erasure();
    end if;
end $$;
