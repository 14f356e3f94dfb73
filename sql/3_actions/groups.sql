-- Makes groups ready, with fresh attempts. The caller has locked their states.
create or replace function siding._make_ready(p_route siding._routes, p_groups bigint[], p_note text) returns bigint
language plpgsql as $$
begin
    with released as (
        update siding._group_states s
        set state = 'ready', attempts = 0, note = p_note, alert = null, by_policy = false, waiting_for = null,
            -- A release accepts that the group is older than a rewind, or is spread, only if that was the error which the person
            -- could see. Otherwise the drain blocks the group again, with that error.
            released_at = case when greatest(g.head_at, s.head_at, s.released_at) < p_route.rewound_at
                                    and s.last_error is distinct from siding._rewound_error()
                               then s.released_at else clock_timestamp() end,
            spread_released_at = case when s.last_error = siding._spread_error(p_route) then clock_timestamp() else s.spread_released_at end,
            -- The group is due from when its first message came, so that the oldest group goes first.
            due_at = case when not p_route.scheduled_drain or s.due_at is not null or s.state = 'waiting' and not s.by_policy
                               or g.parked_count = g.delivered_count + s.removed_count
                          then least(greatest(g.head_at, s.head_at), clock_timestamp()) end
        from siding._groups g
        where s.group_id = any (p_groups) and g.id = s.group_id
        returning g.id, g.spelling
    )
    insert into siding._history (action, route, group_key, note)
    select 'release', p_route.name, spelling, p_note from released order by id;
    return cardinality(p_groups);
end $$;

create or replace function siding.release(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_was_held boolean;
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    delete from siding._holds h where h.route_id = v_route.id and h.key_hash = v_key_hash;
    v_was_held := found;
    v_group := siding._lock_group(v_route.id, v_key_hash);
    perform siding._check_group(route, group_key, seen, '{head,error}');
    if v_group.id is null and not v_was_held then
        raise exception 'group "%" of route "%" is neither parked nor held', group_key, route
            using errcode = 'SD002', hint = 'It may have been delivered: see siding.history.';
    end if;
    if v_group.id is null then
        insert into siding._history (action, route, group_key, note)
        values ('release', route, siding._spelling(siding._key(group_key)), note);
        return;
    end if;
    -- The outcome of a retry that is under way would undo the release.
    if exists (select from siding._group_states s where s.group_id = v_group.id and s.state in ('retrying', 'blocked')) then
        perform siding._refuse_if_being_sent(v_group.marked_id);
    end if;
    perform siding._make_ready(v_route, array[v_group.id], note);
end $$;
comment on function siding.release is 'Makes a group ready, with fresh attempts, and ends its hold.';

create or replace function siding.release_all(route text, note text default null, seen text default null) returns bigint
language plpgsql as $$
declare
    v_route  siding._routes := siding._find_route(route);
    v_groups bigint[] := siding._lock_failed(v_route.id, null);
begin
    perform siding._check_route(v_route.id, seen, '{failed}');
    return siding._make_ready(v_route, v_groups, note);
end $$;
comment on function siding.release_all is
    'Releases every blocked or retrying group of a route, and returns how many. Held groups stay held.';

create or replace function siding.release_by_reason(route text, reason text, note text default null, seen text default null)
returns bigint
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    -- A script may call this after skip_by_reason, with the same reason. A caller with a version means the groups that it saw.
    return siding._make_ready(v_route, siding._lock_reason(v_route, reason, seen, p_or_former => seen is null), note);
end $$;
comment on function siding.release_by_reason is
    'Releases the groups of one row of failure_reasons or failure_variants, and returns how many. Held groups stay held. '
    'Without seen, it also releases those that had the reason until their failed message was skipped.';

create or replace function siding.hold(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_spelling text := siding._spelling(siding._key(group_key));
    v_now      timestamptz := clock_timestamp();
    v_was_held boolean;
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    insert into siding._holds as h values (v_route.id, v_key_hash, v_spelling, v_now, note)
    on conflict (route_id, key_hash) do update set note = coalesce(excluded.note, h.note)
    returning h.held_at <> v_now into v_was_held;
    v_group := siding._lock_group(v_route.id, v_key_hash);
    if seen <> 'none' then
        perform siding._check_group(route, group_key, seen, '{}');
    elsif seen = 'none' and v_was_held then
        perform siding._refuse_as_held(v_route.name, v_spelling);
    end if;
    update siding._group_states s set state = 'held', due_at = null, by_policy = false, on_record = true where s.group_id = v_group.id;
    insert into siding._history (action, route, group_key, note) values ('hold', route, v_spelling, note);
end $$;
comment on function siding.hold is
    'Pauses a group, parked or not, until it is released. A request under way finishes. A group that parked_groups does not '
    'list has the version none.';
