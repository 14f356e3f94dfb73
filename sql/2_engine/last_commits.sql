-- Judges the commits that earlier processes have left in the state directory. engine/store/last_commit.h writes them.
-- One with a count of 0 is a person's action, from last_actions.sql.

-- What a commit's file says of the route. The time of its registration is the same in every copy of the database, and under
-- every name. `schema` is the lineage without its timeline, so it changes when the database or the schema is made anew.
create or replace function siding._commit_origin(p_route integer) returns jsonb
language sql volatile
return (select jsonb_build_object('registered_at', registered_at, 'schema', regexp_replace(siding._lineage(), '/\d+', ''))
        from siding._routes where id = p_route);

-- A digest of what the route reads and where it delivers. A dead-letter route has its owner's.
create or replace function siding._route_ends(p_route integer) returns text
language sql stable
return (select encode(sha256(convert_to(jsonb_agg(array[i.name, i.address, i.target] order by i.name, i.address)::text, 'UTF8')), 'hex')
        from siding._routes r
        join siding._routes own on own.name = split_part(r.name, '/', 1)
        join siding._inputs i on i.route_id = own.id and not i.is_given_up
        where r.id = p_route);

-- Witnesses and rewinds from before this time may be pruned. It is null if none may. The last day before the past week stays
-- for good, and so shows how far pruning has come, also after a restore or a long stop.
create or replace function siding._forgotten_before(p_route integer) returns timestamptz
language sql stable
return (select max(seen_at) - interval '1 day' from siding._witnesses
        where route_id = p_route and commit_count > 0 and seen_at < now() - interval '7 days');

-- Returns those of the commits that the database should have and lacks, unless an incident has already reported the loss.
-- An action that was made at another address of a database comes as {"elsewhere": ...}, and applies if the route's ends are the same.
create or replace function siding._missed_commits(p_route integer, p_commits jsonb)
returns table (token bigint, committed_at timestamptz, registered_at timestamptz, is_undone boolean)
language plpgsql as $$
begin
    return query
    select c.token, t.committed_at, t.registered_at, t.is_undone
    from jsonb_array_elements(p_commits) file,
         jsonb_to_record(coalesce(file -> 'elsewhere', file))
             c (origin jsonb, token bigint, commit_count bigint, committed_ms bigint, intervened_ms bigint, ends text),
         lateral (select timestamptz 'epoch' + siding._ms(c.committed_ms), (c.origin ->> 'registered_at')::timestamptz,
                         c.commit_count = 0 or siding._is_undone(p_route, c.intervened_ms)) t (committed_at, registered_at, is_undone),
         siding._routes r
    join siding._route_activity a on a.route_id = r.id
    where r.id = p_route and (file -> 'elsewhere' is null or c.ends = siding._route_ends(p_route))
      -- No route's row is ever deleted. So if this very schema lacks it, it has gone back to before the route was registered.
      and (t.registered_at = r.registered_at
           or c.origin -> 'schema' = siding._commit_origin(p_route) -> 'schema'
              and not exists (select from siding._routes other where other.registered_at = t.registered_at))
      and not exists (select from siding._witnesses w
                      where w.route_id = p_route and w.token = c.token and w.commit_count >= c.commit_count)
      -- The margin allows for a process's error in reckoning the database's time.
      and t.committed_at > coalesce(siding._forgotten_before(p_route) + interval '12 hours', '-infinity')
      -- The first test is valid whatever the clocks say. The second is for a rewind that another machine has noticed.
      and c.token <> all (a.lost_witnesses)
      and not exists (select from siding._incidents i
                      where i.route_id = p_route and i.kind = 'database_rewound' and i.noticed_at >= t.committed_at
                        and (i.has_halted or not t.is_undone));
end $$;
