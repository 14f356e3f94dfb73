-- Notices a database that has gone back in time, by a failover or a restore. docs/design.md explains the method, and
-- engine/store/witness.h has the process's side.

-- Runs inside a call, before the call's own function, and returns `p_route` as that function's first argument. It makes
-- sure that the connection's last counted commit is still there, and counts this one if `p_counts`. Its error makes the
-- process connect anew and call _verify.
--
-- Every call that parks messages counts, and so does a stream's first step, so this also stops a process that has slept through a change of
-- group_by. _leave_group_by takes the same lock.
create or replace function siding._attest(p_route integer, p_token bigint, p_commit_count bigint, p_counts boolean, p_group_by text)
returns integer
language plpgsql as $$
declare
    v_is_there boolean := p_commit_count = 0;
begin
    if p_counts then
        perform pg_advisory_xact_lock_shared('siding._routes'::regclass::oid::integer, p_route);
    end if;
    if not p_counts then
        v_is_there := v_is_there or exists (select from siding._witnesses
                                            where route_id = p_route and token = p_token and commit_count >= p_commit_count);
    elsif v_is_there then
        insert into siding._witnesses values (p_route, p_token, 1, clock_timestamp()) on conflict do nothing;
    else
        update siding._witnesses set commit_count = greatest(commit_count, p_commit_count + 1), seen_at = clock_timestamp()
        where route_id = p_route and token = p_token and commit_count >= p_commit_count;
        v_is_there := found;
    end if;
    -- A pooler can put another server behind a connection that stays open.
    if not v_is_there or not exists (select from siding._route_activity
                                     where route_id = p_route and server_started_at = pg_postmaster_start_time()
                                       and awaited_witnesses is null) then
        raise exception 'the database has been restarted or replaced, so its commits must be verified' using errcode = 'SD900';
    end if;
    if p_counts then
        if (select group_by from siding._routes where id = p_route) <> p_group_by then
            raise exception 'the route''s group_by is no longer "%", so this process must be restarted with the new file', p_group_by
                using errcode = 'SD005';
        end if;
        perform siding._commit_durably();
    end if;
    return p_route;
end $$;

-- The time of the route's last counted commit that has survived, among those before `p_before`. An action's witness
-- is left out, since it may have been added after a rewind that nobody had noticed yet.
create or replace function siding._last_witnessed(p_route integer, p_before timestamptz) returns timestamptz
language sql stable
return coalesce((select max(seen_at) from siding._witnesses where route_id = p_route and commit_count > 0 and seen_at <= p_before),
                (select registered_at from siding._routes where id = p_route));

-- When a person last held, changed or gave up something of the route's, in milliseconds since 1970, or 0. Each report tells the
-- process. If a rewind takes that back, reading the source again would send what the person has stopped.
create or replace function siding._last_intervention(p_route integer, p_before timestamptz default 'infinity') returns bigint
language plpgsql stable as $$
begin
    return coalesce(floor(1000 * extract(epoch from (
        select max(occurred_at) from siding._history
        where route = (select name from siding._routes where id = p_route) and occurred_at < p_before
          and action in ('hold', 'fix', 'skip', 'erase', 'pause') and (actor <> 'siding' or note is distinct from 'retry.on_exhausted')))), 0);
end $$;

-- Whether the history has lost the intervention of that time. A later one does not make up for it.
create or replace function siding._is_undone(p_route integer, p_intervened_ms bigint) returns boolean
language sql stable
return p_intervened_ms > siding._last_intervention(p_route, timestamptz 'epoch' + siding._ms(p_intervened_ms + 1))
   and timestamptz 'epoch' + siding._ms(p_intervened_ms)
       > (select coalesce(now() - siding._ms(history_ms), '-infinity') from siding._routes where id = p_route);

-- What a process asks first on each connection, with all its witnesses for the route. The last of their commits was
-- `p_ago_ms` ago. Within `p_in_flight_ms`, the target is done with every request that a lease or a claim has allowed so far.
-- `p_last_commits` are those in the state directory, and the last three results go into the process's own file there.
-- `description` is that of an incident, or says what is being waited for. The verdict is one of:
--   sound    the process may go on
--   waiting  it must ask again
--   rewound  commits that it has seen are gone
create or replace function siding._verify(
    p_route integer, p_token bigint, p_witnesses bigint[], p_commit_counts bigint[], p_ago_ms bigint, p_in_flight_ms bigint,
    p_patience_ms bigint, p_intervened_ms bigint, p_last_commits jsonb,
    out verdict text, out description text, out origin text, out now_ms bigint, out intervened_ms bigint)
