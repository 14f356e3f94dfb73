-- Who is asking, and what they may do. Inside a definer function current_user is the owner, so the caller is
-- taken from the session.

create or replace function siding._caller_has(p_role oid) returns boolean
language sql stable
return coalesce(pg_has_role(coalesce(nullif(current_setting('role'), 'none'), session_user)::name, p_role, 'usage'), false);

-- 3 for the schema's owner, 2 for an operator of all routes, 1 for a viewer of all routes, or else 0.
create or replace function siding._rank() returns integer
language sql stable
return case
    when siding._caller_has((select relowner from pg_class where oid = 'siding._routes'::regclass)) then 3
    when siding._caller_has(to_regrole('siding_operator')) then 2
    when siding._caller_has(to_regrole('siding_viewer')) or siding._caller_has(to_regrole('siding_engine')) then 1
    else 0
end;

-- The ids of the routes that the caller may enqueue to ('sender'), see ('viewer') or repair ('operator').
create or replace function siding._routes_for(p_level text) returns integer[]
language plpgsql stable as $$
declare
    v_everywhere boolean := siding._rank() >= case p_level when 'viewer' then 1 else 2 end;
begin
    return array(
        select r.id from siding._routes r
        -- A grant of "orders" covers "orders/dead-letter".
        where v_everywhere or exists (select from siding._grants g join siding._routes granted on granted.id = g.route_id
                                      where granted.name in (r.name, split_part(r.name, '/', 1))
                                        and g.level in (p_level, 'operator') and siding._caller_has(g.login)));
end $$;

-- Returns the names of the same routes.
create or replace function siding._visible_routes(p_level text default 'viewer') returns text[]
language plpgsql stable as $$
declare
    v_routes integer[] := siding._routes_for(p_level);
begin
    return array(select name from siding._routes where id = any (v_routes));
end $$;
