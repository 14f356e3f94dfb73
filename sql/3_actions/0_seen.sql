-- Refuses an action whose caller has seen something that no longer stands. The views parked_groups, failure_reasons and
-- routes have a `version`, and an action gets it back as `seen`. Without that, nothing is checked.
--
-- A version is the id of a history row, after which the caller knows of nothing, and then a digest for each aspect of the
-- row. An action names the aspects that it depends on, so that a group can be released while its messages keep coming.
-- It takes its locks and finds its messages first, and checks afterwards: the engine may add to a locked group.

-- Lists what people have decided about a group. Find it by both `key_start` and `group_key`. The expressions leave only
-- _history_decisions to serve that, which gives the newest row at once.
create or replace view siding._decisions as
select id + 0 as id, occurred_at, actor, action, route, left(group_key, 200) as key_start, group_key || '' as group_key,
       message_id, note
from siding._history
where action in ('hold', 'release', 'note', 'fix', 'skip', 'regroup', 'pass_gap', 'restart_order');

create or replace view siding._route_decisions as
select id + 0 as id, occurred_at, actor, action, route, note from siding._history
where action in ('pause', 'resume', 'reset', 'drop_route');

create or replace view siding._newest as
select (select coalesce(max(id), 0) from siding._history) as history_id, (select last_value from siding._messages_id_seq) as message_id;

-- This serves the view `routes`. A pause is that of the person who began it, whoever has repeated it since.
create or replace view siding._route_versions as
select r.id as route_id, began.actor as paused_by, began.note as pause_note,
       -- The parts that siding._check_route compares. The failed groups of all routes are read in one pass.
       format('%s.%s.%s.%s', (select history_id from siding._newest),
              to_hex(hashtext(format('%s %s %s', (select max(d.id) from siding._route_decisions d where d.route = r.name), r.halt_reason,
                                     (select count(*) from siding._streams s
                                      where s.route_id = r.id and s.resets >= r.resets and s.halt_reason is not null)))),
              (select jsonb_object_agg(route_id, to_hex(digest))
               from (select route_id, bit_xor(hashint8extended(group_id, removed_count + fix_count + hashtext(coalesce(reason, ''))
                                                                         + hashfloat8(date_part('epoch', released_at)))) as digest
                     from siding._group_states where state in ('blocked', 'retrying') group by route_id) failed) ->> r.id::text,
              (select to_hex(sum(hashfloat8(date_part('epoch', h.held_at)))) from siding._holds h where h.route_id = r.id)) as version
from siding._routes r
left join lateral (select d.actor, d.note from siding._route_decisions d
                   where r.paused_at is not null and d.route = r.name and d.action = 'pause' and d.occurred_at >= r.paused_at
                   order by d.id limit 1) began on true;

create or replace function siding._parts_of_version(p_version text, p_count integer) returns text[]
language plpgsql immutable as $$
begin
    if p_version !~ format('^\d{1,18}(\.[0-9a-f]*){%s}$', p_count - 1) then
        raise exception '"%" is not a version of what this action changes', left(p_version, 100)
            using errcode = 'SD006',
                  hint = 'Take it from the column version of parked_groups, failure_reasons or routes. A message has that of its group.';
    end if;
    return string_to_array(p_version, '.');
end $$;

-- Who did what in these history rows: the newest three, oldest first. Null if there are none.
create or replace function siding._word_changes(p_rows bigint[]) returns text
language plpgsql stable as $$
begin
    if cardinality(p_rows) = 0 then
        return null;
    end if;
    return (
        select case when cardinality(p_rows) > 3 then 'among other changes, ' else '' end
               || string_agg(format('%s %s at %s%s', actor, deed, siding._word_time(occurred_at),
                                    ' ("' || case when length(note) > 100 then left(note, 100) || '...' else note end || '")'),
                             '; ' order by id)
        from (select * from siding._history where id = any (p_rows) order by id desc limit 3) h,
             lateral (select case action
                 when 'hold' then 'held the group'
                 when 'release' then 'released the group'
                 when 'note' then 'changed the note'
                 when 'fix' then 'corrected message ' || message_id::text
                 when 'skip' then 'skipped message ' || message_id::text
                 when 'regroup' then 'moved message ' || message_id::text
                 when 'pass_gap' then 'gave up on ' || detail
                 when 'restart_order' then 'restarted the order'
                 when 'pause' then 'paused the route'
                 when 'resume' then 'resumed the route'
                 when 'reset' then 'reset the route'
                 when 'drop_route' then 'removed the route'
             end) words (deed));
end $$;

create or replace function siding._refuse_as_stale(p_change text) returns void
language plpgsql as $$
begin
    raise exception 'this has changed since you looked, so nothing was done: %', p_change
        using errcode = 'SD011', hint = 'Look again, and repeat the action if it is still right.';
end $$;

-- Raises for a caller who saw no hold on a group that has one.
create or replace function siding._refuse_as_held(p_route text, p_spelling text) returns void
language plpgsql as $$
begin
    perform siding._refuse_as_stale(coalesce(siding._word_changes(array(
        select d.id from siding._decisions d
        where d.key_start = left(p_spelling, 200) and d.group_key = p_spelling and d.route = p_route and d.action = 'hold'
        order by d.id desc limit 1)), 'the group is held'));
