-- Creates the three roles if it may, and gives them and every granted login their rights. `siding migrate` calls it
-- each time. Returns the roles that are still missing, or null.
create or replace function siding._set_up_roles() returns text
language plpgsql as $$
declare
    v_level   text;
    v_missing text;
begin
    perform pg_advisory_xact_lock('siding._grants'::regclass::oid::integer, 0);
    foreach v_level in array array['viewer', 'operator', 'engine'] loop
        begin
            if to_regrole('siding_' || v_level) is null then
                execute format('create role %I nologin', 'siding_' || v_level);
            end if;
        exception when insufficient_privilege or duplicate_object or unique_violation then
            null; -- roles belong to the whole server, so another database's migration may have been first
        end;
        if exists (select from pg_roles where rolname = 'siding_' || v_level) then
            perform siding._give_rights(oid, v_level) from pg_roles where rolname = 'siding_' || v_level;
        else
            v_missing := concat_ws(', ', v_missing, 'siding_' || v_level);
        end if;
    end loop;

    delete from siding._grants where login::oid not in (select oid from pg_roles);
    perform siding._set_rights(login) from (select distinct login from siding._grants) logins;
    return v_missing;
end $$;
revoke all on function siding._set_up_roles from public;
