-- Gives a role exactly the rights that its levels need: any of 'sender', 'viewer', 'operator' and 'engine'. Each view and function
-- then checks the route by itself.
create or replace function siding._give_rights(p_role regrole, p_levels text[]) returns void
language plpgsql as $$
declare
    v_views    constant text := array_to_string(siding._views(), ', ');
    v_editable constant text := 'siding.parked_groups, siding.parked_messages';
    v_levels   constant text[] := p_levels || case when 'operator' = any (p_levels) then array['sender', 'viewer']
                                                   when 'engine' = any (p_levels) then array['viewer'] end
                                           || case when p_levels && '{sender,operator,engine}' then array['writer'] end;
    v_function record;
begin
    execute format(case when v_levels <> '{}' then 'grant usage on schema siding to %1$s; grant select on siding._schema to %1$s'
                        else 'revoke usage on schema siding from %1$s; revoke select on siding._schema from %1$s' end, p_role);
    execute format(case when 'viewer' = any (v_levels) then 'grant select on %s to %s'
                        else 'revoke select on %s from %s' end, v_views, p_role);
    -- DELETE is granted only so that it can be refused with a hint.
    execute format(case when 'operator' = any (v_levels) then 'grant update, delete on %s to %s'
                        else 'revoke update, delete on %s from %s' end, v_editable, p_role);
    for v_function in select * from siding._functions() where audience is not null loop
        execute format(case when v_function.audience = any (v_levels)
                            then 'grant execute on function %s to %s' else 'revoke execute on function %s from %s' end,
                       v_function.signature, p_role);
    end loop;
end $$;

-- Gives a login the rights that its grants need.
create or replace function siding._set_rights(p_login regrole) returns void
language plpgsql as $$
begin
    -- Rights on one object cannot be changed by two transactions at once.
    perform pg_advisory_xact_lock('siding._grants'::regclass::oid::integer, 0);
    if exists (select from pg_roles where oid = p_login) then
        perform siding._give_rights(p_login, array(select level from siding._grants where login = p_login));
    end if;
end $$;

create or replace function siding._find_login(p_name text) returns regrole
language plpgsql stable as $$
declare
    v_login regrole := (select oid from pg_roles where rolname = p_name);
begin
    if v_login is null then
        raise exception 'there is no login "%"', p_name using errcode = 'SD015', hint = 'Create it with CREATE ROLE first.';
    end if;
    if p_name in ('siding_viewer', 'siding_operator', 'siding_engine')
       or v_login = (select relowner from pg_class where oid = 'siding._routes'::regclass) then
        raise exception '"%" has its rights over all routes', p_name using errcode = 'SD006';
    end if;
    return v_login;
end $$;

create or replace function siding.grant_route(route text, login text, level text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 3);
    v_login regrole := siding._find_login(login);
begin
    if level is null or level not in ('sender', 'viewer', 'operator') then
        raise exception 'the level is "%", not sender, viewer or operator', level using errcode = 'SD006';
    end if;
    insert into siding._grants values (v_route.id, v_login, level)
    on conflict on constraint _grants_pkey do update set level = excluded.level;
    perform siding._set_rights(v_login);
    insert into siding._history (action, route, note, detail) values ('grant', route, note, format('%s as %s', login, level));
end $$;
comment on function siding.grant_route is
    'Lets a login, or every member of a role, enqueue to (sender), see (viewer) or repair (operator) one route. For the schema''s owner.';

create or replace function siding.revoke_route(route text, login text, note text default null) returns void
language plpgsql as $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 3);
    v_login regrole := siding._find_login(login);
begin
    delete from siding._grants g where g.route_id = v_route.id and g.login = v_login;
    if not found then
        raise exception '"%" has no grant of route "%"', login, route using errcode = 'SD002';
    end if;
    perform siding._set_rights(v_login);
    insert into siding._history (action, route, note, detail) values ('revoke', route, note, login);
end $$;
comment on function siding.revoke_route is 'Takes back what grant_route gave. For the schema''s owner.';