end $$;

-- Any decision about the group counts. `p_aspects` may add its 'head' message, its 'error', its 'gap' and all its 'messages'.
-- An UPDATE of the view calls it for each group, and planning would take most of its time.
create or replace function siding._check_group(p_route text, p_group_key text, p_seen text, p_aspects text[]) returns void
language plpgsql strict set plan_cache_mode = force_generic_plan as $$
declare
    v_spelling text := siding._spelling(siding._key(p_group_key));
    v_seen     text[] := siding._parts_of_version(p_seen, 5);
    v_group    record;
    v_now      text[];
    v_change   text;
begin
    select g.version, g.message_count, g.head_message_id, g.reason, g.gap into v_group
    from siding.parked_groups g where g.route = p_route and g.group_key = v_spelling;
    v_now := string_to_array(coalesce(v_group.version, '0....'), '.');
    v_change := coalesce(
        siding._word_changes(array(
            select d.id from siding._decisions d
            where d.key_start = left(v_spelling, 200) and d.group_key = v_spelling and d.route = p_route and d.id > v_seen[1]::bigint
            order by d.id desc limit 4)),
        case
            -- A held group that was empty is expected to collect messages.
            when 'head' = any (p_aspects) and v_seen[2] not in ('', v_now[2])
                then coalesce('its first message is now ' || v_group.head_message_id, 'its messages have left the error table')
            when 'error' = any (p_aspects) and v_now[3] not in ('', v_seen[3]) then 'it has since stopped with: ' || v_group.reason
            when 'gap' = any (p_aspects) and v_seen[4] <> v_now[4] then coalesce('it now lacks ' || v_group.gap, 'it no longer has a gap')
            when 'messages' = any (p_aspects) and v_seen[5] <> v_now[5]
                then 'messages have come or gone, and it now has ' || coalesce(v_group.message_count, 0)
        end);
    perform siding._refuse_as_stale(v_change) where v_change is not null;
end $$;

-- For the views failure_reasons and failure_variants. The digest covers which groups have the reason, and whether any has
-- lost a message or had one corrected. The last part is the newest message that skip_by_reason may then take.
create or replace function siding._reason_version(newest siding._newest, digest bigint) returns text
language sql immutable
return (newest).history_id::text || '.' || to_hex(digest) || '.' || (newest).message_id::text;

create or replace function siding._check_reason(p_route siding._routes, p_reason text, p_seen text) returns void
language plpgsql as $$
declare
    v_seen text[] := siding._parts_of_version(p_seen, 3);
    v_row  record;
begin
    if p_seen is null then
        return;
    end if;
    select to_hex(bit_xor(f.digest)) as digest, count(*) as group_count into v_row from siding._failed_groups f
    where f.route_id = p_route.id and siding._has_reason(f.reason, f.last_error, p_reason);
    if v_row.digest is distinct from v_seen[2] then
        perform siding._refuse_as_stale(concat_ws('; ',
            siding._word_changes(array(
                select d.id
                from siding._group_states s join siding._groups g on g.id = s.group_id,
                     lateral (select d.id from siding._decisions d
                              where d.key_start = left(g.spelling, 200) and d.group_key = g.spelling and d.route = p_route.name
                                and d.id > v_seen[1]::bigint
                              order by d.id desc limit 4) d
                where s.route_id = p_route.id and siding._has_reason(s.reason, s.last_error, p_reason))),
            'that reason now applies to ' || siding._count_of(v_row.group_count, 'group')));
    end if;
end $$;

-- Locks the route. Any decision about it counts, and so does a halt. `p_aspects` may add its 'failed' groups and its 'holds'.
create or replace function siding._check_route(p_route integer, p_seen text, p_aspects text[]) returns void
language plpgsql strict as $$
declare
    v_seen  text[] := siding._parts_of_version(p_seen, 4);
    v_now   text[];
    v_route siding._routes;
begin
    select * into v_route from siding._routes where id = p_route for no key update;
    select string_to_array(version, '.') into v_now from siding._route_versions where route_id = p_route;
    if v_seen[2] <> v_now[2] then
        perform siding._refuse_as_stale(coalesce(
            siding._word_changes(array(select d.id from siding._route_decisions d
                                       where d.route = v_route.name and d.id > v_seen[1]::bigint order by d.id desc limit 4)),
            'Siding has halted the route: ' || (select cause from siding.routes where route = v_route.name and state = 'halted'),
            'the route is not as it was'));
    end if;
    if 'failed' = any (p_aspects) and v_seen[3] <> v_now[3] or 'holds' = any (p_aspects) and v_seen[4] <> v_now[4] then
        perform siding._refuse_as_stale(concat_ws('; ',
            siding._word_changes(array(select d.id from siding._decisions d
                                       where d.route = v_route.name and d.id > v_seen[1]::bigint order by d.id desc limit 4)),
            'the route now has ' || case when 'holds' = any (p_aspects)
                then siding._count_of((select count(*) from siding._holds where route_id = p_route), 'hold')
                else siding._count_of((select count(*) from siding._failed_groups where route_id = p_route), 'failed group') end));
    end if;
end $$;
