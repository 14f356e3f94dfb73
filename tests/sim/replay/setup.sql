-- Prepares a migrated database for siding_replay. It changes Siding's functions, so it is for a test's own database only.
create schema replay;

-- The simulator's clock starts at PostgreSQL's own origin of time, so a plan's start is the same number on both sides.
create function replay.now() returns timestamptz
language sql stable
return current_setting('replay.now')::timestamptz;

create function replay.ms(instant timestamptz) returns text
language sql stable
return coalesce((1000 * extract(epoch from instant - timestamptz '2000-01-01 00:00+00'))::bigint::text, 'never');

-- Makes every function, view and default of Siding's read that clock.
do $$
declare
    v_clock constant text := '\m(now|clock_timestamp)\(\)';
    v_definition text;
begin
    foreach v_definition in array array(
        select pg_get_functiondef(oid) from pg_proc where pronamespace = 'siding'::regnamespace and prokind = 'f'
        union all
        select format('create or replace view %s as %s', oid::regclass, pg_get_viewdef(oid))
        from pg_class where relnamespace = 'siding'::regnamespace and relkind = 'v' and relname ~ '^_'
        union all
        select format('alter table siding.%I alter %I set default %s', table_name, column_name, column_default)
        from information_schema.columns where table_schema = 'siding' and column_default is not null)
    loop
        if v_definition ~ v_clock then
            execute regexp_replace(v_definition, v_clock, 'replay.now()', 'g');
        end if;
    end loop;
end $$;

-- Nothing here has to survive a crash, and waiting for the disk would take most of the time.
create or replace function siding._commit_durably() returns void language plpgsql as 'begin end';

-- Forgets the last seed, and returns the id of the route.
create function replay.start(p_route text) returns integer
language plpgsql set session_replication_role = replica as $$
declare
    v_table regclass;
begin
    for v_table in select oid from pg_class
                   where relnamespace = 'siding'::regnamespace and relkind = 'r'
                     and relname not in ('_schema', '_code_pages', '_routes', '_route_activity') loop
        execute format('delete from %s', v_table);
    end loop;
    update siding._routes set paused_at = null, halt_reason = null, resumed_at = null, resets = 0;
    update siding._route_activity set last_delivered_at = null;
    perform setval('siding._messages_id_seq', 1, false);
    return (select id from siding._routes where name = p_route);
end $$;

-- What later calls can depend on, a line for each thing. state.c writes the same lines for the model.
create function replay.state(p_route integer) returns setof text
language plpgsql stable set jit = off set plan_cache_mode = force_generic_plan as $$
begin
    return query
    select format('route: paused %s, halted %s, resets %s, delivered %s', r.paused_at is not null, r.halt_reason is not null, r.resets,
                  replay.ms(a.last_delivered_at))
    from siding._routes r join siding._route_activity a on a.route_id = r.id where r.id = p_route
    union all
    select format('process %s: expires %s', witness, replay.ms(expires_at)) from siding._processes
    union all
    select format('stream %s: step %s, free %s, resets %s, halted %s, checkpoint %s', name, step, replay.ms(free_at), resets,
                  halt_reason is not null, encode(checkpoint, 'hex'))
    from siding._streams
    union all
    select format('receipts of stream %s: step %s, %s', s.name, r.step, encode(r.digests, 'hex'))
    from siding._receipts r join siding._streams s on s.id = r.stream_id
    union all
    select format('cleared: step %s, %s messages, in doubt until %s', step, octet_length(entries) / 20, replay.ms(doubt_until))
    from siding._clearances where entries <> ''
    union all
    select format('doubt %s: message %s, ends %s', encode(group_tag, 'hex'), encode(identity_tag, 'hex'), replay.ms(ends_at))
    from siding._doubts where ends_at > replay.now()
    union all
    select format('hold %s: since %s', spelling, replay.ms(held_at)) from siding._holds
    union all
    select format('group %s: %s, due %s, positions %s to %s, claim %s on message %s, in doubt until %s, held back by %s, '
                  'shows error %s, shows spread %s, head at %s',
                  g.spelling, s.state, replay.ms(s.due_at), g.delivered_position, g.last_position, coalesce(g.claim, 0),
                  coalesce(g.marked_id, 0), replay.ms(case when g.claim is not null then g.doubt_until end),
                  coalesce(s.waits_behind, 0), s.last_error is not null,
                  s.last_error is not distinct from (select siding._spread_error(r) from siding._routes r where r.id = g.route_id),
                  replay.ms(greatest(g.head_at, s.head_at)))
    from siding._groups g join siding._group_states s on s.group_id = g.id
    union all
    select format('message %s: %s, group %s, position %s, received %s, %s bytes, lent until %s, holds back %s, fixed %s, moved %s',
                  m.id, encode(uuid_send(m.identity), 'hex'), g.spelling, m.position, replay.ms(m.received_at), m.size,
                  replay.ms(m.lent_until), m.tie is not null, m.fixed_at is not null, m.moved_from is not null)
    from siding._messages m join siding._groups g on g.id = m.group_id
    union all
    select format('failure of message %s: %s at %s, retry %s, %s tries, %s attempts, released %s', m.id, m.verdict,
                  replay.ms(m.failed_at), replay.ms(m.retry_at), m.tries, m.attempts, m.failed_at <= s.released_at)
    from siding._messages m join siding._group_states s using (group_id) where m.verdict is not null
    union all
    select format('inbox: message %s, holds back %s', id, tie is not null) from siding._inbox
    union all
    select format('wake-up: message %s', message_id) from siding._wake_ups
    union all
    select format('drain %s: round %s, free %s', token, round, replay.ms(free_at)) from siding._drains
    union all
    select format('mark of drain %s: message %s', token, unnest(marked_ids)) from siding._drains
    union all
    select format('plan of drain %s: group %s at %s', p.token, coalesce(g.spelling, 'gone'), replay.ms(p.head_at))
    from siding._drain_plans p left join siding._groups g on g.id = p.group_id;
end $$;

-- The lines that one side has more often than the other. The model's are its answer to a call and its state.
create function replay.differences(p_route integer, p_model text, p_answer text) returns setof text
language plpgsql stable set plan_cache_mode = force_generic_plan as $$
begin
    return query
    select format('only the %-5s has  %s', case when sum(side) > 0 then 'model' else 'SQL' end, line)
    from (select string_to_table(p_model, E'\n'), 1
          union all select string_to_table(p_answer, E'\n'), -1
          union all select replay.state(p_route), -1) sides (line, side)
    where line <> '' group by line having sum(side) <> 0 order by line;
end $$;
