-- Gives each action of a command or of the console a witness, whose record engine/store/last_action.h leaves in the state
-- directory. last_commits.sql judges it with the engine's own. It counts no commit, which tells it from those of a process.

-- Only those who could pause the route, and the engine, may halt it.
create or replace function siding._may_halt(p_route integer) returns boolean
language sql stable
return p_route = any (siding._routes_for('operator')) or siding._caller_has(to_regrole('siding_engine'));

create or replace function siding._may_witness(p_route integer) returns boolean
language sql stable
return siding._may_halt(p_route) or p_route = any (siding._routes_for('sender'));

-- The routes that the caller has just changed, by an action on the route of that name, or else on that message.
create or replace function siding._routes_acted_on(p_name text, p_message bigint)
returns table (route_id integer, identity_name text, registered_at numeric)
language plpgsql stable as $$
declare
    -- The message may be gone. The history has no index for this, but its row is among the newest.
    v_name text := siding._present_name(coalesce(p_name, (
        select h.route from (select route, message_id from siding._history order by id desc limit 100000) h
        where h.message_id = p_message limit 1)));
begin
    return query
    select r.id, coalesce(r.identity_name, r.name), extract(epoch from r.registered_at)
    from siding._routes r
    where (r.name = v_name
           or r.name = siding._dead_letter_name(v_name)
              and (select h.action from siding._history h where h.route = r.name order by h.occurred_at desc limit 1) = 'erase')
      and siding._may_witness(r.id)
    order by r.id;
end $$;

-- Runs once the action has committed. `p_records` are those that earlier actions have left in the state directory, and are
-- judged first, because `record` replaces one of them. `loss` says what they show. If the caller may not halt the route,
-- `record` is then null, so that they stay for a process that may.
create or replace function siding._witness_action(p_route integer, p_token bigint, p_records jsonb, out record text, out loss text)
language plpgsql set lock_timeout = 5000 as $$
declare
    v_sign constant text := 'the database has gone back in time, and lacks a person''s hold, fix, skip or other action';
    v_lost record;
    v_now  timestamptz;
begin
    if siding._may_witness(p_route) is not true then
        raise exception 'you may not change that route' using errcode = 'insufficient_privilege';
    end if;
    select array_agg(token) as tokens, min(committed_at) as first_at, max(committed_at) as last_at
    into v_lost from siding._missed_commits(p_route, p_records);
    if v_lost.tokens is not null and not siding._may_halt(p_route) then
        loss := v_sign || '; tell an operator of the route';
        return;
    elsif v_lost.tokens is not null then
        -- Only a process knows for how long requests may be open. With nobody awaited, each one calls _verify, where the first
        -- finds this incident, voids the leases and puts the groups in doubt.
        update siding._route_activity
        set lost_witnesses = (v_lost.tokens || lost_witnesses)[:200], awaited_witnesses = coalesce(awaited_witnesses, '{}'),
            awaited_since = coalesce(awaited_since, clock_timestamp())
        where route_id = p_route;
        loss := siding._record_incident(p_route, p_token, 'database_rewound', v_sign,
                                        least(siding._last_witnessed(p_route, v_lost.first_at), v_lost.first_at), v_lost.last_at, true);
    end if;

    perform siding._commit_durably();
    v_now := clock_timestamp();
    insert into siding._witnesses values (p_route, p_token, 0, v_now) on conflict do nothing;
    record := jsonb_build_object(
        'origin', siding._commit_origin(p_route), 'token', p_token, 'commit_count', 0,
        'committed_ms', ceil(1000 * extract(epoch from v_now)),
        -- A copy on which the route has not run, such as a backup that was restored to be looked at, speaks only for itself.
        'ends', (select siding._route_ends(p_route) from siding._route_activity
                 where route_id = p_route and lineage = siding._lineage()));
end $$;
