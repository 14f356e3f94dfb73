-- Gives a stopped route another group_by. `siding apply-group-by` does that for a route with parked messages, in one transaction:
-- _begin_new_group_by, _note_new_keys for each batch that it has read, and _apply_new_group_by. See docs/renaming.md.

create or replace function siding._refuse_new_group_by(p_reason text, p_hint text) returns void
language plpgsql as $$
begin
    raise exception 'group_by cannot change %', p_reason using errcode = 'SD005', hint = p_hint;
end $$;

-- Does nothing if `p_stream` is null.
create or replace function siding._refuse_after_crash(p_stream text) returns void
language plpgsql strict as $$
begin
    perform siding._refuse_new_group_by(
        format('after the reader of %s has crashed or lost its broker, since messages could come again behind later ones', p_stream),
        'run the route with the old group_by and stop it cleanly, or accept that with siding apply-group-by --force');
end $$;

create or replace function siding._refuse_while_in_use(p_route integer) returns void
language plpgsql as $$
begin
    if siding._is_in_use(p_route) then
        perform siding._refuse_new_group_by('while the route is running',
                                            'stop its processes; after a crash, wait for the lease and the target''s timeout');
    end if;
end $$;

-- Keeps everybody from adding to the route's groups until the commit, and ends what only the old keys could tell apart.
create or replace function siding._leave_group_by(p_route integer) returns void
language plpgsql as $$
begin
    perform siding._refuse_while_in_use(p_route); -- before the locks too, which would stall a route that is running
    -- The first lock waits for the engine's calls, and the second for an open enqueue, hold or import.
    perform pg_advisory_xact_lock('siding._routes'::regclass::oid::integer, p_route);
    perform from siding._routes where id = p_route for update;
    perform siding._refuse_while_in_use(p_route);

    -- An owner that is only frozen must take its stream anew, which _attest will not let it. Its cleared messages become doubts.
    update siding._streams set token = null where route_id = p_route and free_at is not null;
    delete from siding._drains where route_id = p_route;
    perform siding._doubt_claims(p_route, array(select id from siding._groups where route_id = p_route and claim is not null));
    -- Nothing says which new group an unanswered request belongs to, so all of them wait for it.
    perform siding._note_doubts(p_route, array[''::bytea], array[''::bytea],
                                array[(select max(ends_at) from siding._doubts where route_id = p_route)]);
end $$;

-- Returns the route's id, or null if it has that group_by already or is unknown.
create or replace function siding._begin_new_group_by(p_name text, p_group_by text, p_force boolean) returns integer
language plpgsql set lock_timeout = '10s' as $$
declare
    v_route siding._routes;
    v_name  text;
begin
    perform siding._commit_durably();
    perform siding._refuse_while_in_use(id) from siding._routes where name = p_name and group_by <> p_group_by;
    -- Another such command may be ahead of this one.
    perform pg_advisory_xact_lock('siding._routes'::regclass::oid::integer, id) from siding._routes
    where name = p_name and group_by <> p_group_by;
    select * into v_route from siding._routes where name = p_name and group_by <> p_group_by;
    if not found then
        return null;
    end if;
    perform siding._leave_group_by(v_route.id);
    perform siding._empty_inbox(v_route);
    perform from siding._group_states where route_id = v_route.id order by group_id for update;
    perform from siding._holds where route_id = v_route.id for update;

    if exists (select from siding._inbox where route_id = v_route.id) then
        perform siding._refuse_new_group_by('while messages are on their way to their groups',
                                            'run siding drain with the old group_by first');
    end if;
    select min(h.spelling) into v_name from siding._holds h
    where h.route_id = v_route.id
      and not exists (select from siding._groups g join siding._messages m on m.group_id = g.id
                      where (g.route_id, g.key_hash) = (h.route_id, h.key_hash));
    if v_name is not null then
        perform siding._refuse_new_group_by(
            format('while group "%s" is held with nothing parked, since nothing tells its new key', v_name),
            'release it, and hold its new key before you start the route');
    end if;
    -- A partition's last messages may not be in its checkpoint.
    select min(name) into v_name from siding._streams where route_id = v_route.id and free_at is not null;
    perform siding._refuse_after_crash(coalesce(v_name, siding._queue_left_open(v_route))) where not p_force;
    return v_route.id;
end $$;

-- A body that has yet to be split has no key to read.
create or replace function siding._messages_to_regroup(p_route integer)
returns table (id bigint, topic bytea, partition integer, source_offset bigint, timestamp_ms bigint, key bytea, headers bytea, body bytea)
language sql stable as $$
    select m.id, m.topic, m.partition, m."offset", m.timestamp_ms, m.key, m.headers, m.body
    from siding._routes r join siding._groups g on g.route_id = r.id join siding._messages m on m.group_id = g.id
    where r.id = p_route and not siding._is_unsplit(r.splits, g.key)
$$;

