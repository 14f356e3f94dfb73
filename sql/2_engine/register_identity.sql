-- These tell one route from another. engine/store/claim.c judges a file's route against _known_routes(), and _claim_route() then
-- records the result. See docs/renaming.md.

-- Changes whenever a route is added, renamed or dropped, or its inputs change.
create or replace function siding._routes_version() returns text
language sql stable
return (select encode(sha256(convert_to(coalesce(string_agg(line, ' ' order by line), ''), 'UTF8')), 'hex')
        from (select (id, name, dropped, source)::text from siding._routes
              union all
              select i::text from siding._inputs i) lines (line));

-- A row for each input of each route, or one with null inputs. Dead-letter routes go with their owners, and are left out.
-- So is the row that _note_stop has made for a route that was never accepted; drop_route would have counted a reset.
create or replace function siding._known_routes()
returns table (route text, former_names text, identity_name text, consumer_group text, source text, is_dropped boolean,
               has_groups boolean, is_running boolean, input text, address text, input_group text, target text,
               is_given_up boolean, version text)
language plpgsql stable as $$
begin
    return query
    with known as materialized (
        select r.*, siding._has_messages(r.id) or exists (select from siding._holds h where h.route_id = r.id) as has_groups,
               exists (select from siding._processes p where p.route_id = r.id and p.expires_at > clock_timestamp()) as is_running
        from siding._routes r where strpos(r.name, '/') = 0 and not (r.dropped and r.resets = 0)
    )
    select k.name, array_to_string(k.former_names, ','), k.identity_name, k.consumer_group, k.source,
           k.dropped and not k.has_groups, k.has_groups, k.is_running,
           i.name, i.address, i.consumer_group, i.target, i.is_given_up, (select siding._routes_version())
    from known k left join siding._inputs i on i.route_id = k.id
    order by k.name, i.name, i.address;
end $$;

-- Whether the route's rows already say that it reads each of these inputs at each of these addresses.
create or replace function siding._has_inputs(
    p_route integer, p_inputs text[], p_addresses text[], p_consumer_group text, p_target text)
returns boolean
language sql stable
return not exists (
    select from unnest(p_inputs) n (name), unnest(p_addresses) a (address)
    where not exists (select from siding._inputs i
                      where (i.route_id, i.name, i.address, i.target) = (p_route, n.name, a.address, p_target)
                        and i.consumer_group is not distinct from p_consumer_group and not i.is_given_up));

-- Renames the route unless `p_renamed_from` is null, and records its inputs. `p_givers` are the routes from which it
-- takes some of them over. It returns false, and does nothing, if the routes are no longer as they were when the caller
-- judged them, which is `p_version`; that is null if there were none. Call _register() in the same statement.
create or replace function siding._claim_route(
    p_name text, p_renamed_from text, p_version text, p_source text, p_inputs text[], p_addresses text[],
    p_consumer_group text, p_target text, p_givers text[])
returns boolean
language plpgsql as $$
declare
    v_route siding._routes;
begin
    -- The usual start changes nothing, and so waits for nobody.
    select * into v_route from siding._routes where name = p_name;
    if p_renamed_from is null and not v_route.dropped and v_route.source = p_source
       and siding._has_inputs(v_route.id, p_inputs, p_addresses, p_consumer_group, p_target) then
        return true;
    end if;

    perform siding._commit_durably();
    perform pg_advisory_xact_lock('siding._inputs'::regclass::oid::integer, 0);
    if p_version is distinct from (select version from siding._known_routes() limit 1) then
        return false;
    end if;
    if p_renamed_from is not null then
        perform siding._rename_route(p_renamed_from, p_name);
    end if;

    v_route := siding._known_route(p_name, '', false);
    delete from siding._inputs i
    where i.route_id = v_route.id
      and (v_route.dropped or v_route.source is distinct from p_source
           or i.name = any (p_inputs) and (i.target is null or i.consumer_group is distinct from p_consumer_group));
    update siding._inputs i set target = p_target where i.route_id = v_route.id and i.name = any (p_inputs);
    insert into siding._inputs (route_id, name, address, consumer_group, target)
    select distinct v_route.id, n.name, a.address, p_consumer_group, p_target
    from unnest(p_inputs) n (name), unnest(p_addresses) a (address)
    on conflict (route_id, name, address) do update set is_given_up = false;

    update siding._inputs i set is_given_up = true
    where i.route_id in (select id from siding._routes where name = any (p_givers)) and i.name = any (p_inputs)
      and i.consumer_group is not distinct from p_consumer_group and (i.target is null or i.address = any (p_addresses));
    return true;
end $$;
