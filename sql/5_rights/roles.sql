-- Returns null if the role is missing and cannot be created. Roles belong to the whole server, so another database's
-- migration may be first. Its role is in pg_roles a moment before GRANT can find it, so that is waited for, up to 10 s.
create or replace function siding._ensure_role(p_name text) returns regrole
language plpgsql as $$
begin
    for v_try in 1 .. 1000 loop
        exit when to_regrole(p_name) is not null;
        begin
            execute format('create role %I nologin', p_name);
        exception
            when insufficient_privilege or duplicate_object then exit;
            when unique_violation then perform pg_sleep(0.01);
        end;
    end loop;
    return to_regrole(p_name);
end $$;
revoke all on function siding._ensure_role from public;

-- Creates the three roles if it may, and gives them and every granted login their rights. `siding migrate` calls it
-- each time. Returns the roles that are still missing, or null.
create or replace function siding._set_up_roles() returns text
language plpgsql as $$
declare
    v_level   text;
    v_role    regrole;
    v_missing text;
begin
    perform pg_advisory_xact_lock('siding._grants'::regclass::oid::integer, 0);
    foreach v_level in array array['viewer', 'operator', 'engine'] loop
        v_role := siding._ensure_role('siding_' || v_level);
        if v_role is not null then
            perform siding._give_rights(v_role, array[v_level]);
        else
            v_missing := concat_ws(', ', v_missing, 'siding_' || v_level);
        end if;
    end loop;

    delete from siding._grants where login::oid not in (select oid from pg_roles);
    perform siding._set_rights(login) from (select distinct login from siding._grants) logins;
    return v_missing;
end $$;
revoke all on function siding._set_up_roles from public;