-- Each element of `p_readings` has an id, an apparent_key, and `place` as admission_append_answers in engine/stages/admission.c writes it.
create or replace function siding._note_new_keys(p_route integer, p_readings jsonb) returns void
language plpgsql as $$
declare
    v_stages boolean := (select (ordering).kind is not null from siding._routes where id = p_route);
begin
    insert into siding._new_keys
    select r.id, m.group_id, new.key, new.key is distinct from g.key, nullif(decode(r.apparent_key, 'hex'), ''),
           coalesce(p.key_error, p.filter_error)
    from jsonb_to_recordset(p_readings) r (id bigint, apparent_key text, place jsonb),
         jsonb_to_record(r.place) p (is_unwanted boolean, filter_error text, key_error text, group_key text),
         lateral (select group_id, identity from siding._messages where id = r.id limit 1) m,
         lateral (select key from siding._groups where id = m.group_id limit 1) g,
         lateral (select case
             -- What has to be staged or dropped is left for a release, after which the drain reads it.
             when g.key = '' and (v_stages or p.is_unwanted or coalesce(p.key_error, p.filter_error) is not null) then g.key
             when p.key_error is not null then null
             when p.group_key is not null then decode(p.group_key, 'hex')
             when substr(g.key, 1, 9) = '(no key) ' then g.key
             else convert_to('(no key) ' || replace(m.identity::text, '-', ''), 'UTF8') -- under missing_key: unordered
         end) new (key);
end $$;

-- The groups that lose or gain a message.
create or replace function siding._groups_to_rebuild(p_route integer) returns bigint[]
language sql stable
return array(
    select old_group_id from siding._new_keys where has_changed
    union
    select g.id from siding._new_keys k join siding._groups g on (g.route_id, g.key_hash) = (p_route, sha256(k.key))
    where k.has_changed);

-- `p_unsettled` has, by the name of each partition, the first offset that is neither delivered nor parked.
create or replace function siding._check_new_keys(p_route siding._routes, p_groups bigint[], p_unsettled jsonb) returns void
language plpgsql as $$
declare
    v_drain_hint constant text := 'put the old group_by back, and drain or skip the parked messages first';
    v_message    bigint;
    v_text       text;
begin
    if cardinality(p_groups) > 0 and (p_route.ordering).kind <> 'arrival'
       or exists (select from siding._staged where of_group = any (p_groups)) then
        perform siding._refuse_new_group_by('for messages that order or dedupe has placed within their old groups', v_drain_hint);
    end if;

    select message_id, error into v_message, v_text from siding._new_keys where key is null order by message_id limit 1;
    if found then
        perform siding._refuse_new_group_by(format('because message %s would have no key: %s', v_message, v_text),
                                            'check the new group_by, or fix or skip that message');
    end if;

    select min(m.id) into v_message from siding._group_states s join siding._messages m using (group_id)
    where s.group_id = any (p_groups) and greatest(m.received_at, s.released_at) < p_route.rewound_at;
    if v_message is not null then
        perform siding._refuse_new_group_by(
            format('while message %s is in doubt after the database has gone back in time', v_message),
            'skip what the target already has, and release the group');
    end if;

    select m.id, u.key into v_message, v_text
    from siding._messages m
    join jsonb_each_text(p_unsettled) u on u.key = encode(m.topic, 'escape') || '/' || m.partition
    where m.group_id in (select id from siding._groups where route_id = p_route.id) and m."offset" > u.value::bigint limit 1;
    if found then
        perform siding._refuse_new_group_by(
            format('while %s has a record left that came before message %s, and may belong to its new group', v_text, v_message),
            'run the route with the old group_by until it has no lag, or accept with --force that such records come late');
    end if;
end $$;

create or replace function siding._apply_new_group_by(
    p_route integer, p_group_by text, p_unsettled jsonb, p_note text,
    out messages_moved bigint, out new_groups bigint, out held_to_check bigint)
language plpgsql set plan_cache_mode = force_custom_plan set jit = off as $$
declare
    v_route  siding._routes := (select r from siding._routes r where r.id = p_route);
    v_groups bigint[];
begin
    analyze siding._new_keys;
    v_groups := siding._groups_to_rebuild(p_route);
    messages_moved := (select count(*) from siding._new_keys where has_changed);
    perform siding._check_new_keys(v_route, v_groups, p_unsettled);
    perform siding._keep_verdicts(v_groups);
    select * into new_groups, held_to_check from siding._rebuild_groups(v_route, v_groups);
    perform siding._tie_anew(v_route, p_group_by);
    delete from siding._new_keys;

    update siding._routes set group_by = p_group_by where id = p_route;
    insert into siding._history (action, route, note, detail)
    values ('apply_group_by', v_route.name, p_note,
            format('from %s to %s; %s moved', v_route.group_by, p_group_by, siding._count_of(messages_moved, 'message')));
end $$;