language plpgsql set lock_timeout = 5000 as $$
declare
    v_now      timestamptz := clock_timestamp();
    v_lineage  text := siding._lineage();
    v_activity siding._route_activity;
    v_has_lost boolean := exists (
        select from unnest(p_witnesses, p_commit_counts) seen (token, commit_count)
        where seen.commit_count > coalesce((select w.commit_count from siding._witnesses w
                                            where w.route_id = p_route and w.token = seen.token), 0));
    v_awaited  bigint[];
    v_loss     record;
    v_since    timestamptz;
begin
    verdict := 'sound';
    select * into v_activity from siding._route_activity where route_id = p_route;
    if not found then
        verdict := 'waiting';
        description := 'the database has gone back to before the route was registered, and has lost all that was parked since; '
                       'run siding migrate, and start the route again';
        return;
    end if;
    origin := siding._commit_origin(p_route);
    now_ms := ceil(1000 * extract(epoch from clock_timestamp()));
    intervened_ms := siding._last_intervention(p_route);
    if not v_has_lost and v_activity.awaited_witnesses is null
       and (v_activity.lineage, v_activity.server_started_at) = (v_lineage, pg_postmaster_start_time())
       and not exists (select from siding._missed_commits(p_route, p_last_commits)) then
        return;
    end if;

    select * into strict v_activity from siding._route_activity where route_id = p_route for no key update;
    if v_activity.lineage <> v_lineage then
        v_activity.awaited_witnesses := array(select witness from siding._processes where route_id = p_route and witness is not null);
        v_activity.awaited_since := v_now;
        -- Renewals and lists of cleared messages are not counted, so they may be missing. An owner that lives makes up for that.
        update siding._streams set free_at = greatest(free_at, v_now + siding._ms(p_in_flight_ms))
        where id in (select id from siding._streams where route_id = p_route and free_at is not null
                     order by name collate "C" for no key update);
    end if;
    v_awaited := array(select unnest(v_activity.awaited_witnesses) except select unnest(p_witnesses));

    select array_agg(token) as tokens, min(committed_at) as first_at, max(committed_at) as last_at,
           min(registered_at) as registered_at, bool_or(is_undone) as is_undone
    into v_loss
    from (select * from siding._missed_commits(p_route, p_last_commits)
          union all
          select unnest(p_witnesses), v_now - siding._ms(p_ago_ms), null, siding._is_undone(p_route, p_intervened_ms)
          where v_has_lost) lost;

    if v_loss.tokens is not null then
        verdict := case when v_has_lost then 'rewound' else 'sound' end;
        v_activity.lost_witnesses := (v_loss.tokens || v_activity.lost_witnesses)[:200];
        v_since := siding._last_witnessed(p_route, v_loss.first_at);
        description := siding._record_incident(
            p_route, p_token, 'database_rewound',
            'the database has gone back in time, and lacks commits that Siding had made'
                || case when v_loss.is_undone then ' and a person''s hold, fix, skip or other action' else '' end,
            -- If the rewind lost the route's own row, the time in doubt begins at its first registration.
            case when v_since > v_loss.first_at then least(v_since, v_loss.registered_at) else v_since end,
            v_loss.last_at, v_loss.is_undone);
    elsif cardinality(v_awaited) > 0 and v_now < v_activity.awaited_since + siding._ms(p_patience_ms) then
        verdict := 'waiting';
        description := 'the database has been replaced by a standby or a restore; waiting for the processes that used the old one '
                       'to say whether it has their commits';
    elsif cardinality(v_awaited) > 0 or cardinality(v_activity.awaited_witnesses) = 0 then
        description := siding._record_incident(
            p_route, p_token, 'database_rewound',
            'the database has been replaced by a standby or a restore, and no process is left that could tell whether it is complete',
            siding._last_witnessed(p_route, v_now), v_activity.awaited_since);
    end if;

    if verdict <> 'waiting' and description is not null then
        -- Every owner loses its lease, and starts again from what has survived. Nothing says any longer which groups have
        -- a request open or in doubt, so all of them wait, those in the table too.
        update siding._streams set token = null, free_at = v_now + siding._ms(p_in_flight_ms)
        where id in (select id from siding._streams where route_id = p_route order by name collate "C" for no key update);
        perform siding._note_doubts(p_route, array[''::bytea], array[''::bytea], array[v_now + siding._ms(p_in_flight_ms)]);
    end if;
    update siding._route_activity
    set lineage = v_lineage, server_started_at = pg_postmaster_start_time(), lost_witnesses = v_activity.lost_witnesses,
        awaited_witnesses = case when verdict = 'waiting' then v_awaited end,
        awaited_since = case when verdict = 'waiting' then v_activity.awaited_since end
    where route_id = p_route;
    now_ms := ceil(1000 * extract(epoch from clock_timestamp())); -- the next commit must not seem older than the incident
end $$;
