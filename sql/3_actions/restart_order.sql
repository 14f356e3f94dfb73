create or replace function siding.restart_order(route text, group_key text, note text default null, seen text default null)
returns void
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_group    siding._groups := siding._lock_group(v_route.id, v_key_hash);
    v_kind     text := (v_route.ordering).kind;
begin
    perform siding._check_group(route, group_key, seen, '{messages}');
    if exists (select from siding._staged m
               where m.of_group = v_group.id
                 and (m.stage = 'aside' and (v_kind <> 'latest' or m.conflict is not null) or v_kind in ('assemble', 'linked'))) then
        update siding._group_states s set is_restarting = true where s.group_id = v_group.id;
        insert into siding._unarranged (route_id, group_id) values (v_route.id, v_group.id);
    elsif v_kind in ('latest', 'event_time')
          and exists (select from siding._marks k where k.route_id = v_route.id and k.key_hash = v_key_hash) then
        -- These policies may drop what is below the mark, so a group that is stuck behind a wrong mark has nothing parked.
        insert into siding._restarts (route_id, key_hash) values (v_route.id, v_key_hash);
    else
        raise exception 'group "%" of route "%" has no message that its order could start again with', group_key, route
            using errcode = 'SD017', hint = 'The column last_error of siding.parked_messages says why each one is kept.';
    end if;
    insert into siding._history (action, route, group_key, note)
    values ('restart_order', route, siding._spelling(siding._key(group_key)), note);
end $$;
comment on function siding.restart_order is
    'Accepts that a group''s sender has started again. What order and dedupe have kept for a person is taken as new, and the '
    'group goes on from there. Skip first whatever of it must not be sent.';

-- A mark is the engine's. It is deleted at the commit, so that the engine waits for no open transaction.
create or replace function siding._forget_mark() returns trigger
language plpgsql as $$
begin
    perform from siding._groups where route_id = new.route_id and key_hash = new.key_hash for update;
    delete from siding._marks where route_id = new.route_id and key_hash = new.key_hash;
    delete from siding._restarts where route_id = new.route_id and key_hash = new.key_hash;
    return null;
end $$;

do $$
begin
    if not exists (select from pg_trigger where tgrelid = 'siding._restarts'::regclass and tgname = 'finish') then
        create constraint trigger finish after insert on siding._restarts
        deferrable initially deferred for each row execute function siding._forget_mark();
    end if;
end $$;
