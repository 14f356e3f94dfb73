-- Records signs that messages were lost or reordered outside Siding, and halts the route where going on could do harm.

create or replace function siding._utc(instant timestamptz) returns text
language sql stable
return to_char(instant at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"');

-- Whether the route gets back, from its source, the messages that the database has lost. An inbox is part of the
-- database, so the application has lost its own transactions with them.
create or replace function siding._can_read_again(route siding._routes) returns boolean
language sql immutable
return coalesce((route).source, 'inbox') in ('kafka', 'pull', 'inbox');

-- Returns the incident's description, for the log. Many processes and streams can notice one rewind of the database,
-- so a rewind that was recorded after `p_since` is the same one, and is not recorded again.
create or replace function siding._record_incident(p_route integer, p_token bigint, p_kind text, p_since timestamptz, p_sign text)
returns text
language plpgsql as $$
declare
    v_route       siding._routes;
    v_now         timestamptz := clock_timestamp();
    v_halts       boolean;
    v_description text;
begin
    select * into strict v_route from siding._routes where id = p_route for no key update;
    select description into v_description from siding._incidents
    where route_id = p_route and (token = p_token or kind = p_kind and kind = 'database_rewound' and noticed_at > p_since)
    order by noticed_at desc limit 1;
    if found then
        return v_description;
    end if;

    v_halts := p_kind <> 'database_rewound' or not siding._can_read_again(v_route);
    v_description := p_sign
        || case when p_kind = 'database_rewound'
                then format('; what happened from %s to %s is in doubt', siding._utc(p_since), siding._utc(v_now)) else '' end
        || case when v_halts then '; the route is halted until siding.resume()'
                else '; the route goes on from what the database still has' end;
    insert into siding._incidents values (p_route, p_token, p_kind, p_since, v_now, v_description);
    insert into siding._history (actor, action, route, note) values ('siding', p_kind, v_route.name, v_description);
    update siding._routes set paused_at = coalesce(paused_at, v_now), halt_reason = v_description where id = p_route and v_halts;
    return v_description;
end $$;

-- An incident that a source has noticed in one of its streams.
create or replace function siding._note_incident(p_route integer, p_token bigint, p_kind text, p_stream text, p_sign text)
returns text
language plpgsql as $$
begin
    perform siding._commit_durably();
    return siding._record_incident(
        p_route, p_token, p_kind,
        coalesce((select inherited_at from siding._streams where route_id = p_route and name = p_stream),
                 (select registered_at from siding._routes where id = p_route)),
        p_stream || ': ' || p_sign);
end $$;
