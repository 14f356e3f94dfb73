-- Records signs that messages were lost or reordered outside Siding, and halts the route where going on could do harm.

-- Whether the route gets back, from its source, the messages that the database has lost. A dead-letter route has no
-- source, and loses its copies together with the skips that made them.
create or replace function siding._can_read_again(route siding._routes) returns boolean
language sql immutable
return (route).traits.can_read_again is not false;

-- If a route cannot read again, what it had parked before a rewind may have been delivered in the lost time, and later messages too.
-- Those will not come again, so sending it would leave the target on old data. The drain blocks its group with this error instead.
create or replace function siding._rewound_error() returns text
language sql immutable
return 'the database has gone back in time, so the target may already have this message and later ones: '
    || 'skip those that it has, then release the group';

-- Returns the incident's description, for the log. Many processes and streams can notice one rewind of the database, so
-- a rewind that was recorded after `p_known_after` is the same one, and is not recorded again. Nor are the same removed
-- records, which each start finds anew until the route has read past them. `p_must_halt` halts even a route that can read again.
create or replace function siding._record_incident(
    p_route integer, p_token bigint, p_kind text, p_sign text, p_since timestamptz, p_known_after timestamptz,
    p_must_halt boolean default false)
returns text
language plpgsql as $$
declare
    v_route       siding._routes;
    v_halts       boolean;
    v_description text;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route for no key update;
    select description into v_description from siding._incidents
    where route_id = p_route
      and (token = p_token or kind = p_kind and case kind
               when 'database_rewound' then noticed_at >= p_known_after and (has_halted or not p_must_halt)
               when 'records_removed' then starts_with(description, p_sign || ';')
           end)
    order by noticed_at desc limit 1;
    if found then
        return v_description;
    end if;

    v_halts := p_must_halt or p_kind <> 'database_rewound' or not siding._can_read_again(v_route);
    v_description := concat_ws('; ', p_sign,
        case when p_kind = 'database_rewound'
             then format('the time from %s to %s is in doubt', siding._word_time(p_since), siding._word_time(clock_timestamp())) end,
        case when v_halts then 'the route is halted until siding.resume()'
             else 'the route goes on from what the database still has' end);
    insert into siding._incidents values (p_route, p_token, p_kind, clock_timestamp(), v_description, v_halts);
    insert into siding._history (actor, action, route, note) values ('siding', p_kind, v_route.name, v_description);
    update siding._routes
    set paused_at = coalesce(paused_at, clock_timestamp()), halt_reason = v_description,
        rewound_at = case when p_kind = 'database_rewound' and not siding._can_read_again(v_route) then clock_timestamp()
                          else rewound_at end
    where id = p_route and v_halts;
    return v_description;
end $$;

-- Records an incident that a source has noticed in one of its streams. A rewind that was recorded after the stream's last owner had
-- left it is the same one.
create or replace function siding._note_incident(p_route integer, p_token bigint, p_kind text, p_stream text, p_sign text)
returns text
language plpgsql as $$
declare
    v_since timestamptz := coalesce((select inherited_at from siding._streams where route_id = p_route and name = p_stream),
                                    (select registered_at from siding._routes where id = p_route));
begin
    return siding._record_incident(p_route, p_token, p_kind, p_stream || ': ' || p_sign, v_since, v_since);
end $$;
