--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: siding; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA siding;


--
-- Name: _failure; Type: TYPE; Schema: siding; Owner: -
--

CREATE TYPE siding._failure AS (
	verdict text,
	tries integer,
	attempts integer,
	retry_ms bigint,
	error text,
	response text
);


--
-- Name: _ordering; Type: TYPE; Schema: siding; Owner: -
--

CREATE TYPE siding._ordering AS (
	kind text,
	wait_ms bigint,
	remember_ms bigint,
	dedupe_ms bigint,
	start bigint,
	step bigint,
	skips_gaps boolean,
	on_late text,
	collapses boolean,
	parent_name text,
	child_name text,
	orphan_ms bigint
);


--
-- Name: _reading; Type: TYPE; Schema: siding; Owner: -
--

CREATE TYPE siding._reading AS (
	rank numeric,
	version numeric,
	role text,
	part text,
	part_count integer,
	sighting uuid
);


--
-- Name: _stage; Type: TYPE; Schema: siding; Owner: -
--

CREATE TYPE siding._stage AS ENUM (
    'unread',
    'waiting',
    'aside'
);


--
-- Name: _wait; Type: TYPE; Schema: siding; Owner: -
--

CREATE TYPE siding._wait AS (
	group_id bigint,
	what text,
	since timestamp with time zone,
	for_ms bigint,
	error text
);


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _routes; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._routes (
    id integer NOT NULL,
    name text NOT NULL,
    registered_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    dropped boolean DEFAULT false NOT NULL,
    paused_at timestamp with time zone,
    resets integer DEFAULT 0 NOT NULL,
    group_by text NOT NULL,
    scheduled_drain boolean NOT NULL,
    maintenance jsonb,
    after_attempts integer,
    history_ms bigint,
    payloads_ms bigint,
    record_deliveries boolean,
    consumer_group text,
    dead_letter_id integer,
    ordering siding._ordering,
    table_only boolean DEFAULT false NOT NULL,
    resumed_at timestamp with time zone,
    source text,
    splits boolean DEFAULT false NOT NULL,
    erased_at timestamp with time zone
);


--
-- Name: _acquire_stream(siding._routes, text, bigint, bigint, timestamp with time zone, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._acquire_stream(p_route siding._routes, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
    v_stream siding._streams;
    v_reset  boolean;
begin
    select * into v_stream from siding._streams where route_id = p_route.id and name = p_name;
    if not found then
        insert into siding._streams (route_id, name, resets) values (p_route.id, p_name, p_route.resets)
        on conflict do nothing;
    elsif v_stream.halt_reason is not null and v_stream.resets >= p_route.resets then
        return 'h';
    end if;

    -- The condition comes before the lock, so a process that stands by writes nothing.
    select * into v_stream from siding._streams
    where route_id = p_route.id and name = p_name
      and (halt_reason is null or resets < p_route.resets)
      and case when token = p_token then step <= p_step else free_at is null or free_at < clock_timestamp() end
    for no key update skip locked;
    if not found then
        return 'n';
    end if;
    if v_stream.token = p_token and v_stream.step = p_step then
        update siding._streams set free_at = p_free_at where id = v_stream.id;
        return 'd';
    end if;

    if exists (select from siding._former_holders where stream_id = v_stream.id and token = p_token and step >= p_step) then
        return 'n';
    end if;
    if v_stream.token <> p_token then
        delete from siding._former_holders
        where stream_id = v_stream.id and (token = v_stream.token or left_at < clock_timestamp() - interval '1 day');
        insert into siding._former_holders values (v_stream.id, v_stream.token, v_stream.step, clock_timestamp());
    end if;

    v_reset := v_stream.resets < p_route.resets;
    if v_reset then
        delete from siding._receipts where stream_id = v_stream.id;
    end if;
    update siding._streams
    set token = p_token, tenure = tenure + 1, step = p_step, free_at = p_free_at,
        resets = greatest(resets, p_route.resets), halt_reason = null,
        -- A halted stream's last checkpoint says "from the start", and is kept for that.
        checkpoint = greatest(case when v_reset and halt_reason is null then null else checkpoint end, p_checkpoint)
    where id = v_stream.id;
    return 'a';
end $$;


--
-- Name: _add_notice(integer, text[], text, timestamp with time zone, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._add_notice(p_route integer, p_channels text[], p_kind text, p_since timestamp with time zone, p_groups bigint[] DEFAULT '{}'::bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_channel text;
begin
    foreach v_channel in array p_channels loop
        -- It moves to the end, which keeps an outage and its end in their true order.
        with earlier as (
            delete from siding._notices
            where id in (select id from siding._notices
                         where route_id = p_route and channel = v_channel and kind = p_kind and tries = 0
                         for update skip locked)
            returning *
        ), added as (
            select array(select unnest(p_groups) except select unnest(group_ids) from earlier order by 1) as groups
        )
        insert into siding._notices (route_id, channel, kind, since, group_count, group_ids)
        select p_route, v_channel, p_kind, least(p_since, e.since), e.count + cardinality(groups), (e.ids || groups)[:10000]
        from added, (select min(since) as since, coalesce(sum(group_count), 0) as count, max(group_ids) as ids from earlier) e;
    end loop;
end $$;


--
-- Name: _advance(siding._routes, bigint, bigint[], bigint[], bigint, bigint, timestamp with time zone, bigint, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._advance(p_route siding._routes, p_token bigint, p_groups bigint[], p_turn_over bigint[], p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
    v_now    timestamptz := clock_timestamp();
    v_batch  boolean := p_started_at is not null;
    v_marked bigint[];
    v_spent  bigint[];
begin
    with seen as materialized (
        select l.id, l.place, g.spelling, g.claim, g.head_at, s.state, s.due_at, s.on_record, s.attempts as shown_attempts,
               s.last_error as shown_error, s.last_response as shown_response,
               m.id as message_id, coalesce(m.received_at, staged.received_at) as received_at,
               m.size, m.tries, m.failed_at, m.retry_at, m.lent_until,
               m.last_error, m.last_response,
               case when m.failed_at > s.released_at then m.verdict end as verdict,
               case when m.failed_at > s.released_at then m.attempts else 0 end as attempts,
               -- A hold that is locked is being released. To write 'held' then could outlast it.
               case when h.held then exists (select from siding._holds
                                             where route_id = p_route.id and key_hash = g.key_hash
                                             for key share skip locked) end as hold_stands
        from unnest(p_groups) with ordinality l (id, place)
        cross join lateral (select * from siding._groups where id = l.id limit 1) g
        cross join lateral (select * from siding._group_states where group_id = l.id limit 1) s
        left join lateral (select true from siding._holds
                           where route_id = p_route.id and key_hash = g.key_hash limit 1) h (held) on true
        left join lateral (select * from siding._head(l.id, g.delivered_position)) m on true
        left join lateral (select received_at from siding._messages where m.id is null and group_id = l.id and stage is not null
                           order by stage, rank, id limit 1) staged on true
    ), judged as (
        select seen.*, case
            when received_at is null then 'delete'
            when hold_stands then 'hold'
            when not hold_stands or lent_until > v_now then 'wait'
            when message_id is null or state = 'blocked' and not p_include_blocked then 'leave'
            when verdict = 'skip' then 'skip'
            when verdict = 'blocked' and not (p_include_blocked and tries > 0 and failed_at < p_started_at) then 'block'
            when size > p_message_bytes then 'refuse'
            when verdict is not null and v_batch and failed_at >= p_started_at then 'retry'
            when verdict is not null and not v_batch
                 and (retry_at > v_now or verdict = 'transient' and p_route.scheduled_drain) then 'retry'
            when due_at is null and not v_batch then 'leave'
            when message_id > p_through_id then 'finish'
            when id = any (p_turn_over) then 'yield'
            else 'send'
        end as wish
        from seen
    ), decided as materialized (
        select judged.*, case
            when wish = 'send' and sum(size) filter (where wish = 'send') over (order by place) - size >= p_room_bytes
            then 'stay' else wish
        end as action
        from judged
    ), new_states as materialized (
        select d.*, case
                   when action = 'hold' then 'held'
                   when action in ('block', 'refuse') or verdict = 'blocked' then 'blocked'
                   when verdict <> 'skip' then 'retrying'
                   else 'ready'
               end as new_state,
               case when action = 'refuse'
                   then format('the message has %s bytes, over limits.message_bytes (%s)', size, p_message_bytes)
                   else last_error
               end as new_error
        from decided d
        where action not in ('delete', 'leave')
    ), timed as (
        select n.*, case
            when new_state in ('held', 'blocked') then null
            when action = 'finish' then v_now -- what failed is through, so the rest needs no schedule
            when p_route.scheduled_drain and (due_at is null or verdict = 'transient') then null
            when action = 'retry' then retry_at
            when action = 'wait' then v_now + interval '200 milliseconds'
            when action = 'yield' then v_now
            else least(due_at, v_now)
        end as new_due_at, case
            when new_state = 'blocked' and state <> 'blocked' then 'blocked'
            when action <> 'skip' and attempts >= p_route.after_attempts
                 and shown_attempts < p_route.after_attempts then 'attempts'
        end as new_alert
        from new_states n
    ), changed_states as (
        update siding._group_states s
        set state = t.new_state, due_at = t.new_due_at, attempts = t.attempts, last_error = t.new_error,
            last_response = t.last_response, reason = siding._reason(t.new_error, t.last_response, t.spelling),
            on_record = t.on_record or t.new_state <> 'ready', by_policy = false,
            alert = coalesce(t.new_alert, s.alert),
            alert_at = case when s.alert is null and t.new_alert is not null then v_now else s.alert_at end
        from timed t
        where s.group_id = t.id
          and (t.state, t.due_at, t.shown_attempts, t.shown_error, t.shown_response)
              is distinct from (t.new_state, t.new_due_at, t.attempts, t.new_error, t.last_response)
    ), changed_groups as (
        update siding._groups g
        set claim = case when d.action = 'send' then p_token end,
            marked_id = case when d.action = 'send' then d.message_id end,
            head_at = d.received_at
        from decided d
        where g.id = d.id and d.action <> 'delete'
          and (d.action = 'send' or d.claim is not null or d.head_at <> d.received_at)
    ), deleted_groups as (
        delete from siding._groups g using decided d where d.action = 'delete' and g.id = d.id
    ), finished_plans as (
        delete from siding._drain_plans p
        using decided d
        where v_batch and d.action not in ('send', 'stay', 'yield', 'wait', 'skip')
          and p.group_id = d.id and p.token = p_token
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note)
        select 'siding', 'resolve', p_route.name, spelling, null::bigint, null from decided where action = 'delete' and on_record
        union all
        select 'siding', 'park', p_route.name, spelling, null, new_error
        from new_states where not on_record and new_state in ('retrying', 'held')
        union all
        select 'siding', 'block', p_route.name, spelling, message_id, new_error
        from new_states where new_state = 'blocked' and state <> 'blocked'
    )
    select coalesce(array_agg(message_id order by place) filter (where action = 'send'), '{}'),
           array_agg(message_id order by place) filter (where action = 'skip')
    into v_marked, v_spent from decided;

    if v_spent is not null then
        perform siding._remove((select group_id from siding._messages where id = spent.id), array[spent.id], 'skip',
                               'retry.on_exhausted', 'siding')
        from unnest(v_spent) spent (id);
    end if;
    return v_marked;
end $$;


--
-- Name: _all_messages(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._all_messages(p_group bigint) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
    v_messages bigint[];
    v_in_use   bigint[];
begin
    select coalesce(array_agg(m.id), '{}'), array_agg(m.id) filter (where m.lent_until is not null or m.id = g.marked_id)
    into v_messages, v_in_use
    from siding._groups g join siding._messages m on m.group_id = g.id
    where g.id = p_group;
    perform siding._refuse_if_being_sent(id) from unnest(v_in_use) id;
    return v_messages;
end $$;


--
-- Name: _arrange(siding._routes, bigint[], boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange(p_route siding._routes, p_groups bigint[], p_for_drain boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    v_since timestamptz;
    v_waits siding._wait[];
begin
    if cardinality(p_groups) = 0 then
        return null;
    end if;
    v_since := siding._reading_since(p_route);
    if (p_route.ordering).kind = 'linked' then
        p_groups := p_groups || siding._lock_to_arrange(p_route.id, siding._parents_of(p_route.id, p_groups));
    end if;
    if (p_route.ordering).kind in ('assemble', 'linked') then
        v_waits := array(select w from (select distinct unnest(p_groups) order by 1) g (id),
                                       siding._arrange_sets(p_route, g.id, v_since) w);
    else
        v_waits := siding._arrange_ranks(p_route, p_groups, v_since);
    end if;
    return siding._stand(p_route, p_groups, v_waits, v_since, p_for_drain);
end $$;


--
-- Name: _arrange_for_drain(siding._routes, bigint[], bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_for_drain(p_route siding._routes, p_handed_in bigint[], p_taken bigint[]) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    v_due_ms bigint := siding._arrange(p_route, array(
        select g.id from unnest(p_handed_in || p_taken) l (id), lateral (select * from siding._staging where id = l.id limit 1) g
        where not g.has_line), true);
begin
    if (p_route.ordering).collapses then
        perform siding._collapse(p_route, p_taken);
    end if;
    return v_due_ms;
end $$;


--
-- Name: _group_states; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._group_states (
    group_id bigint NOT NULL,
    route_id integer NOT NULL,
    state text NOT NULL,
    due_at timestamp with time zone,
    released_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text,
    last_response text,
    reason text,
    alert text,
    alert_at timestamp with time zone,
    stale_noticed boolean DEFAULT false NOT NULL,
    note text,
    removed_count bigint DEFAULT 0 NOT NULL,
    removed_bytes bigint DEFAULT 0 NOT NULL,
    head_at timestamp with time zone,
    on_record boolean DEFAULT true NOT NULL,
    by_policy boolean DEFAULT false NOT NULL,
    waiting_for text,
    gap_passed_to numeric,
    CONSTRAINT alert_is_known CHECK ((alert = ANY (ARRAY['blocked'::text, 'attempts'::text, 'stale'::text]))),
    CONSTRAINT state_is_known CHECK ((state = ANY (ARRAY['ready'::text, 'retrying'::text, 'blocked'::text, 'held'::text, 'waiting'::text]))),
    CONSTRAINT stopped_group_is_not_due CHECK (((due_at IS NULL) OR (state <> ALL (ARRAY['blocked'::text, 'held'::text]))))
)
WITH (fillfactor='80');


--
-- Name: _unarranged; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._unarranged (
    route_id integer NOT NULL,
    place bigint NOT NULL,
    group_id bigint NOT NULL
);


--
-- Name: _arrange_later(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_later(p_group bigint) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO siding._unarranged (route_id, group_id)  SELECT _group_states.route_id,
             _group_states.group_id
            FROM siding._group_states
           WHERE ((_group_states.group_id = _arrange_later.p_group) AND _group_states.by_policy);
END;


--
-- Name: _arrange_left(siding._routes); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_left(p_route siding._routes) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
    v_groups bigint[];
    v_locked bigint[];
begin
    with taken as (
        delete from siding._unarranged
        where route_id = p_route.id
          and place = any (array(select place from siding._unarranged where route_id = p_route.id
                                 order by place limit 500 for update skip locked))
        returning group_id
    )
    select coalesce(array_agg(group_id), '{}') into v_groups from taken;
    v_locked := siding._lock_to_arrange(p_route.id, v_groups);
    perform siding._arrange(p_route, v_locked, false);
    return cardinality(v_groups) = 500 and cardinality(v_locked) > 0;
end $$;


--
-- Name: _arrange_ranks(siding._routes, bigint[], timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_ranks(p_route siding._routes, p_groups bigint[], p_reading_since timestamp with time zone) RETURNS siding._wait[]
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
declare
    v_policy    siding._ordering := p_route.ordering;
    v_now       timestamptz := clock_timestamp();
    v_overdue   timestamptz := v_now - siding._ms(v_policy.wait_ms);
    v_each      integer := greatest(8000 / cardinality(p_groups), 4);
    v_waits     siding._wait[];
    v_line      bigint[];
    v_drop      bigint[];
    v_aside     bigint[];
    v_errors    text[];
begin
    with recursive walk as (
        select g.id as group_id, g.key_hash, g.spelling, g.first_unread, g.gap_passed_to, k.passed,
               -- While something is in line or held, waiting longer costs nothing.
               not (g.has_line or g.is_held) and p_reading_since <= v_overdue as may_time_out,
               -- What came in time and has yet to be read may be the very message that is missing.
               coalesce((select received_at from siding._messages where id = g.first_unread), 'infinity') as unread_at,
               0 as place, 0::bigint as id, '-Infinity'::numeric as rank, null::timestamptz as received_at, '' as fate,
               null::numeric as mark_before, k.mark
        from unnest(p_groups) l (id)
        cross join lateral (select * from siding._staging where id = l.id limit 1) g
        left join lateral (select mark, passed from siding._marks
                           where route_id = p_route.id and key_hash = g.key_hash and kind = v_policy.kind
                             and resets = p_route.resets limit 1) k on true
        union all
        select w.group_id, w.key_hash, w.spelling, w.first_unread, w.gap_passed_to, w.passed, w.may_time_out, w.unread_at,
               w.place + 1, m.id, m.rank, m.received_at, f.fate,
               w.mark, case when starts_with(f.fate, 'line') then greatest(w.mark, m.value) else w.mark end
        from walk w,
             lateral (select id, rank, coalesce(version, rank) as value, received_at from siding._messages
                      where group_id = w.group_id and stage = 'waiting' and (rank, id) > (w.rank, w.id)
                      order by rank, id limit 1) m,
             lateral (select case
                 when m.id > w.first_unread then 'wait'
                 when w.place = v_each then 'pause'
                 else siding._fate(v_policy, m.value, w.mark, w.passed,
                                   w.may_time_out and m.received_at <= least(v_overdue, w.unread_at - siding._ms(v_policy.wait_ms)),
                                   m.rank <= w.gap_passed_to)
             end offset 0) f (fate)
        where w.fate not in ('wait', 'pause')
    ), steps as materialized (
        select *, coalesce(mark_before + v_policy.step, v_policy.start) as expected from walk where place > 0
    ), marked as (
        insert into siding._marks as k
        select p_route.id, key_hash, v_policy.kind, p_route.resets, max(mark),
               siding._bound_gaps(nullif(coalesce((array_agg(passed))[1], '{}') + coalesce(range_agg(
                   numrange(least(expected, rank), rank)) filter (where fate <> 'line'), '{}'), '{}')),
               v_now + siding._ms(v_policy.remember_ms + v_policy.remember_ms / 8)
        from steps where starts_with(fate, 'line') and v_policy.kind <> 'arrival' group by key_hash
        on conflict (route_id, key_hash) do update
        set kind = excluded.kind, resets = excluded.resets, mark = excluded.mark, passed = excluded.passed,
            -- It is indexed, so it is moved seldom.
            expires_at = case when k.expires_at between v_now + siding._ms(v_policy.remember_ms) and excluded.expires_at
                              then k.expires_at else excluded.expires_at end
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, detail)
        select 'siding', 'pass_gap', p_route.name, spelling, siding._numbers(expected, rank - v_policy.step)
        from steps where fate = 'line past an overdue gap' order by group_id, place
    )
    select array_agg(id order by place) filter (where starts_with(fate, 'line')),
           array_agg(id) filter (where fate in ('repeat', 'stale', 'drop late')),
           array_agg(id) filter (where fate in ('late', 'foreign')),
           array_agg(case
               when fate = 'foreign' then siding._numbers(rank, rank) || ' does not fit the sequence''s start and step'
               when v_policy.kind = 'sequence' then siding._numbers(rank, rank) || ' came after its gap was passed'
               else 'it came after a message with a later time had gone'
           end) filter (where fate in ('late', 'foreign')),
           array_agg(case
               when fate = 'pause' then (group_id, 'its turn', '-infinity', 0, null)::siding._wait
               when v_policy.kind <> 'sequence' then (group_id, 'its window', received_at, v_policy.wait_ms, null)::siding._wait
               else (group_id, siding._numbers(expected, expected), received_at, v_policy.wait_ms,
                     case when not v_policy.skips_gaps
                          then siding._numbers(expected, expected) || ' has not come within gap_timeout' end)::siding._wait
           end) filter (where fate in ('wait', 'pause'))
    into v_line, v_drop, v_aside, v_errors, v_waits
    from steps;

    perform siding._line_up(p_route, v_line) where v_line is not null;
    perform siding._discard(p_route, v_drop, case v_policy.kind when 'sequence' then 'repeat' when 'latest' then 'stale' else 'late' end);
    perform siding._set_aside(p_route, v_aside, v_errors) where v_aside is not null;
    return v_waits;
end $$;


--
-- Name: _arrange_sets(siding._routes, bigint, timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_sets(p_route siding._routes, p_group bigint, p_reading_since timestamp with time zone) RETURNS SETOF siding._wait
    LANGUAGE plpgsql
    AS $$
declare
    v_policy   siding._ordering := p_route.ordering;
    v_group    siding._staging;
    v_set      record;
    v_children record;
    v_lacking  text;
    v_members  bigint[];
begin
    select * into v_group from siding._staging where id = p_group;
    for i in 1 .. 100 loop
        select * into v_set from siding._oldest_set(v_policy, p_group, v_group.first_unread);
        if v_policy.kind = 'linked' and not v_set.has_count then
            return query select * from siding._tend_orphans(p_route, v_group, p_reading_since);
            return;
        elsif v_set.members is null then
            return;
        end if;
        v_lacking := v_set.lacking;
        v_members := v_set.members;

        if v_policy.kind = 'linked' then
            select * into v_children from siding._children(p_route, v_set.parts);
            v_lacking := nullif(concat_ws(', and ', v_lacking, v_children.lacking), '');
            v_members := v_members || v_children.children;
            if v_lacking is null then
                -- Another parent may have taken a child before we had its lock.
                exit when cardinality(siding._lock_to_arrange(p_route.id, v_children.groups)) < cardinality(v_children.groups);
                exit when (select count(*) from siding._messages where id = any (v_members) and stage = 'waiting') < cardinality(v_members);
                perform siding._arrange_later(id) from unnest(v_children.groups) id;
            end if;
        end if;
        if v_lacking is null and (select sum(size) from siding._messages where id = any (v_members)) > 128 * 1024 * 1024 then
            v_lacking := 'smaller parts: together they have over 128 MiB';
        end if;
        if v_lacking is not null then
            return next (p_group, v_lacking, v_set.since, v_policy.wait_ms, 'the set is incomplete; it lacks ' || v_lacking);
            return;
        end if;
        perform siding._assemble(p_route, p_group, v_members);
    end loop;
    return next (p_group, 'its turn'::text, clock_timestamp(), 100::bigint, null::text);
end $$;


--
-- Name: _arrange_staged(siding._routes, bigint[], numeric[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._arrange_staged(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
    if (p_route.ordering).kind = 'sequence' then
        p_groups := siding._stirred(p_route, p_groups, p_lowest);
    end if;
    if (p_route.ordering).kind <> 'linked' then
        return siding._arrange(p_route, siding._lock_to_arrange(p_route.id, p_groups), false);
    end if;
    -- A child and its link may be staged at the same moment, and only a later transaction sees both.
    insert into siding._unarranged (route_id, group_id) select p_route.id, unnest(p_groups);
    return 0;
end $$;


--
-- Name: _messages; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._messages (
    id bigint NOT NULL,
    group_id bigint NOT NULL,
    "position" bigint,
    received_at timestamp with time zone NOT NULL,
    identity uuid NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    timestamp_ms bigint NOT NULL,
    topic bytea NOT NULL,
    key bytea,
    headers bytea NOT NULL,
    body bytea,
    size bigint GENERATED ALWAYS AS ((((COALESCE(octet_length(key), 0))::bigint + octet_length(headers)) + COALESCE(octet_length(body), 0))) STORED NOT NULL,
    edited boolean DEFAULT false NOT NULL,
    verdict text,
    failed_at timestamp with time zone,
    retry_at timestamp with time zone,
    tries integer DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text,
    last_response text,
    lent_until timestamp with time zone,
    lent_token bigint,
    lent_step bigint,
    listed_route text,
    listed_key text,
    stage siding._stage,
    rank numeric,
    version numeric,
    role text,
    part text,
    part_count integer,
    CONSTRAINT is_staged_or_in_line CHECK (((stage IS NULL) = ("position" IS NOT NULL))),
    CONSTRAINT verdict_has_a_time CHECK (((verdict IS NULL) = (failed_at IS NULL))),
    CONSTRAINT verdict_is_known CHECK ((verdict = ANY (ARRAY['transient'::text, 'outage'::text, 'blocked'::text, 'skip'::text])))
)
WITH (autovacuum_vacuum_scale_factor='0.05');


--
-- Name: _as_json(siding._messages); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._as_json(p_message siding._messages) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
    v_text text := siding._payload(p_message.body, p_message.headers);
begin
    return case when siding._format(v_text) = 'JSON' then v_text else coalesce(to_json(v_text)::text, 'null') end;
end $$;


--
-- Name: _assemble(siding._routes, bigint, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._assemble(p_route siding._routes, p_group bigint, p_members bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $_$
declare
    v_policy   siding._ordering := p_route.ordering;
    v_first    siding._messages;
    v_list     text;
    v_identity bytea;
    v_id       bigint;
    v_size     bigint;
begin
    select '[' || coalesce(string_agg(siding._as_json(message), ',' order by place) filter (where role in ('part', 'child')), '') || ']',
           sha256(string_agg(uuid_send(identity), '' order by place, role))
    into v_list, v_identity
    from (select m as message, m.role, m.identity,
                 -- Numbers first, as numbers.
                 rank() over (order by case when m.part ~ '^-?[0-9]+$' then m.part::numeric end, m.part collate "C") as place
          from siding._messages m where m.id = any (p_members)) ordered;
    select * into v_first from siding._messages m where m.id = any (p_members) order by m.role <> 'parent', m.id limit 1;
    if v_policy.kind = 'linked' then
        v_list := format('{%s:%s,%s:%s}', to_json(v_policy.parent_name), siding._as_json(v_first), to_json(v_policy.child_name), v_list);
    end if;
    -- Shaped as a version 4 UUID, like every idempotency key.
    v_identity := set_byte(set_byte(v_identity, 6, get_byte(v_identity, 6) & 15 | 64), 8, get_byte(v_identity, 8) & 63 | 128);

    insert into siding._messages (group_id, stage, received_at, identity, partition, "offset", timestamp_ms, topic, key, headers, body)
    values (p_group, 'waiting', clock_timestamp(), encode(substr(v_identity, 1, 16), 'hex')::uuid, v_first.partition,
            v_first."offset", v_first.timestamp_ms, v_first.topic, v_first.key,
            siding._headers_without(siding._headers_without(v_first.headers, 'p', '{content_type,content_encoding}'),
                                    'h', '{content-type,ce_datacontenttype}') || siding._header('content-type', 'application/json'),
            convert_to(v_list, 'UTF8'))
    returning id, size into v_id, v_size;
    update siding._groups set parked_count = parked_count + 1, parked_bytes = parked_bytes + v_size where id = p_group;
    perform siding._line_up(p_route, array[v_id]);

    -- A copy that came before the set was whole is a repeat. Any other belongs to the next set.
    perform siding._discard(p_route, array(
        select id
        from (select id, min(id) over (partition by role, part, sha256(coalesce(body, ''))) as first
              from siding._messages t
              where t.group_id = any (array(select group_id from siding._messages where id = any (p_members)))
                and t.stage = 'waiting' and t.rank = 0 and t.id <= (select max(id) from unnest(p_members) id)) copies
        where id > first and first = any (p_members)), 'repeat');
    perform siding._discard(p_route, p_members, null);
end $_$;


--
-- Name: _begin_run(integer, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._begin_run(p_route integer, p_one_group boolean) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_run bigint;
begin
    insert into siding._drain_runs (route_id, one_group) values (p_route, p_one_group) returning id into v_run;
    return v_run;
end $$;


--
-- Name: _drains; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._drains (
    token bigint NOT NULL,
    route_id integer NOT NULL,
    round bigint NOT NULL,
    free_at timestamp with time zone NOT NULL,
    marked_ids bigint[] DEFAULT '{}'::bigint[] NOT NULL
)
WITH (fillfactor='30', toast_tuple_target='8160');


--
-- Name: _groups; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._groups (
    id bigint NOT NULL,
    route_id integer NOT NULL,
    key_hash bytea NOT NULL,
    key bytea NOT NULL,
    spelling text NOT NULL,
    last_position bigint NOT NULL,
    last_received_at timestamp with time zone NOT NULL,
    parked_count bigint NOT NULL,
    parked_bytes bigint NOT NULL,
    delivered_position bigint DEFAULT 0 NOT NULL,
    delivered_count bigint DEFAULT 0 NOT NULL,
    delivered_bytes bigint DEFAULT 0 NOT NULL,
    head_at timestamp with time zone NOT NULL,
    claim bigint,
    marked_id bigint,
    CONSTRAINT claim_has_a_mark CHECK (((claim IS NULL) = (marked_id IS NULL)))
)
WITH (fillfactor='70');


--
-- Name: _being_sent(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._being_sent(p_message bigint) RETURNS boolean
    LANGUAGE sql
    RETURN (EXISTS (SELECT FROM ((siding._messages m JOIN siding._groups g ON ((g.id = m.group_id))) LEFT JOIN siding._drains d ON (((d.token = g.claim) AND (g.marked_id = m.id)))) WHERE ((m.id = _being_sent.p_message) AND (GREATEST(m.lent_until, d.free_at) > clock_timestamp()))));


--
-- Name: _bound_gaps(nummultirange); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._bound_gaps(gaps nummultirange) RETURNS nummultirange
    LANGUAGE sql IMMUTABLE STRICT
    RETURN (gaps + COALESCE((SELECT nummultirange(numrange(lower(_bound_gaps.gaps), upper(gap.gap), '()'::text)) AS nummultirange FROM unnest(_bound_gaps.gaps) gap(gap) ORDER BY gap.gap DESC OFFSET 1000 LIMIT 1), '{}'::nummultirange));


--
-- Name: _caller_has(oid); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._caller_has(p_role oid) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN COALESCE(pg_has_role((COALESCE(NULLIF(current_setting('role'::text), 'none'::text), (SESSION_USER)::text))::name, p_role, 'usage'::text), false);


--
-- Name: _census(integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._census(p_route integer, OUT message_count bigint, OUT bytes bigint) RETURNS record
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
begin
    select coalesce(sum(t.message_count), 0), coalesce(sum(t.bytes), 0) into message_count, bytes
    from siding._group_totals t where t.route_id = p_route;
end $$;


--
-- Name: _checkpoints(integer, text[], bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint) RETURNS TABLE(checkpoint bytea, receipts bytea, halt_reason text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
    return query
    select s.checkpoint,
           (select string_agg(r.digests, '')
            from (select digests, sum(octet_length(digests)) over (order by tenure desc, step desc) as bytes
                  from siding._receipts where stream_id = s.id) r
            where r.bytes <= p_receipt_bytes),
           s.halt_reason
    from unnest(p_names) with ordinality n (name, place)
    left join siding._streams s on s.route_id = p_route and s.name = n.name
    order by n.place;
end $$;


--
-- Name: _children(siding._routes, text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._children(p_route siding._routes, p_parts text[], OUT children bigint[], OUT groups bigint[], OUT lacking text) RETURNS record
    LANGUAGE plpgsql
    AS $$
begin
    select coalesce(array_agg(c.id), '{}'), coalesce(array_agg(distinct c.group_id), '{}'),
           (p_route.ordering).child_name || ' ' || siding._some_of(array_agg(p.part order by p.part) filter (where c.id is null))
    into children, groups, lacking
    from unnest(p_parts) p (part) left join lateral (select * from siding._linked(p_route.id, 'child', p.part) limit 1) c on true;
end $$;


--
-- Name: _claim_notice(integer, text, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._claim_notice(p_route integer, p_channel text, p_claim_ms bigint) RETURNS TABLE(id bigint, identity uuid, kind text, subject text, body text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_notice siding._notices;
begin
    update siding._notices n set tries = n.tries + 1, due_at = clock_timestamp() + siding._ms(p_claim_ms)
    where n.id = (select min(o.id) from siding._notices o where o.route_id = p_route and o.channel = p_channel)
      and n.due_at <= clock_timestamp()
    returning n.* into v_notice;
    if found then
        return query
        select v_notice.id, v_notice.identity, v_notice.kind, w.subject, w.body from siding._word_notice(v_notice) w;
    end if;
end $$;


--
-- Name: _in_maintenance(jsonb, timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._in_maintenance(windows jsonb, instant timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE STRICT
    RETURN (EXISTS (SELECT FROM jsonb_to_recordset(_in_maintenance.windows) w(from_minute integer, to_minute integer, days integer, timezone text), LATERAL (SELECT ((_in_maintenance.instant AT TIME ZONE w.timezone) - ((w.from_minute)::double precision * '00:01:00'::interval)) AS "?column?") since(start) WHERE (((w.days & (1 << ((EXTRACT(isodow FROM since.start))::integer - 1))) <> 0) AND ((since.start - date_trunc('day'::text, since.start)) < ((((((w.to_minute - w.from_minute) + 1439) % 1440) + 1))::double precision * '00:01:00'::interval)))));


--
-- Name: _closure(siding._routes); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._closure(route siding._routes) RETURNS text
    LANGUAGE sql
    RETURN CASE WHEN ((route).paused_at IS NOT NULL) THEN 'paused'::text WHEN siding._in_maintenance((route).maintenance, clock_timestamp()) THEN 'maintenance'::text ELSE NULL::text END;


--
-- Name: _collapse(siding._routes, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._collapse(p_route siding._routes, p_groups bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    perform siding._discard(p_route, array(
        select m.id
        from unnest(p_groups) l (id),
             lateral (select * from siding._staging where id = l.id limit 1) g,
             lateral (select max(position) from siding._messages where group_id = l.id) newest (position),
             lateral (select id from siding._messages where group_id = l.id and position < newest.position
                      order by position limit greatest(10000 / cardinality(p_groups), 100)) m
        where (select on_record from siding._group_states where group_id = l.id) and g.state <> 'blocked' and not g.is_held
          and g.spelling <> '(no key)' and not siding._is_unsplit(p_route.splits, convert_to(g.spelling, 'UTF8'))), 'superseded');
end $$;


--
-- Name: _commit_durably(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._commit_durably() RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
    end if;
end $$;


--
-- Name: _copy_dead_letters(bigint, bigint[], text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._copy_dead_letters(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_group siding._groups;
    v_route siding._routes;
begin
    select * into v_group from siding._groups where id = p_group;
    select * into v_route from siding._routes where id = v_group.route_id;
    if v_route.dead_letter_id is null then
        return;
    end if;
    insert into siding._inbox
        (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited)
    select v_route.dead_letter_id, v_group.key, v_group.key_hash, nextval('siding._messages_id_seq'), m.identity,
           m.partition, m."offset", siding._in_ms(clock_timestamp() - timestamptz 'epoch'), m.topic, m.key,
           siding._headers_without(m.headers, 'p', '{expiration}')
               || siding._header('kafka_dlt-original-topic', m.topic)
               || siding._header('kafka_dlt-original-partition', int4send(nullif(m.partition, -1)))
               || siding._header('kafka_dlt-original-offset', int8send(nullif(m."offset", -1)))
               || siding._header('kafka_dlt-original-timestamp', int8send(nullif(m.timestamp_ms, -1)))
               || siding._header('kafka_dlt-original-timestamp-type', case when m.timestamp_ms >= 0 then 'CreateTime' end)
               || siding._header('kafka_dlt-original-consumer-group', v_route.consumer_group)
               || siding._header('kafka_dlt-exception-fqcn',
                                 case p_action when 'expire' then 'siding.Expired' else 'siding.Skipped' end)
               || siding._header('kafka_dlt-exception-message', coalesce(m.last_error, left(p_note, 1000), 'skipped'))
               || siding._header('kafka_dlt-exception-stacktrace', coalesce(m.last_response, m.last_error, ''))
               || siding._header('siding-skipped-by', p_actor)
               || siding._header('siding-skip-note', left(p_note, 1000)),
           m.body, m.edited
    from (select * from siding._messages where id = any (p_messages) order by position) m;
end $$;


--
-- Name: _count_drops(integer, text, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._count_drops(p_route integer, p_reason text, p_count bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    insert into siding._drops as d select p_route, p_reason, pg_backend_pid() % 64, p_count where p_count > 0
    on conflict (route_id, reason, shard) do update set count = d.count + excluded.count;
end $$;


--
-- Name: _count_of(bigint, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._count_of(p_count bigint, p_noun text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (((to_char(p_count, 'FM999,999,999,999'::text) || ' '::text) || p_noun) || CASE WHEN (p_count = 1) THEN ''::text ELSE 's'::text END);


--
-- Name: _count_removed(bigint, bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._count_removed(p_group bigint, p_count bigint, p_bytes bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_head_at timestamptz;
begin
    select m.received_at into v_head_at
    from siding._messages m where m.group_id = p_group order by m.position limit 1;

    update siding._group_states s
    set removed_count = s.removed_count + p_count, removed_bytes = s.removed_bytes + p_bytes,
        head_at = coalesce(v_head_at, clock_timestamp())
    where s.group_id = p_group;

    if v_head_at is null then
        -- Due even on a scheduled route: an empty group must not trap later traffic.
        update siding._group_states s
        set state = case s.state when 'held' then 'held' else 'ready' end,
            due_at = case when s.state <> 'held' then clock_timestamp() end,
            attempts = 0, last_error = null, last_response = null, reason = null, alert = null, by_policy = false
        where s.group_id = p_group;
    end if;
    perform siding._arrange_later(p_group);
end $$;


--
-- Name: _cron_has_passed(jsonb, timestamp with time zone, timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._cron_has_passed(cron jsonb, since timestamp with time zone, until timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM jsonb_to_record(_cron_has_passed.cron) c(minutes bigint, hours bigint, days bigint, months bigint, weekdays bigint, either_day boolean, timezone text), LATERAL generate_series(date_trunc('day'::text, (GREATEST(_cron_has_passed.since, (_cron_has_passed.until - '5 years'::interval)) AT TIME ZONE c.timezone)), (_cron_has_passed.until AT TIME ZONE c.timezone), '1 day'::interval) day(day), LATERAL (SELECT (((c.days >> (EXTRACT(day FROM day.day))::integer) & (1)::bigint) = 1) AS "?column?", (((c.weekdays >> (EXTRACT(dow FROM day.day))::integer) & (1)::bigint) = 1) AS "?column?") is_set(day, weekday), LATERAL (SELECT hour.hour FROM generate_series(0, 23) hour(hour) WHERE (((c.hours >> hour.hour) & (1)::bigint) = 1) OFFSET 0) h, LATERAL (SELECT minute.minute FROM generate_series(0, 59) minute(minute) WHERE (((c.minutes >> minute.minute) & (1)::bigint) = 1) OFFSET 0) m, LATERAL (SELECT ((day.day + make_interval(hours => h.hour, mins => m.minute)) AT TIME ZONE c.timezone) AS timezone) t(at) WHERE ((((c.months >> (EXTRACT(month FROM day.day))::integer) & (1)::bigint) = 1) AND CASE WHEN c.either_day THEN (is_set.day OR is_set.weekday) ELSE (is_set.day AND is_set.weekday) END AND (t.at > _cron_has_passed.since) AND (t.at <= _cron_has_passed.until))));


--
-- Name: _dead_letter_name(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._dead_letter_name(route text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (route || '/dead-letter'::text);


--
-- Name: _declared_encoding(bytea, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._declared_encoding(body bytea, headers bytea) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
declare
    start   bytea := substr(body, 1, 200);
    charset text;
begin
    if substr(start, 1, 3) = '\xefbbbf' then
        return 'UTF8-BOM';
    elsif substr(start, 1, 2) in ('\xfffe', '\xfeff') then
        return case when get_byte(start, 0) = 255 then 'UTF16LE-BOM' else 'UTF16BE-BOM' end;
    elsif substr(start, 1, 2) in ('\x3c00', '\x7b00', '\x5b00', '\x003c', '\x007b', '\x005b') then
        return case when get_byte(start, 1) = 0 then 'UTF16LE' else 'UTF16BE' end;
    end if;
    if position('harset='::bytea in headers) > 0 then
        select substring(encode(e.value, 'escape') from '(?i)charset="?([\w-]+)') into charset
        from siding._header_entries(headers) e
        where lower(encode(e.name, 'escape')) in ('content-type', 'content_type');
    end if;
    if charset is null and substr(start, 1, 5) = '<?xml' then
        charset := substring(encode(start, 'escape') from '^[^>]*encoding\s*=\s*["'']([\w-]+)');
    end if;
    if charset ~* '^utf-?16[lb]e$' then
        return upper(replace(charset, '-', ''));
    end if;
    return nullif(nullif(pg_encoding_to_char(pg_char_to_encoding(regexp_replace(charset, '^cp-?', 'win', 'i')::name)), ''), 'SQL_ASCII');
end $_$;


--
-- Name: _decode(bytea, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._decode(body bytea, encoding text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
    content bytea := substr(body, length(siding._mark_of(encoding)) + 1);
begin
    if encoding = 'binary' then
        return encode(body, 'escape');
    elsif encoding not like 'UTF16%' then
        return convert_from(content, replace(encoding, '-BOM', ''));
    elsif length(content) % 2 = 0 then
        return unistr(regexp_replace(encode(content, 'hex'), '(..)(..)',
                                     case when encoding like 'UTF16LE%' then '\\\2\1' else '\\\1\2' end, 'g'));
    end if;
    return null;
exception when data_exception or syntax_error or undefined_function then
    return null;
end $$;


--
-- Name: _describe(text, text, text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._describe(p_view text, p_comment text, VARIADIC p_columns text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    execute format('comment on view siding.%I is %L', p_view, p_comment);
    for i in 1 .. cardinality(p_columns) by 2 loop
        execute format('comment on column siding.%I.%I is %L', p_view, p_columns[i], p_columns[i + 1]);
    end loop;
end $$;


--
-- Name: _discard(siding._routes, bigint[], text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._discard(p_route siding._routes, p_messages bigint[], p_reason text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    if coalesce(cardinality(p_messages), 0) = 0 then
        return;
    end if;
    with gone as (
        delete from siding._messages m where m.id = any (p_messages) returning m.*
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note, payload_before, origin, key, headers)
        select 'siding', 'drop', p_route.name, (select spelling from siding._groups where id = m.group_id), m.id, p_reason,
               m.body, siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from gone m where p_reason = 'superseded' or p_reason is not null and m.received_at < now()
        order by m.id
    )
    update siding._groups g
    set delivered_count = g.delivered_count + d.count, delivered_bytes = g.delivered_bytes + d.bytes
    from (select group_id, count(*) as count, sum(size) as bytes from gone group by group_id) d
    where g.id = d.group_id;
    perform siding._count_drops(p_route.id, p_reason, cardinality(p_messages)) where p_reason is not null;
end $$;


--
-- Name: _duplicates(siding._routes, jsonb[], bytea[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._duplicates(p_route siding._routes, p_readings jsonb[], p_key_hashes bytea[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_hashjoin TO 'on'
    SET enable_nestloop TO 'off'
    AS $$
declare
    v_now    timestamptz := clock_timestamp();
    v_places bigint[];
begin
    if (p_route.ordering).dedupe_ms is null then
        return array[]::bigint[];
    end if;
    with ids as materialized (
        select (reading ->> 'sighting')::uuid as digest, key_hash, place
        from unnest(p_readings, p_key_hashes) with ordinality u (reading, key_hash, place)
        where reading ? 'sighting'
    ), firsts as materialized (
        select distinct on (digest) * from ids order by digest, place
    ), fresh as (
        insert into siding._sightings as s
        select p_route.id, digest, p_route.resets, key_hash, v_now + siding._ms((p_route.ordering).dedupe_ms)
        from firsts order by digest
        on conflict (route_id, digest) do update
        set resets = excluded.resets, key_hash = excluded.key_hash, expires_at = excluded.expires_at
        where s.expires_at <= v_now or s.resets <> excluded.resets
        returning digest
    )
    select array(select place from ids except select place from firsts join fresh using (digest)) into v_places;
    return v_places;
end $$;


--
-- Name: _empty_inbox(siding._routes); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._empty_inbox(p_route siding._routes) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_left  bigint := (select count(*) from siding._inbox where route_id = p_route.id);
    v_moved bigint;
begin
    while v_left > 0 loop
        v_moved := siding._take_inbox(p_route);
        exit when v_moved = 0;
        v_left := v_left - v_moved;
    end loop;
end $$;


--
-- Name: _encode(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._encode(content text, encoding text) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
    units text;
begin
    if encoding = 'binary' then
        return decode(content, 'escape');
    elsif encoding not like 'UTF16%' then
        return siding._mark_of(encoding) || convert_to(content, replace(encoding, '-BOM', ''));
    end if;
    select coalesce(string_agg(case when code < 65536 then lpad(to_hex(code), 4, '0')
                                    else to_hex(55296 + (code - 65536) / 1024) || to_hex(56320 + code % 1024) end,
                               '' order by place), '')
    into units
    from string_to_table(content, null) with ordinality c (letter, place), ascii(letter) code;
    return siding._mark_of(encoding)
        || decode(case when encoding like 'UTF16LE%' then regexp_replace(units, '(..)(..)', '\2\1', 'g') else units end, 'hex');
exception when data_exception then
    return null;
end $$;


--
-- Name: _encode_like(siding._messages, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._encode_like(p_message siding._messages, p_encoding text, p_text text) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
declare
    v_body     bytea := siding._encode(p_text, p_encoding);
    v_declared text;
begin
    if p_text is not null and v_body is null then
        raise exception 'message % is encoded as %, which cannot hold the new text', p_message.id, p_encoding
            using errcode = 'SD008', hint = 'Use other characters, or give the new payload as bytes.';
    end if;
    if p_encoding = siding._encoding(p_message.body, p_message.headers)
       and siding._encode(siding._decode(p_message.body, p_encoding), p_encoding) is distinct from p_message.body then
        raise exception 'message % would not survive being edited as % text', p_message.id, p_encoding
            using errcode = 'SD008', hint = 'Give the new payload as bytes.';
    end if;
    v_declared := siding._declared_encoding(v_body, p_message.headers);
    if p_encoding <> 'binary' and v_declared is not null
       and v_declared is distinct from siding._declared_encoding(p_message.body, p_message.headers)
       and siding._decode(v_body, v_declared) is distinct from p_text then
        raise exception 'message % is encoded as %, and the new text declares %', p_message.id, p_encoding, v_declared
            using errcode = 'SD008', hint = 'Keep the declaration, or give the new payload as bytes, with force => true.';
    end if;
    return v_body;
end $$;


--
-- Name: _encoding(bytea, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._encoding(body bytea, headers bytea) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
    declared text := siding._declared_encoding(body, headers);
begin
    if siding._decode(body, declared) is not null then
        return declared;
    elsif siding._utf8(body) is not null then
        return 'UTF8';
    elsif siding._decode(body, 'WIN1252') !~ '[\u0001-\u0008\u000e-\u001f]' then
        return 'WIN1252'; -- a guess, and one that leaves every byte that is not edited as it was
    end if;
    return 'binary';
end $$;


--
-- Name: _enqueue(text, text, bytea, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._enqueue(p_route text, p_group_key text, p_body bytea, p_content_type text, p_note text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    v_route siding._routes := siding._find_route(p_route, p_any_isolation => true);
    v_id    bigint := nextval('siding._messages_id_seq');
    v_group bytea;
begin
    perform siding._key_hash(p_group_key);
    if v_route.source is distinct from 'inbox' then
        raise exception 'route "%" does not take its messages from SQL', p_route
            using errcode = 'SD018', hint = 'Give it source: {inbox: {}}.';
    elsif p_body is null or p_group_key = '(no key)' then
        raise exception 'the payload is null, or the group has no key' using errcode = 'SD006';
    end if;
    v_group := case when v_route.splits then '(unsplit) '::bytea || siding._key(p_group_key)
                    when v_route.group_by = 'none' then '(all)' else siding._key(p_group_key) end;
    insert into siding._inbox
        (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited)
    values (v_route.id, v_group, sha256(v_group), v_id, gen_random_uuid(), -1, -1,
            siding._in_ms(clock_timestamp() - timestamptz 'epoch'), 'inbox', siding._key(p_group_key),
            siding._header('content-type', p_content_type), p_body, false);
    insert into siding._history (action, route, group_key, message_id, note)
    select 'enqueue', p_route, siding._spelling(v_group), v_id, p_note where p_note is not null;
    return v_id;
end $$;


--
-- Name: _erase(siding._routes, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._erase(p_route siding._routes, p_group_key text, p_note text) RETURNS boolean
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_key_hash  bytea := siding._key_hash(p_group_key);
    v_spelling  text := siding._spelling(siding._key(p_group_key));
    v_group     siding._groups;
    v_messages  bigint[];
    v_bytes     bigint;
    v_regrouped bigint[];
    v_was_held  boolean;
    v_rows      bigint;
begin
    perform siding._lock_group(p_route.id, v_key_hash);
    delete from siding._holds h where h.route_id = p_route.id and h.key_hash = v_key_hash;
    v_was_held := found;
    -- Before the group is looked at, so that a message that the engine is moving now is found in one or the other.
    with gone as (
        delete from siding._inbox i where i.route_id = p_route.id and i.key_hash = v_key_hash returning i.id
    )
    select array_agg(id) into v_regrouped from gone;

    v_group := siding._lock_group(p_route.id, v_key_hash);
    v_messages := siding._all_messages(v_group.id);
    with gone as (delete from siding._messages m where m.id = any (v_messages) returning m.size)
    select coalesce(sum(size), 0) into v_bytes from gone;
    update siding._group_states s
    set state = 'ready', due_at = clock_timestamp(), last_error = null, last_response = null, reason = null, note = null,
        waiting_for = null, gap_passed_to = null
    where s.group_id = v_group.id;
    set constraints siding.finish deferred;
    insert into siding._erasures values (p_route.id, v_key_hash);
    perform siding._count_removed(v_group.id, cardinality(v_messages), v_bytes);
    v_messages := v_messages || v_regrouped;

    -- Who did what and when stays. So that a regrouped message leaves nothing under (no key), its rows go too.
    update siding._history h
    set group_key = null, note = null, detail = 'erased', payload_before = null, payload_after = null, origin = null,
        key = null, headers = null
    where h.id = any (array(
        with own as materialized (
            select o.id, o.action, o.message_id from siding._history o
            where o.route = p_route.name and o.group_key = v_spelling
        )
        select own.id from own
        union all
        select o.id from siding._history o
        where exists (select from own where own.action = 'regroup') and o.route = p_route.name
          and o.message_id in (select own.message_id from own where own.action = 'regroup')));
    get diagnostics v_rows = row_count;

    if v_rows = 0 and v_group.id is null and not v_was_held and cardinality(v_messages) = 0
       and not exists (select from siding._marks k where k.route_id = p_route.id and k.key_hash = v_key_hash)
       and not exists (select from siding._traffic t where t.route_id = p_route.id and t.kind = 'group' and sha256(t.name) = v_key_hash)
       and not exists (select from siding._sightings s where s.route_id = p_route.id and s.key_hash = v_key_hash) then
        return false;
    end if;
    insert into siding._history (action, route, note, detail)
    values ('erase', p_route.name, p_note,
            format('%s and %s', siding._count_of(cardinality(v_messages), 'parked message'),
                   siding._count_of(v_rows, 'history row'))
                || coalesce('; message ids ' || nullif(array_to_string(v_messages[:1000], ', '), ''), '')
                || case when cardinality(v_messages) > 1000 then ' and more' else '' end);
    return true;
end $$;


--
-- Name: _expire(integer, bigint, integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._expire(p_route integer, p_age_ms bigint, p_limit integer) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_before   timestamptz := clock_timestamp() - siding._ms(p_age_ms);
    v_expired  bigint := 0;
    v_group    bigint;
    v_messages bigint[];
begin
    for v_group in
        select t.group_id from siding._group_totals t
        where t.route_id = p_route and t.message_count > 0 and t.head_at < v_before
    loop
        exit when v_expired >= p_limit;
        perform from siding._group_states where group_id = v_group for update skip locked;
        continue when not found;
        v_messages := array(
            select id from (select id, received_at from siding._messages where group_id = v_group
                            order by position limit p_limit - v_expired) oldest
            where received_at < v_before);
        continue when exists (select from unnest(v_messages) m (id) where siding._being_sent(m.id));
        v_expired := v_expired + siding._remove(v_group, v_messages, 'expire', 'older than limits.parked_age', 'siding');
    end loop;
    return v_expired;
end $$;


--
-- Name: _fate(siding._ordering, numeric, numeric, nummultirange, boolean, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._fate(policy siding._ordering, value numeric, mark numeric, passed nummultirange, is_overdue boolean, may_pass boolean) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE (policy).kind WHEN 'sequence'::text THEN CASE WHEN ((value < ((policy).start)::numeric) OR (((value - ((policy).start)::numeric) % ((policy).step)::numeric) <> (0)::numeric)) THEN 'foreign'::text WHEN (value <= mark) THEN CASE WHEN (passed @> value) THEN 'late'::text ELSE 'repeat'::text END WHEN (value = COALESCE((mark + ((policy).step)::numeric), ((policy).start)::numeric)) THEN 'line'::text WHEN may_pass THEN 'line past a gap'::text WHEN (is_overdue AND (policy).skips_gaps) THEN 'line past an overdue gap'::text ELSE 'wait'::text END WHEN 'event_time'::text THEN CASE WHEN (value < mark) THEN CASE (policy).on_late WHEN 'block'::text THEN 'late'::text WHEN 'drop'::text THEN 'drop late'::text ELSE 'line'::text END WHEN is_overdue THEN 'line'::text ELSE 'wait'::text END WHEN 'latest'::text THEN CASE WHEN (value <= mark) THEN 'stale'::text ELSE 'line'::text END ELSE 'line'::text END;


--
-- Name: _feed(integer, bigint, bigint, bigint, jsonb, bigint, bytea[], integer[], integer[], uuid[], bytea[], integer[], bigint[], bigint[], bytea[], bytea[], bytea[], jsonb[], boolean[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_progress jsonb, p_unwanted bigint, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    v_route siding._routes;
    v_ended boolean := p_progress ? 'ended';
begin
    perform siding._commit_durably();
    if not siding._feed_keep(p_route, p_token, p_version, p_hold_ms) then
        return false;
    end if;
    select * into strict v_route from siding._routes where id = p_route;
    perform siding._park(v_route, null, null, array[1], null, p_group_keys, p_groups, p_streams, p_identities, p_topics, p_partitions,
                         p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings)
    where cardinality(p_groups) > 0;
    perform siding._count_drops(p_route, 'filter', p_unwanted);

    update siding._files f
    set record_count = n.record_count, dropped_count = f.dropped_count + p_unwanted, state = n.state, error = n.error,
        ended_at = case when n.state <> 'reading' then clock_timestamp() end
    from jsonb_to_record(p_progress -> 'file') n (id bigint, record_count bigint, state text, error text)
    where f.id = n.id and f.route_id = p_route;
    update siding._feeds
    set version = version + 1, free_at = clock_timestamp() + siding._ms(p_hold_ms),
        page = coalesce((p_progress ->> 'page')::bigint, page), cursor = p_progress ->> 'cursor',
        watermark = coalesce(p_progress ->> 'watermark', watermark),
        run = case when not v_ended then run end, ended_count = ended_count + v_ended::integer
    where route_id = p_route;
    return true;
end $$;


--
-- Name: _feed_acquire(integer, bigint, bigint, bigint, jsonb); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed_acquire(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_schedule jsonb, OUT status text, OUT reset_count integer, OUT ended_count bigint, OUT run bigint, OUT page bigint, OUT cursor text, OUT watermark text, OUT open_file bytea) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes;
    v_feed  siding._feeds;
begin
    select * into strict v_route from siding._routes where id = p_route;
    if not exists (select from siding._feeds where route_id = p_route) then
        insert into siding._feeds (route_id, resets) values (p_route, v_route.resets) on conflict do nothing;
    end if;
    select * into v_feed from siding._feeds where route_id = p_route;
    reset_count := v_route.resets;
    ended_count := v_feed.ended_count;
    if not siding._feed_is_due(v_feed, p_schedule, v_route.registered_at) then
        status := 'not due';
        return;
    end if;
    select * into v_feed from siding._feeds f
    where f.route_id = p_route and (f.token = p_token or f.free_at < clock_timestamp()) and f.ended_count = v_feed.ended_count
    for no key update skip locked;
    if not found then
        status := 'busy';
        return;
    end if;

    if v_feed.resets < v_route.resets then
        v_feed.run := null;
        v_feed.watermark := null;
    end if;
    update siding._feeds f
    set token = p_token, version = p_version, free_at = clock_timestamp() + siding._ms(p_hold_ms), resets = v_route.resets,
        started_at = case when v_feed.run is null then clock_timestamp() else f.started_at end,
        run = coalesce(v_feed.run, p_version), page = case when v_feed.run is null then 0 else f.page end,
        cursor = case when v_feed.run is not null then f.cursor end, watermark = v_feed.watermark, retry_at = null
    where f.route_id = p_route
    returning 'ours', f.run, f.page, f.cursor, f.watermark into status, run, page, cursor, watermark;
    select name into open_file from siding._files where route_id = p_route and state = 'reading' order by id desc limit 1;
end $$;


--
-- Name: _feed_file(integer, bigint, bigint, bigint, bytea, bytea, bigint, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed_file(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_name bytea, p_digest bytea, p_size bigint, p_ignores_name boolean, OUT id bigint, OUT is_done boolean, OUT record_count bigint, OUT is_ours boolean) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_resets integer := (select r.resets from siding._routes r where r.id = p_route);
begin
    is_ours := siding._feed_keep(p_route, p_token, p_version, p_hold_ms);
    if not is_ours then
        return;
    end if;
    select f.id, f.state = 'done', f.record_count into id, is_done, record_count
    from siding._files f
    where f.route_id = p_route and f.digest = p_digest and f.resets = v_resets and (p_ignores_name or f.name = p_name)
    order by f.state <> 'done', f.record_count desc limit 1;

    update siding._files f
    set state = 'set aside', error = 'it was changed or removed before it had been read to its end', ended_at = clock_timestamp()
    where f.route_id = p_route and f.state = 'reading' and f.id is distinct from _feed_file.id;
    update siding._files f
    set repeat_count = f.repeat_count + is_done::integer, state = case when is_done then 'done' else 'reading' end
    where f.id = _feed_file.id;
    if not found then
        insert into siding._files as f (route_id, resets, name, digest, size, state)
        values (p_route, v_resets, p_name, p_digest, p_size, 'reading')
        returning f.id, false, 0 into id, is_done, record_count;
    end if;
end $$;


--
-- Name: _ms(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._ms(milliseconds bigint) RETURNS interval
    LANGUAGE sql IMMUTABLE
    RETURN ((milliseconds)::double precision * '00:00:00.001'::interval);


--
-- Name: _feeds; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._feeds (
    route_id integer NOT NULL,
    resets integer NOT NULL,
    token bigint,
    version bigint,
    free_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    ended_count bigint DEFAULT 0 NOT NULL,
    run bigint,
    page bigint DEFAULT 0 NOT NULL,
    cursor text,
    retry_at timestamp with time zone,
    watermark text
)
WITH (fillfactor='30');


--
-- Name: _feed_is_due(siding._feeds, jsonb, timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed_is_due(feed siding._feeds, schedule jsonb, registered_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    RETURN CASE WHEN (schedule IS NULL) THEN true WHEN ((feed).run IS NOT NULL) THEN COALESCE(((feed).retry_at <= clock_timestamp()), true) WHEN (schedule ? 'every_ms'::text) THEN COALESCE((((feed).started_at + siding._ms(((schedule ->> 'every_ms'::text))::bigint)) <= clock_timestamp()), true) ELSE siding._cron_has_passed((schedule -> 'cron'::text), COALESCE((feed).started_at, registered_at), clock_timestamp()) END;


--
-- Name: _feed_keep(integer, bigint, bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed_keep(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    update siding._feeds f set free_at = clock_timestamp() + siding._ms(p_hold_ms)
    where route_id = p_route and token = p_token and version = p_version
      and resets = (select r.resets from siding._routes r where r.id = p_route);
    return found;
end $$;


--
-- Name: _feed_release(integer, bigint, text, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._feed_release(p_route integer, p_token bigint, p_trouble text, p_retry_ms bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    update siding._feeds
    set token = null, free_at = '-infinity', retry_at = clock_timestamp() + siding._ms(p_retry_ms),
        run = case when p_retry_ms is not null then run end
    where route_id = p_route and token = p_token;
    update siding._route_activity set last_error = p_trouble where route_id = p_route and p_trouble is not null;
end $$;


--
-- Name: _find_login(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._find_login(p_name text) RETURNS regrole
    LANGUAGE plpgsql STABLE
    AS $$
declare
    v_login regrole := (select oid from pg_roles where rolname = p_name);
begin
    if v_login is null then
        raise exception 'there is no login "%"', p_name using errcode = 'SD015', hint = 'Create it with CREATE ROLE first.';
    end if;
    if p_name in ('siding_viewer', 'siding_operator', 'siding_engine')
       or v_login = (select relowner from pg_class where oid = 'siding._routes'::regclass) then
        raise exception '"%" has its rights over all routes', p_name using errcode = 'SD006';
    end if;
    return v_login;
end $$;


--
-- Name: _find_route(text, integer, boolean, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._find_route(p_name text, p_rank integer DEFAULT 0, p_even_dropped boolean DEFAULT false, p_any_isolation boolean DEFAULT false) RETURNS siding._routes
    LANGUAGE plpgsql
    AS $$
declare
    v_route siding._routes;
begin
    -- An older snapshot would not show which message the drain is sending.
    if not p_any_isolation and current_setting('transaction_isolation') not in ('read committed', 'read uncommitted') then
        raise exception 'actions need the isolation level READ COMMITTED, not %', upper(current_setting('transaction_isolation'))
            using errcode = 'SD004', hint = 'Roll back, and start with BEGIN ISOLATION LEVEL READ COMMITTED.';
    end if;
    select * into v_route from siding._routes r
    where r.name = p_name and r.id = any (siding._routes_for('viewer'))
      and (p_even_dropped or not r.dropped or siding._has_messages(r.id));
    if not found then
        raise exception 'there is no route "%"', p_name
            using errcode = 'SD001', hint = 'SELECT route FROM siding.routes lists those that you may see.';
    end if;
    if v_route.id <> all (siding._routes_for('operator')) then
        raise exception 'you may look at route "%", but not change it', p_name
            using errcode = 'insufficient_privilege', hint = 'Ask for the level operator: see siding.grant_route.';
    end if;
    if siding._rank() < p_rank then
        raise exception 'only % may do this', case p_rank when 2 then 'siding_operator' else 'the owner of schema siding' end
            using errcode = 'insufficient_privilege';
    end if;
    return v_route;
end $$;


--
-- Name: _find_stale(integer, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._find_stale(p_route integer, p_stale_ms bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    update siding._group_states
    set stale_noticed = true, alert = 'stale', alert_at = now()
    where group_id = any (array(
        select s.group_id from siding._group_states s join siding._group_totals t using (group_id)
        where s.route_id = p_route and not s.stale_noticed and s.alert is null
          and t.message_count > 0 and t.head_at < now() - siding._ms(p_stale_ms)
        for update of s skip locked));
end $$;


--
-- Name: _finish_erasure(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._finish_erasure() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    update siding._routes set erased_at = clock_timestamp() where id = new.route_id;
    delete from siding._traffic where route_id = new.route_id and kind = 'group' and sha256(name) = new.key_hash;
    delete from siding._sightings where route_id = new.route_id and key_hash = new.key_hash;
    perform from siding._groups where route_id = new.route_id and key_hash = new.key_hash for update;
    delete from siding._groups g
    where g.route_id = new.route_id and g.key_hash = new.key_hash
      and not exists (select from siding._messages m where m.group_id = g.id);
    delete from siding._marks where route_id = new.route_id and key_hash = new.key_hash;
    delete from siding._erasures where route_id = new.route_id and key_hash = new.key_hash;
    return null;
end $$;


--
-- Name: _format(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._format(content text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
    first text := left(ltrim(content, e' \t\r\n'), 1);
begin
    if first in ('{', '[') and json_typeof(content::json) is not null then
        return 'JSON';
    end if;
    return case when first = '<' and xml_is_well_formed_document(content) then 'XML' end;
exception when data_exception or statement_too_complex or feature_not_supported then
    return null;
end $$;


--
-- Name: _functions(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._functions() RETURNS TABLE(signature regprocedure, name name, audience text, is_definer boolean)
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT (p.oid)::regprocedure AS oid,
     p.proname,
     a.audience,
     ((a.audience = ANY (ARRAY['operator'::text, 'engine'::text])) OR (p.prorettype = ('trigger'::regtype)::oid) OR (p.proname = ANY (ARRAY['_routes_for'::name, '_visible_routes'::name, 'grant_route'::name, 'revoke_route'::name])))
    FROM pg_proc p,
     LATERAL ( SELECT
                 CASE
                     WHEN (p.proname = ANY (ARRAY['grant_route'::name, 'revoke_route'::name])) THEN NULL::text
                     WHEN (p.proname !~ '^_'::text) THEN 'operator'::text
                     WHEN (p.proname = ANY (ARRAY['_import'::name, '_import_repeats'::name, '_import_parked'::name, '_push'::name, '_feed'::name, '_feed_acquire'::name, '_feed_keep'::name, '_feed_release'::name, '_feed_file'::name])) THEN 'engine'::text
                     WHEN (p.proname = ANY (ARRAY['_register'::name, '_step'::name, '_checkpoints'::name, '_round'::name, '_marked'::name, '_plan'::name, '_remaining'::name, '_begin_run'::name, '_update_run'::name, '_report'::name, '_census'::name, '_expire'::name, '_prune'::name, '_make_notices'::name, '_claim_notice'::name, '_settle_notice'::name])) THEN 'engine'::text
                     WHEN (p.proname = ANY (ARRAY['_routes_for'::name, '_visible_routes'::name, '_utf8'::name, '_readable'::name, '_spelling'::name, '_origin'::name, '_int32_at'::name, '_header_entries'::name, '_headers_json'::name, '_mark_of'::name, '_decode'::name, '_declared_encoding'::name, '_encoding'::name, '_payload'::name, '_last_unlisted'::name, '_is_listed'::name])) THEN 'viewer'::text
                     ELSE NULL::text
                 END AS "case") a(audience)
   WHERE ((p.pronamespace = ('siding'::regnamespace)::oid) AND ((p.proname ~ '^_'::text) OR (p.proname = ANY (ARRAY['release'::name, 'release_all'::name, 'release_by_reason'::name, 'hold'::name, 'fix'::name, 'fix_text'::name, 'skip_message'::name, 'skip_group'::name, 'skip_by_reason'::name, 'pass_gap'::name, 'enqueue'::name, 'regroup'::name, 'pause'::name, 'resume'::name, 'erase'::name, 'reset'::name, 'drop_route'::name, 'grant_route'::name, 'revoke_route'::name]))));
END;


--
-- Name: _give_rights(regrole, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._give_rights(p_role regrole, p_level text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_views    constant text := array_to_string(siding._views(), ', ');
    v_editable constant text := 'siding.parked_groups, siding.parked_messages';
    v_function record;
begin
    execute format(case when p_level is null then 'revoke usage on schema siding from %s'
                        else 'grant usage on schema siding to %s' end, p_role);
    execute format(case when p_level is null then 'revoke select on %s, siding._schema from %s'
                        else 'grant select on %s, siding._schema to %s' end, v_views, p_role);
    -- DELETE is granted only so that it can be refused with a hint.
    execute format(case when p_level = 'operator' then 'grant update, delete on %s to %s'
                        else 'revoke update, delete on %s from %s' end, v_editable, p_role);
    for v_function in select * from siding._functions() where audience is not null loop
        execute format(case when p_level is not null and v_function.audience in ('viewer', p_level)
                            then 'grant execute on function %s to %s' else 'revoke execute on function %s from %s' end,
                       v_function.signature, p_role);
    end loop;
end $$;


--
-- Name: _hand_in(siding._routes, bigint, bigint[], boolean[], uuid[], jsonb[], boolean[], jsonb[], bigint, bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._hand_in(p_route siding._routes, p_token bigint, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], p_room_bytes bigint, p_message_bytes bigint, p_through_id bigint, OUT marked bigint[], OUT marked_bytes bigint, OUT groups bigint[]) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
    v_now    timestamptz := clock_timestamp();
    v_marks  bigint[];  -- for each claim its marked message, or null if the claim is void
    v_usual  boolean[]; -- and whether it is a case for _pass_on, or null if it is void or its state is locked
    v_passed bigint[];
begin
    v_marks := array(
        select case when g.claim = p_token then g.marked_id end
        from (select * from unnest(p_groups) with ordinality u (id, place)
              order by (select key_hash from siding._groups where id = u.id) offset 0) o
        left join lateral (select claim, marked_id from siding._groups where id = o.id for no key update) g on true
        order by o.place);
    v_usual := array(
        select (select (o.sent and o.failure is null and o.turn_over is not true and p_route.record_deliveries is not true
                        and state = 'ready' and attempts = 0 and num_nonnulls(last_error, last_response) = 0
                        and coalesce(due_at <= v_now, p_route.scheduled_drain and p_through_id is not null)) is true
                from siding._group_states where group_id = o.id and o.mark is not null for update skip locked)
        from unnest(p_groups, v_marks, p_sent, p_failures, p_turn_over) o (id, mark, sent, failure, turn_over));

    select p.* into v_passed, marked, marked_bytes
    from (select array_agg(mark) as marks, array_agg(identity) as identities
          from unnest(v_marks, p_identities, v_usual) o (mark, identity, is_usual) where is_usual) o,
         siding._pass_on(p_route.id, o.marks, o.identities,
                         least(p_message_bytes, p_room_bytes / cardinality(p_groups) - 1), p_through_id) p;
    groups := array[]::bigint[];
    if cardinality(v_passed) = cardinality(p_groups) then
        return;
    end if;

    perform siding._record_outcomes(p_route, array_agg(mark), array_agg(identity), array_agg(failure))
    from unnest(v_marks, p_sent, p_identities, p_failures, v_usual) o (mark, sent, identity, failure, is_usual)
    where mark is not null and sent and is_usual is not true
    having count(*) > 0;
    perform siding._record_readings(p_route, array_agg(mark), array_agg(identity), array_agg(reading))
    from unnest(v_marks, p_identities, p_readings) o (mark, identity, reading)
    where mark is not null and reading is not null
    having count(*) > 0;

    update siding._groups g set claim = null, marked_id = null
    from unnest(p_groups, v_marks, v_usual) o (id, mark, is_usual)
    where g.id = o.id and o.mark is not null and o.is_usual is null;
    groups := array(select id from unnest(p_groups, v_usual) o (id, is_usual)
                    where is_usual is not null and id not in (select unnest(v_passed)));
end $$;


--
-- Name: _group_totals; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._group_totals AS
 SELECT g.id AS group_id,
    g.route_id,
    ((g.parked_count - g.delivered_count) - s.removed_count) AS message_count,
    ((g.parked_bytes - g.delivered_bytes) - s.removed_bytes) AS bytes,
    GREATEST(g.head_at, s.head_at) AS head_at,
    s.state
   FROM (siding._groups g
     JOIN siding._group_states s ON ((s.group_id = g.id)));


--
-- Name: _inbox; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._inbox (
    place bigint NOT NULL,
    route_id integer NOT NULL,
    group_key bytea NOT NULL,
    key_hash bytea NOT NULL,
    received_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    id bigint NOT NULL,
    identity uuid NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    timestamp_ms bigint NOT NULL,
    topic bytea NOT NULL,
    key bytea,
    headers bytea NOT NULL,
    body bytea,
    edited boolean NOT NULL,
    failure jsonb,
    reading jsonb
);


--
-- Name: _has_messages(integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._has_messages(p_route integer) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((EXISTS (SELECT FROM siding._group_totals WHERE ((_group_totals.route_id = _has_messages.p_route) AND (_group_totals.message_count > 0)))) OR (EXISTS (SELECT FROM siding._inbox WHERE (_inbox.route_id = _has_messages.p_route))));


--
-- Name: _head(bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._head(p_group bigint, p_delivered_position bigint) RETURNS SETOF siding._messages
    LANGUAGE sql STABLE
    AS $$
    (select * from siding._messages where group_id = p_group and position > p_delivered_position order by position limit 1)
    union all
    (select * from siding._messages where group_id = p_group and stage = 'unread' order by rank, id limit 1)
    limit 1
$$;


--
-- Name: _header(text, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._header(name text, value bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE((((('\x6800'::bytea || int4send(octet_length(name))) || convert_to(name, 'UTF8'::name)) || int4send(octet_length(value))) || value), '\x'::bytea);


--
-- Name: _header(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._header(name text, value text) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN siding._header(name, convert_to(value, 'UTF8'::name));


--
-- Name: _header_entries(bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._header_entries(headers bytea) RETURNS TABLE(kind text, name bytea, value bytea)
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
declare
    whole bytea := headers || ''::bytea; -- decompressed once
    place integer := 0;
    size  integer;
begin
    while place < length(whole) loop
        kind := chr(get_byte(whole, place));
        size := siding._int32_at(whole, place + 2);
        name := substr(whole, place + 7, size);
        place := place + 6 + size;
        size := siding._int32_at(whole, place);
        value := case when size >= 0 then substr(whole, place + 5, size) end;
        place := place + 4 + greatest(size, 0);
        return next;
    end loop;
end $$;


--
-- Name: _headers_json(bytea, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._headers_json(headers bytea, wanted_kind text) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
    return (
        select coalesce(jsonb_object_agg(name, case when jsonb_array_length(list) = 1 then list -> 0 else list end), '{}')
        from (select siding._readable(e.name) as name, jsonb_agg(siding._readable(e.value) order by e.ordinality) as list
              from siding._header_entries(headers) with ordinality e
              where e.kind = wanted_kind
              group by 1) names);
end $$;


--
-- Name: _headers_without(bytea, text, text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._headers_without(headers bytea, unwanted_kind text, names text[]) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
    return (
        select coalesce(string_agg(substr(headers, e.start + 1, e.size), '' order by e.start), '')
        from (select kind, name, size, (sum(size) over (order by ordinality) - size)::integer as start
              from siding._header_entries(headers) with ordinality,
                   lateral (select 10 + length(name) + coalesce(length(value), 0)) s (size)) e
        where not (e.kind = unwanted_kind and lower(encode(e.name, 'escape')) = any (names)));
end $$;


--
-- Name: _import(integer, text, text, text, boolean[], bytea[], uuid[], bytea[], integer[], bigint[], bigint[], bytea[], bytea[], bytea[], text[], text[], bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._import(p_route integer, p_group_by text, p_from text, p_note text, p_is_parked boolean[], p_group_keys bytea[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_errors text[], p_responses text[], INOUT history_id bigint, INOUT parked bigint) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route  siding._routes;
    v_new    uuid[];
    v_count  bigint;
    v_detail text;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route for key share;
    if v_route.group_by <> p_group_by then
        raise exception 'group_by has changed from "%" to "%" during the import', p_group_by, v_route.group_by
            using errcode = 'SD005', hint = 'run it again with the configuration that siding run has';
    end if;

    with remembered as (
        insert into siding._imported select p_route, siding._import_digest(i) from unnest(p_identities) i
        on conflict do nothing
        returning digest
    )
    select array_agg(digest) into v_new from remembered;

    v_count := (select count(*) from unnest(p_is_parked, p_identities) u (is_parked, identity)
                where not u.is_parked and siding._import_digest(u.identity) = any (v_new));
    if v_count = 0 then
        return;
    end if;

    -- With no try on record, not even `siding drain --include-blocked` sends it before a release.
    perform siding._park(
        v_route, null, null, array[1], null, array_agg(group_key order by lane) filter (where is_first),
        array_agg(lane), array_agg(1), array_agg(identity), array_agg(topic), array_agg(partition),
        array_agg("offset"), array_agg(timestamp_ms), array_agg(key), array_agg(headers), array_agg(body),
        array_agg(jsonb_build_object('verdict', 'blocked', 'error', error, 'response', response)), null)
    from (select m.*, dense_rank() over (order by m.first_place)::integer as lane, m.place = m.first_place as is_first
          from (select u.*, min(u.place) over (partition by u.group_key) as first_place
                from unnest(p_is_parked, p_group_keys, p_identities, p_topics, p_partitions, p_offsets, p_timestamps,
                            p_keys, p_headers, p_bodies, p_errors, p_responses) with ordinality
                     u (is_parked, group_key, identity, topic, partition, "offset", timestamp_ms, key, headers, body,
                        error, response, place)
                where not u.is_parked and siding._import_digest(u.identity) = any (v_new)) m
          order by m.place) ordered;

    parked := parked + v_count;
    v_detail := format('%s from topic %s', siding._count_of(parked, 'message'), p_from);
    update siding._history h set detail = v_detail
    where h.id = history_id and h.action = 'import' and h.route = v_route.name;
    if not found then
        insert into siding._history (action, route, note, detail) values ('import', v_route.name, p_note, v_detail)
        returning id into history_id;
    end if;
end $$;


--
-- Name: _import_digest(uuid); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._import_digest(p_identity uuid) RETURNS uuid
    LANGUAGE sql IMMUTABLE
    RETURN (encode(substr(sha256(uuid_send(p_identity)), 1, 16), 'hex'::text))::uuid;


--
-- Name: _import_parked(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._import_parked(p_route text) RETURNS TABLE(identity uuid, key_hash bytea, size bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    return query
    select m.identity, g.key_hash, m.size
    from siding._routes r
    join siding._groups g on g.route_id = r.id
    join siding._messages m on m.group_id = g.id
    where r.name = p_route;
end $$;


--
-- Name: _import_repeats(text, uuid[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._import_repeats(p_route text, p_identities uuid[]) RETURNS SETOF uuid
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    return query
    select u.identity
    from siding._routes r, unnest(p_identities) u (identity),
         lateral (select from siding._imported i
                  where i.route_id = r.id and i.digest = siding._import_digest(u.identity) limit 1) i
    where r.name = p_route;
end $$;


--
-- Name: _in_ms(interval); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._in_ms(span interval) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN (ceil((EXTRACT(epoch FROM span) * (1000)::numeric)))::bigint;


--
-- Name: _key(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._key(spelling text) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (spelling = '(no key)'::text) THEN '\x'::bytea WHEN ((spelling ~ '^\\x[0-9a-fA-F]+$'::text) AND ((length(spelling) % 2) = 0)) THEN decode(substr(spelling, 3), 'hex'::text) ELSE convert_to(spelling, 'UTF8'::name) END;


--
-- Name: _holds; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._holds (
    route_id integer NOT NULL,
    key_hash bytea NOT NULL,
    spelling text NOT NULL,
    held_at timestamp with time zone NOT NULL,
    note text
);


--
-- Name: _in_scope(integer, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._in_scope(p_route integer, p_group_key text) RETURNS TABLE(group_id bigint, state text, head_id bigint, head_at timestamp with time zone)
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT g.id,
         CASE
             WHEN ( SELECT true
                FROM siding._holds h
               WHERE ((h.route_id = _in_scope.p_route) AND (h.key_hash = g.key_hash))) THEN 'held'::text
             ELSE s.state
         END AS state,
     COALESCE(m.id, ( SELECT min(_messages.id) AS min
            FROM siding._messages
           WHERE ((_messages.group_id = g.id) AND (_messages.stage IS NOT NULL)))) AS "coalesce",
     COALESCE(m.received_at, g.head_at) AS "coalesce"
    FROM ((siding._groups g
      JOIN siding._group_states s ON ((s.group_id = g.id)))
      LEFT JOIN LATERAL ( SELECT _head.id,
             _head.group_id,
             _head."position",
             _head.received_at,
             _head.identity,
             _head.partition,
             _head."offset",
             _head.timestamp_ms,
             _head.topic,
             _head.key,
             _head.headers,
             _head.body,
             _head.size,
             _head.edited,
             _head.verdict,
             _head.failed_at,
             _head.retry_at,
             _head.tries,
             _head.attempts,
             _head.last_error,
             _head.last_response,
             _head.lent_until,
             _head.lent_token,
             _head.lent_step,
             _head.listed_route,
             _head.listed_key,
             _head.stage,
             _head.rank,
             _head.version,
             _head.role,
             _head.part,
             _head.part_count
            FROM siding._head(g.id, g.delivered_position) _head(id, group_id, "position", received_at, identity, partition, "offset", timestamp_ms, topic, key, headers, body, size, edited, verdict, failed_at, retry_at, tries, attempts, last_error, last_response, lent_until, lent_token, lent_step, listed_route, listed_key, stage, rank, version, role, part, part_count)) m ON (true))
   WHERE ((g.route_id = _in_scope.p_route) AND ((_in_scope.p_group_key IS NULL) OR (g.key_hash = sha256(siding._key(_in_scope.p_group_key)))));
END;


--
-- Name: _int32_at(bytea, integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._int32_at(value bytea, place integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN ((((get_byte(value, place) << 24) | (get_byte(value, (place + 1)) << 16)) | (get_byte(value, (place + 2)) << 8)) | get_byte(value, (place + 3)));


--
-- Name: _is_listed(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._is_listed(listed_key text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE STRICT COST 10000
    AS $$begin return listed_key is not null; end$$;


--
-- Name: _is_unsplit(boolean, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._is_unsplit(route_splits boolean, group_key bytea) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (route_splits AND (substr(group_key, 1, 9) = '\x28756e73706c697429'::bytea));


--
-- Name: _utf8(bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._utf8(value bytea) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
    return pg_catalog.convert_from(value, 'UTF8');
exception when character_not_in_repertoire or untranslatable_character then
    return null;
end $$;


--
-- Name: _is_utf8_beyond_ascii(bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._is_utf8_beyond_ascii(p_body bytea) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE((length(siding._utf8(p_body)) < length(p_body)), false);


--
-- Name: _keep_stream(integer, text, bigint, bigint, timestamp with time zone, bytea, text, bytea, bigint, boolean, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._keep_stream(p_route integer, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea, p_halt_reason text, p_receipts bytea, p_forget_through bigint, p_forget_inherited boolean, p_dropped bigint) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
    v_id     integer;
    v_tenure bigint;
begin
    update siding._streams
    set step = p_step, free_at = p_free_at, checkpoint = coalesce(p_checkpoint, checkpoint), halt_reason = p_halt_reason,
        dropped = dropped + p_dropped
    where route_id = p_route and name = p_name and token = p_token and step < p_step and free_at is not null
    returning id, tenure into v_id, v_tenure;

    if not found then
        update siding._streams set free_at = p_free_at
        where route_id = p_route and name = p_name and token = p_token and step = p_step;
        return case when found then 'd' else 'n' end;
    end if;

    if p_receipts is not null then
        insert into siding._receipts values (v_id, v_tenure, p_step, p_receipts);
    end if;
    if p_forget_through > 0 then
        delete from siding._receipts where stream_id = v_id and tenure = v_tenure and step <= p_forget_through;
    end if;
    if p_forget_inherited then
        delete from siding._receipts where stream_id = v_id and tenure < v_tenure;
    end if;
    return 'a';
end $$;


--
-- Name: _key_hash(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._key_hash(p_group_key text) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
    if p_group_key is null or p_group_key = '' then
        raise exception 'the group key is empty'
            using errcode = 'SD006', hint = 'Messages without a key are in the group (no key).';
    end if;
    return sha256(siding._key(p_group_key));
end $$;


--
-- Name: _known_route(text, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._known_route(p_name text, p_group_by text, p_scheduled boolean) RETURNS siding._routes
    LANGUAGE plpgsql
    AS $$
declare
    v_route siding._routes;
begin
    select * into v_route from siding._routes where name = p_name;
    if not found then
        insert into siding._routes (name, group_by, scheduled_drain) values (p_name, p_group_by, p_scheduled)
        on conflict (name) do nothing;
        select * into strict v_route from siding._routes where name = p_name;
        insert into siding._route_activity (route_id) values (v_route.id) on conflict do nothing;
    end if;
    return v_route;
end $$;


--
-- Name: _lacking(siding._ordering, text[], integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lacking(p_policy siding._ordering, p_parts text[], p_count integer) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
    v_have  integer := cardinality(p_parts);
    v_noun  text := case p_policy.kind when 'linked' then 'link' else 'part' end;
    v_first integer := case when '0' = any (p_parts) then 0 else 1 end;
    v_lacks text[] := array(select n from (select generate_series(v_first, v_first + p_count - 1)::text
                                           except select unnest(p_parts)) lacks (n) order by n::integer);
begin
    return case
        when p_count is null then case p_policy.kind when 'linked' then 'its ' || p_policy.parent_name else 'a part with the count' end
        when v_have > p_count then format('a count that fits: it is %s, with %s', p_count, siding._count_of(v_have, v_noun))
        when v_noun = 'part' and cardinality(v_lacks) = p_count - v_have
            then format('%s %s of %s', case cardinality(v_lacks) when 1 then 'part' else 'parts' end, siding._some_of(v_lacks), p_count)
        else format('%s more of %s', p_count - v_have, siding._count_of(p_count, v_noun))
    end;
end $$;


--
-- Name: _last_unlisted(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._last_unlisted(spelling text) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (octet_length(spelling) <= 256) THEN (1000)::bigint ELSE '9223372036854775807'::bigint END;


--
-- Name: _line_up(siding._routes, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._line_up(p_route siding._routes, p_messages bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_now timestamptz := clock_timestamp();
begin
    with lined as materialized (
        select l.id, m.group_id, row_number() over (partition by m.group_id order by l.place) as place,
               count(*) over (partition by m.group_id) as count
        from unnest(p_messages) with ordinality l (id, place),
             lateral (select group_id from siding._messages where id = l.id limit 1) m
    ), grown as (
        update siding._groups g
        set last_position = g.last_position + l.count, last_received_at = greatest(g.last_received_at, v_now)
        from lined l
        where l.place = 1 and g.id = l.group_id
        returning g.id, g.spelling, g.last_position - l.count as position_before, g.last_received_at,
                  siding._last_unlisted(g.spelling) as last_unlisted
    ), placed as materialized (
        -- In place of a join, which only a nested loop could do here.
        select u.id, max(u.position_before) over w + u.place as position, max(u.last_received_at) over w as received_at,
               max(u.last_unlisted) over w as last_unlisted, max(u.spelling) over w as spelling
        from (select id as group_id, null::bigint as id, null::bigint as place, position_before, last_received_at,
                     last_unlisted, spelling from grown
              union all
              select group_id, id, place, null, null, null, null from lined) u
        window w as (partition by u.group_id)
    )
    update siding._messages m
    set stage = null, position = p.position, received_at = p.received_at,
        listed_route = case when p.position > p.last_unlisted then p_route.name end,
        listed_key = case when p.position > p.last_unlisted then p.spelling end
    from placed p
    where m.id = p.id;
end $$;


--
-- Name: _linked(integer, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._linked(p_route integer, p_role text, p_part text) RETURNS SETOF siding._messages
    LANGUAGE sql STABLE
    AS $$
    select * from siding._messages m
    where m.part = p_part and m.role = p_role and m.stage = 'waiting' and m.role in ('child', 'link')
      and (select route_id from siding._groups where id = m.group_id) = p_route
    order by m.id
$$;


--
-- Name: _lock_failed(integer, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lock_failed(p_route integer, p_reason text) RETURNS bigint[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_locked bigint[];
begin
    v_locked := array(
        select s.group_id from siding._group_states s
        where s.route_id = p_route and s.state in ('blocked', 'retrying') and (p_reason is null or s.reason = p_reason)
        order by s.group_id for update);
    return array(
        select g.id from unnest(v_locked) l (id) join siding._groups g using (id)
        where not exists (select from siding._holds h where h.route_id = p_route and h.key_hash = g.key_hash)
          and case when g.marked_id is null then true else not siding._being_sent(g.marked_id) end
        order by g.id);
end $$;


--
-- Name: _lock_group(integer, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lock_group(p_route integer, p_key_hash bytea) RETURNS siding._groups
    LANGUAGE plpgsql
    AS $$
declare
    v_group siding._groups;
    v_id    bigint;
begin
    loop
        select id into v_id from siding._groups where route_id = p_route and key_hash = p_key_hash;
        exit when not found;
        perform from siding._group_states where group_id = v_id for update;
        -- Otherwise the drain finished it while we waited, and it may have been parked anew.
        exit when found;
    end loop;
    select * into v_group from siding._groups where id = v_id;
    return v_group;
end $$;


--
-- Name: _lock_message(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lock_message(p_message bigint, OUT group_id bigint, OUT group_key text, OUT route text) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
    v_visible integer[] := siding._routes_for('viewer');
begin
    if exists (select from siding._inbox where id = p_message and route_id = any (v_visible)) then
        raise exception 'message % is still on its way to its group', p_message
            using errcode = 'SD003', hint = 'siding run moves it within a second of the commit, and so does siding drain.';
    end if;
    select g.id, g.spelling, r.name into group_id, group_key, route
    from siding._messages m
    join siding._groups g on g.id = m.group_id
    join siding._routes r on r.id = g.route_id
    where m.id = p_message and r.id = any (v_visible);
    if found then
        perform siding._find_route(route);
        perform from siding._group_states s where s.group_id = _lock_message.group_id for update;
        perform siding._refuse_if_being_sent(p_message);
        perform from siding._messages m where m.id = p_message and m.group_id = _lock_message.group_id for update;
    end if;
    if not found then
        raise exception 'message % is not parked', p_message
            using errcode = 'SD002', hint = 'It may have been delivered or skipped: see siding.history.';
    end if;
end $$;


--
-- Name: _lock_reason(siding._routes, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lock_reason(p_route siding._routes, p_reason text) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
    v_groups bigint[] := siding._lock_failed(p_route.id, coalesce(p_reason, ''));
begin
    if cardinality(v_groups) = 0 then
        raise exception 'no group of route "%" is waiting for that reason', p_route.name
            using errcode = 'SD002', hint = 'Copy the reason exactly from siding.failure_reasons.';
    end if;
    return v_groups;
end $$;


--
-- Name: _lock_to_arrange(integer, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._lock_to_arrange(p_route integer, p_groups bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
declare
    v_locked bigint[] := array(
        select s.group_id
        from (select distinct unnest(p_groups)) wanted (id),
             lateral (select id from siding._groups where id = wanted.id for no key update skip locked) g,
             lateral (select group_id from siding._group_states where group_id = g.id for update skip locked) s);
begin
    if cardinality(v_locked) < cardinality(p_groups) then
        insert into siding._unarranged (route_id, group_id)
        select p_route, busy.id from (select unnest(p_groups) except select unnest(v_locked)) busy (id)
        where (select true from siding._groups g where g.id = busy.id);
    end if;
    return v_locked;
end $$;


--
-- Name: _look_up(integer, bytea[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._look_up(p_route integer, p_key_hashes bytea[]) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
declare
    v_any_parked boolean := exists (select from siding._groups where route_id = p_route);
    v_any_held   boolean := exists (select from siding._holds where route_id = p_route);
begin
    if not (v_any_parked or v_any_held) then
        return null;
    end if;
    return (
        select string_agg(int4send(k.place::integer - 1), '')
        from unnest(p_key_hashes) with ordinality k (hash, place)
        where v_any_parked and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.hash)
           or v_any_held and (select true from siding._holds h where h.route_id = p_route and h.key_hash = k.hash));
end $$;


--
-- Name: _make_notices(integer, text[], bigint, bigint, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._make_notices(p_route integer, p_channels text[], p_stale_ms bigint, p_overdue_ms bigint, p_at_once boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_before siding._noticed;
    v_after  siding._noticed;
begin
    if not exists (select from siding._noticed where route_id = p_route) then
        insert into siding._noticed (route_id) values (p_route) on conflict do nothing;
    end if;
    select * into v_before from siding._noticed where route_id = p_route for no key update skip locked;
    if not found then
        return;
    end if;

    v_after := siding._notice_route(v_before, p_channels, p_overdue_ms);
    if v_after.stale_at < now() - siding._ms(least(p_stale_ms / 4, 60000)) then
        perform siding._find_stale(p_route, p_stale_ms);
        v_after.stale_at := now();
    end if;
    perform siding._notice_groups(p_route, p_channels, p_at_once);

    if v_after is distinct from v_before then
        update siding._noticed
        set outage_at = v_after.outage_at, full_at = v_after.full_at, overdue_at = v_after.overdue_at,
            stale_at = v_after.stale_at
        where route_id = p_route;
    end if;
end $$;


--
-- Name: _make_ready(siding._routes, bigint[], text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._make_ready(p_route siding._routes, p_groups bigint[], p_note text) RETURNS bigint
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
begin
    with released as (
        update siding._group_states s
        set state = 'ready', attempts = 0, released_at = clock_timestamp(), note = p_note, alert = null,
            by_policy = false, waiting_for = null,
            -- Due since its first message came, so that the oldest group goes first.
            due_at = case when not p_route.scheduled_drain or s.due_at is not null
                               or g.parked_count = g.delivered_count + s.removed_count
                          then least(greatest(g.head_at, s.head_at), clock_timestamp()) end
        from siding._groups g
        where s.group_id = any (p_groups) and g.id = s.group_id
        returning g.id, g.spelling
    )
    insert into siding._history (action, route, group_key, note)
    select 'release', p_route.name, spelling, p_note from released order by id;
    return cardinality(p_groups);
end $$;


--
-- Name: _mark_of(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._mark_of(encoding text) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN CASE encoding WHEN 'UTF8-BOM'::text THEN '\xefbbbf'::bytea WHEN 'UTF16LE-BOM'::text THEN '\xfffe'::bytea WHEN 'UTF16BE-BOM'::text THEN '\xfeff'::bytea ELSE '\x'::bytea END;


--
-- Name: _marked(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._marked(p_token bigint) RETURNS TABLE(group_id bigint, message_id bigint, group_key bytea, identity uuid, topic bytea, partition integer, source_offset bigint, timestamp_ms bigint, key bytea, headers bytea, body bytea, tries integer, attempts integer, failed_ago_ms bigint, delivered_since boolean, is_unread boolean)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
    return query
    select m.group_id, m.id, g.key, m.identity, m.topic, m.partition, m."offset", m.timestamp_ms, m.key, m.headers,
           m.body, m.tries, case when m.attempts > 0 and m.failed_at > (select s.released_at from siding._group_states s where s.group_id = m.group_id)
                                 then m.attempts else 0 end,
           siding._in_ms(clock_timestamp() - m.failed_at),
           -- A report dates a delivery too late, by the time that it took to arrive.
           coalesce(a.last_delivered_at > m.failed_at + interval '1 second', false),
           m.stage is not null or siding._is_unsplit(r.splits, g.key)
    from siding._drains d
    join siding._route_activity a using (route_id)
    join siding._routes r on r.id = d.route_id,
         unnest(d.marked_ids) with ordinality marked (id, place),
         lateral (select * from siding._messages x where x.id = marked.id limit 1) m,
         lateral (select x.key from siding._groups x where x.id = m.group_id limit 1) g
    where d.token = p_token
    order by marked.place;
end $$;


--
-- Name: _note_minute(integer, bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._note_minute(p_route integer, p_delivered bigint, p_failed bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_minute timestamptz := to_timestamp(floor(extract(epoch from clock_timestamp()) / 60) * 60);
    v_lag    bigint := (select sum(lag) from siding._processes where route_id = p_route and expires_at > clock_timestamp());
begin
    if not exists (select from siding._minutes where route_id = p_route and minute = v_minute) then
        insert into siding._minutes select p_route, v_minute, p_delivered, p_failed, v_lag, message_count
        from siding._census(p_route);
        delete from siding._minutes where route_id = p_route and minute < v_minute - interval '24 hours';
    else
        update siding._minutes
        set delivered = delivered + p_delivered, failed = failed + p_failed, lag = greatest(lag, v_lag)
        where route_id = p_route and minute = v_minute
          and (p_delivered + p_failed > 0 or greatest(lag, v_lag) is distinct from lag);
    end if;
end $$;


--
-- Name: _note_traffic(integer, bigint, jsonb); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._note_traffic(p_route integer, p_token bigint, p_traffic jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_now        timestamptz := clock_timestamp();
    v_span_ms    bigint := (p_traffic ->> 'span_ms')::bigint;
    v_no_erasure boolean := (select coalesce(erased_at < now() - siding._ms(v_span_ms) - interval '1 second', true)
                             from siding._routes where id = p_route for share skip locked);
begin
    delete from siding._traffic
    where ctid = any (array(select ctid from siding._traffic where route_id = p_route and token = p_token for update skip locked));
    insert into siding._traffic
    select p_route, p_token, c.kind, decode(c.hex, 'hex'), c.partition, c.count * 1000.0 / v_span_ms, v_now
    from jsonb_to_recordset(p_traffic -> 'counts') c (kind text, hex text, partition integer, count bigint)
    where c.count > 0 and (c.kind <> 'group' or v_no_erasure);
end $$;


--
-- Name: _notice_groups(integer, text[], boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._notice_groups(p_route integer, p_channels text[], p_at_once boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_alerts record;
begin
    -- Alerts that come together make one notice: it waits for a lull, but not for long. A group that a person has
    -- locked cannot join it, and must not make every other alert look overdue.
    if not (p_at_once
            or not exists (select from siding._group_states
                           where route_id = p_route and alert is not null and alert_at >= now() - interval '3 seconds')
            or exists (select from siding._group_states
                       where route_id = p_route and alert is not null and alert_at < now() - interval '8 seconds'
                       for update skip locked)) then
        return;
    end if;
    for v_alerts in
        with taken as materialized (
            select group_id, alert, alert_at from siding._group_states
            where route_id = p_route and alert is not null for update skip locked
        ), cleared as (
            update siding._group_states set alert = null where group_id = any (array(select group_id from taken))
        )
        select alert, min(alert_at) as since, array_agg(group_id order by group_id) as groups from taken group by alert
    loop
        perform siding._add_notice(p_route, p_channels, v_alerts.alert, v_alerts.since, v_alerts.groups);
    end loop;
end $$;


--
-- Name: _noticed; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._noticed (
    route_id integer NOT NULL,
    outage_at timestamp with time zone,
    full_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    overdue_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    stale_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);


--
-- Name: _notice_route(siding._noticed, text[], bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._notice_route(p_noticed siding._noticed, p_channels text[], p_overdue_ms bigint) RETURNS siding._noticed
    LANGUAGE plpgsql
    AS $$
declare
    v_route  integer := p_noticed.route_id;
    v_outage timestamptz;
    v_full   timestamptz;
    v_run    timestamptz;
begin
    select min(state_since) filter (where state = 'outage'), min(state_since) filter (where state = 'full')
    into v_outage, v_full
    from siding._processes where route_id = v_route and expires_at > now();

    -- A blip is not worth a notice. Nor has an outage ended just because its processes were restarted.
    if p_noticed.outage_at is null and v_outage < now() - interval '3 seconds' then
        perform siding._add_notice(v_route, p_channels, 'outage', v_outage);
        p_noticed.outage_at := v_outage;
    elsif v_outage is null
          and p_noticed.outage_at < (select last_delivered_at from siding._route_activity where route_id = v_route) then
        perform siding._add_notice(v_route, p_channels, 'outage_ended', p_noticed.outage_at);
        p_noticed.outage_at := null;
    end if;

    if v_full is not null and p_noticed.full_at < now() - interval '1 hour' then
        perform siding._add_notice(v_route, p_channels, 'full', v_full);
        p_noticed.full_at := now();
    end if;

    select coalesce((select max(started_at) from siding._drain_runs where route_id = v_route and not one_group), registered_at)
    into v_run from siding._routes where id = v_route and scheduled_drain;
    if v_run < now() - siding._ms(p_overdue_ms)
       and (p_noticed.overdue_at < v_run or p_noticed.overdue_at < now() - interval '1 day') then
        perform siding._add_notice(v_route, p_channels, 'drain_overdue', v_run);
        p_noticed.overdue_at := now();
    end if;
    return p_noticed;
end $$;


--
-- Name: _numbers(numeric, numeric); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._numbers(first numeric, last numeric) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (first >= last) THEN ('number '::text || (trim_scale(first))::text) ELSE ((('numbers '::text || (trim_scale(first))::text) || ' to '::text) || (trim_scale(last))::text) END;


--
-- Name: _oldest_set(siding._ordering, bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._oldest_set(p_policy siding._ordering, p_group bigint, p_before bigint, OUT members bigint[], OUT parts text[], OUT lacking text, OUT has_count boolean, OUT since timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
    v_count   integer;
    v_closing bigint;
begin
    with own as (
        select *, row_number() over (partition by role, part order by id) = 1 as is_first
        from (select id, role, part, part_count, received_at from siding._messages
              where group_id = p_group and stage = 'waiting' order by rank, id limit 30000) oldest
        where role <> 'child' and (id > p_before) is not true
    ), counted as (
        select *, count(*) filter (where role <> 'parent') over (order by id) as have, max(part_count) over (order by id) as wanted
        from own where is_first
    ), closing as materialized (
        select min(id) as id from counted where have = wanted
    )
    select array_agg(c.id order by c.id), coalesce(array_agg(c.part) filter (where c.role <> 'parent'), '{}'),
           max(c.wanted), min(c.received_at), min(closing.id)
    into members, parts, v_count, since, v_closing
    from closing, counted c where (c.id > closing.id) is not true;
    has_count := v_count is not null;
    lacking := case when v_closing is null then siding._lacking(p_policy, parts, v_count) end;
end $$;


--
-- Name: _only_change(jsonb, jsonb, text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._only_change(p_old jsonb, p_new jsonb, p_editable text[]) RETURNS void
    LANGUAGE plpgsql IMMUTABLE
    AS $$
declare
    v_column text := (select min(key) from jsonb_each(p_new - p_editable) where value is distinct from p_old -> key);
begin
    if v_column is not null then
        raise exception 'column "%" cannot be edited', v_column
            using errcode = 'SD016', hint = format('You can edit %s.', array_to_string(p_editable, ' and '));
    end if;
end $$;


--
-- Name: _readable(bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._readable(value bytea) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE(siding._utf8(value), encode(value, 'escape'::text));


--
-- Name: _origin(bytea, integer, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (siding._readable(topic) || CASE WHEN (partition >= 0) THEN ((('/'::text || (partition)::text) || '@'::text) || ("offset")::text) WHEN ("offset" > 0) THEN ('#'::text || ("offset")::text) ELSE ''::text END);


--
-- Name: _parents_of(integer, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._parents_of(p_route integer, p_groups bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
begin
    return array(
        select link.group_id
        from unnest(p_groups) g (id),
             lateral (select role, part from siding._messages where group_id = g.id and stage = 'waiting'
                      order by rank, id limit 1) child,
             lateral (select * from siding._linked(p_route, 'link', child.part) offset 0) link
        where child.role = 'child');
end $$;


--
-- Name: _park(siding._routes, bigint, bigint, integer[], timestamp with time zone, bytea[], integer[], integer[], uuid[], bytea[], integer[], bigint[], bigint[], bytea[], bytea[], bytea[], jsonb[], boolean[], bigint[], boolean[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._park(p_route siding._routes, p_token bigint, p_step bigint, p_applied integer[], p_lent_until timestamp with time zone, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_ids bigint[] DEFAULT NULL::bigint[], p_edited boolean[] DEFAULT NULL::boolean[], p_readings jsonb[] DEFAULT NULL::jsonb[]) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_hashjoin TO 'on'
    SET enable_nestloop TO 'off'
    AS $$
declare
    v_now        timestamptz := clock_timestamp();
    v_stages     boolean := (p_route.ordering).kind is not null;
    v_duplicates bigint[] := array[]::bigint[];
    v_due_at     timestamptz;
    v_staged     bigint[];
    v_lowest     numeric[];
begin
    if (p_route.ordering).dedupe_ms is not null then
        select siding._duplicates(p_route, array_agg(case when stream = any (p_applied) then reading end),
                                  array_agg(sha256(p_group_keys[lane])))
        into v_duplicates from unnest(p_groups, p_streams, p_readings) u (lane, stream, reading);
    end if;

    with incoming as materialized (
        select u.*
        from unnest(p_groups, p_streams, p_identities, p_topics, p_partitions, p_offsets, p_timestamps, p_keys,
                    p_headers, p_bodies, p_failures, p_lent, p_ids, p_edited, p_readings) with ordinality
             u (lane, stream, identity, topic, partition, "offset", timestamp_ms, key, headers, body, failure, lent,
                message_id, edited, reading, place)
        where u.stream = any (p_applied) and u.place not in (select unnest(v_duplicates))
    ), lanes as materialized (
        -- Ids are drawn in the order of arrival, before the sort that sets the order of locking.
        select l.*, k.key, sha256(k.key) as key_hash, nextval('siding._groups_id_seq') as new_id,
               case when v_stages and k.key <> '' and not siding._is_unsplit(p_route.splits, k.key) then 0 else l.count end as lined
        from (select lane, count(*) as count,
                     sum(coalesce(octet_length(key), 0)::bigint + octet_length(headers)
                         + coalesce(octet_length(body), 0)) as bytes,
                     (array_agg(failure order by place))[1] as failure,
                     case when every(reading is not null) then min((reading ->> 'rank')::numeric) end as lowest
              from incoming group by lane order by lane) l,
             lateral (select p_group_keys[l.lane]) k (key)
    ), upserted as (
        insert into siding._groups as g
            (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_count, parked_bytes, head_at)
        select new_id, p_route.id, key_hash, key, siding._spelling(key), lined, v_now, count, bytes, v_now
        from lanes order by key_hash
        on conflict (route_id, key_hash) do update
        set last_position = g.last_position + excluded.last_position,
            last_received_at = greatest(g.last_received_at, excluded.last_received_at),
            parked_count = g.parked_count + excluded.parked_count, parked_bytes = g.parked_bytes + excluded.parked_bytes
        returning g.id, g.key_hash, g.spelling, g.last_position, g.last_received_at
    ), targets as materialized (
        -- A staged message need not be its group's first, so its failure is left for the drain to find.
        select l.lane, case when l.lined > 0 then l.failure end as failure, l.key_hash, u.id, u.id = l.new_id as is_new, u.spelling,
               case when l.lined > 0 then u.last_position - l.lined end as position_before,
               u.last_received_at, siding._last_unlisted(u.spelling) as last_unlisted, l.lowest
        from lanes l join upserted u using (key_hash)
    ), new_states as (
        insert into siding._group_states
            (group_id, route_id, state, due_at, attempts, last_error, last_response, reason, alert, alert_at, on_record)
        select t.id, p_route.id,
               case when f.verdict = 'blocked' then 'blocked' when f.verdict <> 'skip' then 'retrying' else 'ready' end,
               case when f.verdict = 'blocked' or f.verdict = 'transient' and p_route.scheduled_drain then null
                    else v_now + siding._ms(coalesce(f.retry_ms, 0)) end,
               coalesce(f.attempts, 0), f.error, f.response, siding._reason(f.error, f.response, t.spelling),
               case when f.verdict = 'blocked' then 'blocked'
                    when f.verdict <> 'skip' and f.attempts >= p_route.after_attempts then 'attempts' end,
               v_now, not p_route.table_only or f.verdict is not null
        from targets t, jsonb_populate_record(null::siding._failure, t.failure) f
        where t.is_new
        returning due_at
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, note)
        select 'siding', 'park', p_route.name, t.spelling, t.failure ->> 'error'
        from targets t where t.is_new and (not p_route.table_only or t.failure is not null) order by t.id
    ), appended as (
        insert into siding._messages
            (id, edited, group_id, position, received_at, identity, topic, partition, "offset", timestamp_ms, key, headers, body,
             verdict, failed_at, retry_at, tries, attempts, last_error, last_response, lent_until, lent_token, lent_step,
             listed_route, listed_key, stage, rank, version, role, part, part_count)
        select coalesce(i.message_id, nextval('siding._messages_id_seq')), coalesce(i.edited, false),
               t.id, t.position_before + i.rank, t.last_received_at,
               i.identity, i.topic, i.partition, i."offset", i.timestamp_ms, i.key, i.headers, i.body,
               f.verdict, case when f.verdict is not null then v_now end, v_now + siding._ms(f.retry_ms),
               coalesce(f.tries, 0), coalesce(f.attempts, 0), f.error, f.response, case when i.lent then p_lent_until end,
               case when i.lent then p_token end, case when i.lent then p_step end,
               case when t.position_before + i.rank > t.last_unlisted then p_route.name end,
               case when t.position_before + i.rank > t.last_unlisted then t.spelling end,
               case when t.position_before is null then case when i.reading is null then 'unread' else 'waiting' end end::siding._stage,
               r.rank, r.version, r.role, r.part, r.part_count
        from (select *, row_number() over (partition by lane order by place) as rank from incoming) i
        join targets t using (lane), jsonb_populate_record(null::siding._failure, i.failure) f,
             jsonb_populate_record(null::siding._reading, i.reading) r
        order by i.place
    )
    select (select min(due_at) from new_states), array_agg(id), array_agg(case when not is_new then lowest end)
    into v_due_at, v_staged, v_lowest
    from targets where position_before is null;

    if not v_stages then
        return siding._in_ms(v_due_at - v_now);
    end if;
    perform siding._count_drops(p_route.id, 'duplicate', cardinality(v_duplicates));
    return least(siding._in_ms(v_due_at - v_now), siding._arrange_staged(p_route, coalesce(v_staged, '{}'), v_lowest));
end $$;


--
-- Name: _pass_on(integer, bigint[], uuid[], bigint, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._pass_on(p_route integer, p_messages bigint[], p_identities uuid[], p_bytes_max bigint, p_through_id bigint, OUT groups bigint[], OUT marked bigint[], OUT marked_bytes bigint) RETURNS record
    LANGUAGE plpgsql
    AS $$
declare
    v_any_held boolean := exists (select from siding._holds where route_id = p_route);
begin
    with delivered as (
        delete from siding._messages m
        using unnest(p_messages, p_identities) o (id, identity)
        where m.id = o.id and m.identity = o.identity
        returning m.group_id, m.position, m.size
    ), passing as materialized (
        select d.*, next.id as next_id, next.size as next_size, next.received_at
        from delivered d
        left join lateral (select id, size, received_at, num_nonnulls(verdict, last_error, last_response, lent_until) as troubles
                           from siding._messages where group_id = d.group_id and position > d.position
                           order by position limit 1) next
            on next.troubles = 0 and next.size <= p_bytes_max and next.id <= coalesce(p_through_id, next.id)
               and case when v_any_held then (select true from siding._holds where route_id = p_route
                                              and key_hash = (select key_hash from siding._groups where id = d.group_id))
                   end is null
    ), advanced as (
        update siding._groups g
        set delivered_count = g.delivered_count + 1, delivered_bytes = g.delivered_bytes + p.size, delivered_position = p.position,
            marked_id = coalesce(p.next_id, g.marked_id), head_at = coalesce(p.received_at, g.head_at)
        from passing p
        where g.id = p.group_id
    )
    select coalesce(array_agg(group_id), '{}'), coalesce(array_agg(next_id), '{}'), coalesce(sum(next_size), 0)
    into groups, marked, marked_bytes from passing where next_id is not null;
end $$;


--
-- Name: _payload(bytea, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._payload(body bytea, headers bytea) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
begin
    return siding._decode(body, siding._encoding(body, headers));
end $$;


--
-- Name: _plan(integer, bigint, bigint, text, boolean, timestamp with time zone, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._plan(p_route integer, p_token bigint, p_hold_ms bigint, p_group_key text, p_include_blocked boolean, INOUT started_at timestamp with time zone, INOUT through_id bigint, OUT group_count bigint, OUT message_count bigint) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
begin
    perform siding._empty_inbox(r) from siding._routes r where r.id = p_route;
    started_at := coalesce(started_at, clock_timestamp());
    through_id := coalesce(through_id, (select max(id) from siding._messages), 0);

    delete from siding._drains where token = p_token and round = 0;
    insert into siding._drains values (p_token, p_route, 0, clock_timestamp()) on conflict do nothing;
    if not found then
        return; -- a lost attempt that comes after the first round: nobody waits for its answer
    end if;
    with planned as (
        insert into siding._drain_plans (token, head_at, group_id)
        select p_token, g.head_at, g.group_id
        from siding._in_scope(p_route, p_group_key) g
        where g.state in ('ready', 'retrying') or g.state = 'blocked' and p_include_blocked
        returning group_id
    )
    select count(*), coalesce(sum(t.message_count), 0) into group_count, message_count
    from planned join siding._group_totals t using (group_id);
    update siding._drains set free_at = clock_timestamp() + siding._ms(p_hold_ms) where token = p_token;
end $$;


--
-- Name: _plan_state(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._plan_state(p_token bigint) RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
    if not exists (select from siding._drain_plans where token = p_token and group_id > 0) then
        return 'done';
    end if;
    return case when exists (
        select
        from siding._drain_plans p, lateral (select * from siding._groups where id = p.group_id limit 1) g
        where p.token = p_token and p.group_id > 0
          and ((select true from siding._drains d where d.token = g.claim)
               or (select m.lent_until > clock_timestamp() from siding._messages m
                   where m.group_id = g.id and m.position > g.delivered_position order by m.position limit 1))
    ) then 'busy' else 'open' end;
end $$;


--
-- Name: _prune(integer, integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._prune(p_route integer, p_limit integer) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    v_route siding._routes;
    v_count bigint;
    v_most  bigint := 0;
begin
    for v_route in select * from siding._routes where id = p_route or dropped loop
        v_most := greatest(v_most, siding._prune_policy(v_route.id, p_limit));

        delete from siding._history
        where id = any (array(select id from siding._history
                              where route = v_route.name and occurred_at < now() - siding._ms(v_route.history_ms)
                              order by occurred_at limit p_limit for update skip locked));
        get diagnostics v_count = row_count;
        v_most := greatest(v_most, v_count);

        update siding._history set payload_before = null, payload_after = null, key = null, headers = null
        where id = any (array(select id from siding._history
                              where route = v_route.name and occurred_at < now() - siding._ms(v_route.payloads_ms)
                                and headers is not null
                              order by occurred_at limit p_limit for update skip locked));
        get diagnostics v_count = row_count;
        v_most := greatest(v_most, v_count);

        delete from siding._drain_runs
        where id = any (array(select id from siding._drain_runs
                              where route_id = v_route.id and started_at < now() - siding._ms(v_route.history_ms)
                                -- The last whole run stays, or a scheduled drain would look overdue.
                                and started_at is distinct from (select max(started_at) from siding._drain_runs
                                                                 where route_id = v_route.id and not one_group)
                              order by started_at limit p_limit for update skip locked));
    end loop;
    return v_most;
end $$;


--
-- Name: _prune_policy(integer, integer); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._prune_policy(p_route integer, p_limit integer) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    v_marks     bigint;
    v_sightings bigint;
    v_pushes    bigint;
begin
    delete from siding._marks
    where route_id = p_route and key_hash = any (array(
        select key_hash from siding._marks k
        where route_id = p_route and expires_at < now()
          and (select true from siding._groups g where g.route_id = p_route and g.key_hash = k.key_hash) is null
        order by expires_at limit p_limit for update skip locked));
    get diagnostics v_marks = row_count;
    -- Ids expire as fast as they come, so they go in larger batches.
    delete from siding._sightings
    where route_id = p_route and digest = any (array(
        select digest from siding._sightings where route_id = p_route and expires_at < now()
        order by expires_at limit p_limit * 10 for update skip locked));
    get diagnostics v_sightings = row_count;
    delete from siding._pushes
    where route_id = p_route and key = any (array(
        select key from siding._pushes where route_id = p_route and expires_at < now()
        order by expires_at limit p_limit * 10 for update skip locked));
    get diagnostics v_pushes = row_count;
    return greatest(v_marks, v_sightings / 10, v_pushes / 10);
end $$;


--
-- Name: _push(integer, bigint, bytea[], bytea[], bigint[], bytea[], integer[], integer[], uuid[], bytea[], integer[], bigint[], bigint[], bytea[], bytea[], bytea[], jsonb[], boolean[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._push(p_route integer, p_remember_ms bigint, p_request_keys bytea[], p_request_bodies bytea[], p_unwanted bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    v_route    siding._routes;
    v_now      timestamptz := clock_timestamp();
    v_fresh    bytea[];
    v_letters  text;
    v_accepted integer[];
    v_unwanted bigint;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;
    with fresh as (
        insert into siding._pushes as p
        select distinct on (key) p_route, key, body, v_now + siding._ms(p_remember_ms)
        from unnest(p_request_keys, p_request_bodies) with ordinality r (key, body, place)
        where key is not null order by key, place
        on conflict (route_id, key) do update set body = excluded.body, expires_at = excluded.expires_at
        where p.expires_at <= v_now
        returning key
    )
    select array_agg(key) into v_fresh from fresh;

    select string_agg(letter, '' order by place), array_agg(place::integer) filter (where letter = 'a'),
           sum(unwanted) filter (where letter = 'a')
    into v_letters, v_accepted, v_unwanted
    from (select place, unwanted, case
              when key is null or key = any (v_fresh) and place = min(place) over (partition by key) then 'a'
              when body = (select p.body from siding._pushes p where p.route_id = p_route and p.key = r.key) then 'r'
              else 'c'
          end as letter
          from unnest(p_request_keys, p_request_bodies, p_unwanted) with ordinality r (key, body, unwanted, place)) judged;

    perform siding._park(v_route, null, null, v_accepted, null, p_group_keys, p_groups, p_streams, p_identities, p_topics, p_partitions,
                         p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
    perform siding._count_drops(p_route, 'filter', v_unwanted);
    return v_letters;
end $$;


--
-- Name: _quote_lines(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._quote_lines(p_channel text, p_lines text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE p_channel WHEN 'email'::text THEN regexp_replace(p_lines, '^'::text, '    '::text, 'gn'::text) ELSE (('```
'::text || replace(replace(replace(translate(p_lines, '`'::text, 'ˋ'::text), '&'::text, '&amp;'::text), '<'::text, '&lt;'::text), '>'::text, '&gt;'::text)) || '
```'::text) END;


--
-- Name: _rank(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._rank() RETURNS integer
    LANGUAGE sql STABLE
    RETURN CASE WHEN siding._caller_has((SELECT pg_class.relowner FROM pg_class WHERE (pg_class.oid = ('siding._routes'::regclass)::oid))) THEN 3 WHEN siding._caller_has((to_regrole('siding_operator'::text))::oid) THEN 2 WHEN (siding._caller_has((to_regrole('siding_viewer'::text))::oid) OR siding._caller_has((to_regrole('siding_engine'::text))::oid)) THEN 1 ELSE 0 END;


--
-- Name: _reading_since(siding._routes); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._reading_since(p_route siding._routes) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
begin
    return (select greatest(state_since, p_route.resumed_at) from siding._processes
            where route_id = p_route.id and state = 'running' and expires_at > clock_timestamp() and p_route.paused_at is null
            order by state_since limit 1);
end $$;


--
-- Name: _reason(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._reason(error text, response text, group_key text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
declare
    status text := coalesce(substring(error from '^HTTP \d{3}'), '');
    words  text := substr(error, length(status) + 1);
begin
    if error is null then
        return null;
    end if;
    if status <> '' and words like ': %' and response is not null then
        words := ': ' || left(response, 1500);
    end if;
    words := regexp_replace(words, '[[:alnum:]._%+-]+@[[:alnum:].-]*[[:alnum:]]', '#', 'g');
    -- A shorter key would match ordinary words. A pattern is compiled only for a key that occurs.
    if length(group_key) between 3 and 200 and strpos(words, group_key) > 0 then
        words := regexp_replace(words, '(?<![[:alnum:]])' || regexp_replace(group_key, '[][\\^$.|?*+(){}]', '\\\&', 'g')
                                       || '(?![[:alnum:]])', '#', 'g');
    end if;
    words := regexp_replace(words, '[[:alnum:]_-]*\d[[:alnum:]_-]*|\m[0-9a-fA-F]{8,}\M', '#', 'g');
    words := regexp_replace(words,
        '\m((Mon|Tues?|Wed(nes)?|Thu(rs)?|Fri|Sat(ur)?|Sun)(day)?|Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?'
        '|Aug(ust)?|Sep(tember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?)\M(?=[ ,.]+(#|[A-Z][a-z]+ +#))', '#', 'g');
    words := regexp_replace(regexp_replace(words, '\s+', ' ', 'g'), '#([ ,.:/+-]{0,2}#)+( [AP]M\M)?', '#', 'g');
    return status || rtrim(left(words, 160));
end $_$;


--
-- Name: _record_outcomes(siding._routes, bigint[], uuid[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._record_outcomes(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_failures jsonb[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    with outcome as materialized (
        select m.id, o.failure
        from unnest(p_messages, p_identities, p_failures) o (id, identity, failure),
             lateral (select id, identity from siding._messages where id = o.id for update skip locked) m
        where m.identity = o.identity
    ), failed as (
        update siding._messages m
        set verdict = f.verdict, failed_at = clock_timestamp(), retry_at = clock_timestamp() + siding._ms(f.retry_ms),
            tries = f.tries, attempts = f.attempts, last_error = f.error, last_response = f.response, lent_until = null
        from outcome o, jsonb_populate_record(null::siding._failure, o.failure) f
        where o.failure is not null and m.id = o.id
    ), delivered as (
        delete from siding._messages m
        using outcome o
        where o.failure is null and m.id = o.id
        returning m.*
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, payload_before, origin, key, headers)
        select 'siding', 'deliver', p_route.name, (select spelling from siding._groups where id = m.group_id), m.id, m.body,
               siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from delivered m where p_route.record_deliveries
    )
    update siding._groups g
    set delivered_count = g.delivered_count + d.count, delivered_bytes = g.delivered_bytes + d.bytes,
        -- A lent message need not be its group's first, and the search for the first must not start past it.
        delivered_position = case when g.marked_id = any (p_messages) then d.position else g.delivered_position end
    from (select group_id, count(*) as count, sum(size) as bytes, max(position) as position
          from delivered group by group_id) d
    where g.id = d.group_id;
end $$;


--
-- Name: _record_parts(siding._routes, siding._messages, jsonb); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._record_parts(p_route siding._routes, p_whole siding._messages, p_reading jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_headers bytea := decode(p_reading ->> 'headers', 'base64');
begin
    insert into siding._inbox (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key,
                               headers, body, edited, failure, reading)
    select p_route.id, k.key, sha256(k.key), nextval('siding._messages_id_seq'), p.identity, p_whole.partition, p_whole."offset",
           p_whole.timestamp_ms, p_whole.topic, p_whole.key, v_headers, decode(p.body, 'base64'), p_whole.edited,
           case when p.error is not null then jsonb_build_object('verdict', 'blocked', 'error', p.error) end, p.reading
    from jsonb_to_recordset(p_reading -> 'parts') p (identity uuid, group_key text, body text, reading jsonb, error text),
         decode(p.group_key, 'base64') k (key);
    perform siding._count_drops(p_route.id, 'filter', (p_reading ->> 'unwanted')::bigint);
    perform siding._discard(p_route, array[p_whole.id], null);
end $$;


--
-- Name: _record_readings(siding._routes, bigint[], uuid[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._record_readings(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_readings jsonb[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_messages bigint[];
    v_readings jsonb[];
    v_hashes   bytea[];
begin
    perform siding._record_parts(p_route, m, o.reading)
    from unnest(p_messages, p_identities, p_readings) o (id, identity, reading), siding._messages m
    where o.reading ? 'parts' and m.id = o.id and m.identity = o.identity
      and (select true from siding._messages where id = o.id for update skip locked);

    with known as materialized (
        select m.*, o.reading
        from unnest(p_messages, p_identities, p_readings) o (id, identity, reading),
             lateral (select id, group_id, identity, stage, rank from siding._messages where id = o.id for update skip locked) m
        where m.identity = o.identity and m.stage = 'unread'
    ), staged as (
        update siding._messages m
        set stage = 'waiting', rank = r.rank, version = r.version, role = r.role, part = r.part, part_count = r.part_count,
            verdict = null, failed_at = null, last_error = null, last_response = null
        from known k, jsonb_populate_record(null::siding._reading, k.reading) r
        where m.id = k.id
    )
    -- One that was read before a fix would be taken for its own duplicate.
    select array_agg(id), array_agg(reading), array_agg((select key_hash from siding._groups where id = group_id))
    into v_messages, v_readings, v_hashes
    from known where rank is null;
    perform siding._discard(p_route, array(select v_messages[place] from unnest(siding._duplicates(p_route, v_readings, v_hashes)) place),
                            'duplicate');
    -- As in _arrange_staged: another drain may be reading the other half of a pair.
    insert into siding._unarranged (route_id, group_id)
    select p_route.id, group_id from siding._messages where id = any (p_messages) and (p_route.ordering).kind = 'linked';
end $$;


--
-- Name: _refuse_change(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._refuse_change() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    raise exception '% is not possible on siding.%', tg_op, tg_table_name using errcode = 'SD016', hint = tg_argv[0];
end $$;


--
-- Name: _refuse_if_being_sent(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._refuse_if_being_sent(p_message bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    if siding._being_sent(p_message) then
        raise exception 'message % is being sent right now', p_message
            using errcode = 'SD003', hint = 'Try again in a moment. To stop further tries, hold the group first.';
    end if;
end $$;


--
-- Name: _refuse_other_encoding(siding._messages, bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._refuse_other_encoding(p_message siding._messages, p_body bytea) RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
declare
    v_old text := siding._encoding(p_message.body, p_message.headers);
    v_new text := siding._encoding(p_body, p_message.headers);
begin
    -- Any bytes are text in a declared single-byte encoding, but such text is hardly ever valid UTF-8 by chance.
    if v_new not like 'UTF%' and siding._is_utf8_beyond_ascii(p_body) and not siding._is_utf8_beyond_ascii(p_message.body) then
        v_new := 'UTF8';
    end if;
    if v_old not in ('binary', v_new) and siding._decode(p_body, v_old) is distinct from siding._decode(p_body, v_new) then
        raise exception 'message % is encoded as %, and the new payload as %', p_message.id, v_old, v_new
            using errcode = 'SD008',
                  hint = 'Save it in the message''s encoding. If the change is meant, add force => true, or --force.';
    end if;
end $$;


--
-- Name: _register(text, text, boolean, jsonb, integer, bigint, bigint, boolean, text, boolean, jsonb, boolean, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._register(p_name text, p_group_by text, p_scheduled boolean, p_maintenance jsonb, p_after_attempts integer DEFAULT NULL::integer, p_history_ms bigint DEFAULT NULL::bigint, p_payloads_ms bigint DEFAULT NULL::bigint, p_record_deliveries boolean DEFAULT false, p_consumer_group text DEFAULT NULL::text, p_has_dead_letter boolean DEFAULT false, p_ordering jsonb DEFAULT NULL::jsonb, p_table_only boolean DEFAULT false, p_source text DEFAULT NULL::text, p_splits boolean DEFAULT false) RETURNS integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route       siding._routes;
    v_dead_letter integer;
    v_ordering    siding._ordering := jsonb_populate_record(null::siding._ordering, p_ordering);
begin
    perform siding._in_maintenance(p_maintenance, now()); -- raises on a zone that this server does not know

    v_route := siding._known_route(p_name, p_group_by, p_scheduled);
    if p_has_dead_letter then
        v_dead_letter := (siding._known_route(siding._dead_letter_name(p_name), '', false)).id;
    end if;

    if v_route.group_by <> p_group_by then
        -- FOR UPDATE waits for a step that is parking a new group right now.
        perform from siding._routes where id = v_route.id for update;
        if siding._has_messages(v_route.id) then
            raise exception 'group_by cannot change from "%" to "%" while messages are parked', v_route.group_by, p_group_by
                using errcode = 'SD005', hint = 'put the old group_by back, and drain or skip the parked messages first';
        end if;
    end if;

    if (v_route.ordering).kind is distinct from v_ordering.kind or v_route.splits <> p_splits then
        perform from siding._routes where id = v_route.id for update;
        if siding._has_messages(v_route.id) then
            raise exception 'the kind of order, or whether there is a policy or a split at all, cannot change while messages are parked'
                using errcode = 'SD005', hint = 'put the old settings back, and drain or skip the parked messages first';
        end if;
    end if;

    -- Only on a change, so that a start does not wait for somebody's open pause().
    update siding._routes
    set (dropped, group_by, scheduled_drain, maintenance, after_attempts, history_ms, payloads_ms, record_deliveries,
         consumer_group, dead_letter_id, ordering, table_only, source, splits)
      = (false, p_group_by, p_scheduled, p_maintenance, p_after_attempts, p_history_ms, p_payloads_ms, p_record_deliveries,
         p_consumer_group, v_dead_letter, v_ordering, p_table_only, p_source, p_splits)
    where id = v_route.id
      and (dropped, group_by, scheduled_drain, maintenance, after_attempts, history_ms, payloads_ms, record_deliveries,
           consumer_group, dead_letter_id, ordering, table_only, source, splits)
          is distinct from
          (false, p_group_by, p_scheduled, p_maintenance, p_after_attempts, p_history_ms, p_payloads_ms, p_record_deliveries,
           p_consumer_group, v_dead_letter, v_ordering, p_table_only, p_source, p_splits);

    if v_route.ordering is distinct from v_ordering then
        insert into siding._unarranged (route_id, group_id)
        select route_id, group_id from siding._group_states where route_id = v_route.id and by_policy;
    end if;
    if v_route.scheduled_drain and not p_scheduled then
        update siding._group_states set due_at = now()
        where route_id = v_route.id and state in ('ready', 'retrying') and due_at is null;
    end if;
    return v_route.id;
end $$;


--
-- Name: _remaining(text, text, bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._remaining(p_route text, p_group_key text, p_through_id bigint) RETURNS TABLE(state text, group_count bigint, message_count bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
begin
    return query
    select g.state, count(*), sum(case
               when (select (ordering).kind from siding._routes where name = p_route) is not null
               then (select count(*) from siding._messages m where m.group_id = g.group_id and m.id + 0 <= p_through_id)
               -- Ids grow with positions, so the later arrivals are the group's last few.
               else t.message_count - (select count(*) from siding._messages later
                                       where later.group_id = g.group_id
                                         and later.position > (select m.position from siding._messages m
                                                               where m.group_id = g.group_id and m.id + 0 <= p_through_id
                                                               order by m.position desc limit 1))
           end)::bigint
    from siding._in_scope((select id from siding._routes where name = p_route), p_group_key) g
    join siding._group_totals t using (group_id)
    where g.head_id <= p_through_id
    group by g.state
    order by g.state;
end $$;


--
-- Name: _remove(bigint, bigint[], text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._remove(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text DEFAULT SESSION_USER) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    v_count bigint;
    v_bytes bigint;
begin
    perform siding._copy_dead_letters(p_group, p_messages, p_action, p_note, p_actor);
    with removed as (
        delete from siding._messages m where m.id = any (p_messages) returning m.*
    ), recorded as (
        insert into siding._history
            (actor, action, route, group_key, message_id, note, detail, payload_before, origin, key, headers)
        select p_actor, p_action, r.name, g.spelling, m.id,
               p_note, m.last_error, m.body, siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from removed m, siding._groups g join siding._routes r on r.id = g.route_id
        where g.id = p_group
        order by m.position
    )
    select count(*), coalesce(sum(size), 0) into v_count, v_bytes from removed;
    perform siding._count_removed(p_group, v_count, v_bytes);
    return v_count;
end $$;


--
-- Name: _replace_body(bigint, bytea, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._replace_body(p_message bigint, p_body bytea, p_note text, p_force boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_place  record := siding._lock_message(p_message);
    v_before siding._messages;
    v_format text;
begin
    if p_body is null then
        raise exception 'the new payload is null'
            using errcode = 'SD006', hint = 'To drop the message, use siding.skip_message.';
    end if;
    select * into v_before from siding._messages where id = p_message;
    v_format := siding._format(siding._payload(v_before.body, v_before.headers));
    if p_force is not true and v_format is not null
       and v_format is distinct from siding._format(siding._payload(p_body, v_before.headers)) then
        raise exception 'message % is valid %, and the new payload is not', p_message, v_format
            using errcode = 'SD007', hint = 'Check its quotes and brackets. If this is meant, add force => true, or --force.';
    end if;

    -- A staged message is read again, since its number may be what was fixed.
    update siding._messages
    set body = p_body, edited = true, identity = gen_random_uuid(), lent_until = null,
        stage = case when stage is not null then 'unread' end::siding._stage,
        last_error = case when stage is distinct from 'aside' then last_error end
    where id = p_message;
    perform siding._arrange_later(v_place.group_id);
    update siding._group_states
    set removed_bytes = removed_bytes + coalesce(octet_length(v_before.body), 0) - octet_length(p_body),
        by_policy = by_policy and state <> 'blocked'
    where group_id = v_place.group_id;
    insert into siding._history (action, route, group_key, message_id, note, payload_before, payload_after, origin, headers)
    values ('fix', v_place.route, v_place.group_key, p_message, p_note, v_before.body, p_body,
            siding._origin(v_before.topic, v_before.partition, v_before."offset"), v_before.headers);
end $$;


--
-- Name: _report(integer, bigint, text, bigint, bigint, bigint, text, bigint, bigint, jsonb); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._report(p_route integer, p_token bigint, p_state text, p_lag bigint, p_valid_ms bigint, p_delivered_ago_ms bigint, p_error text, p_delivered bigint DEFAULT 0, p_failed bigint DEFAULT 0, p_traffic jsonb DEFAULT NULL::jsonb) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET lock_timeout TO '5000'
    AS $$
declare
    v_now   timestamptz := clock_timestamp();
    v_moved bigint := 0;
begin
    if p_state is null then
        delete from siding._processes where route_id = p_route and token = p_token;
    else
        insert into siding._processes as p values (p_route, p_token, p_state, v_now, p_lag, v_now + siding._ms(p_valid_ms))
        on conflict (route_id, token) do update
        set state = excluded.state, lag = excluded.lag, expires_at = excluded.expires_at,
            state_since = case when p.state = excluded.state and p.expires_at > v_now then p.state_since else v_now end;
    end if;

    update siding._route_activity
    set last_delivered_at = greatest(last_delivered_at, v_now - siding._ms(p_delivered_ago_ms)),
        last_seen_at = case when p_state is null then last_seen_at else v_now end,
        last_error = coalesce(p_error, last_error)
    where route_id = p_route;
    perform siding._note_minute(p_route, p_delivered, p_failed);
    perform siding._note_traffic(p_route, p_token, p_traffic) where p_traffic is not null;

    if p_state is not null then
        select siding._take_inbox(r) into v_moved from siding._routes r where r.id = p_route;
    end if;

    delete from siding._processes
    where route_id = p_route and token in (select token from siding._processes
                                           where route_id = p_route and expires_at < v_now for update skip locked);
    -- A drain's claims end with its row.
    delete from siding._drains
    where token in (select token from siding._drains where route_id = p_route and free_at < v_now for update skip locked);
    return v_moved;
end $$;


--
-- Name: _return_loans(siding._routes, bigint, bigint, uuid[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._return_loans(p_route siding._routes, p_token bigint, p_step bigint, p_identities uuid[], p_failures jsonb[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_loan record;
begin
    for v_loan in
        select m.id, m.group_id, l.identity, l.failure
        from unnest(p_identities, p_failures) l (identity, failure),
             lateral (select id, group_id from siding._messages
                      where identity = l.identity and lent_until > clock_timestamp()
                        and lent_token = p_token and lent_step < p_step limit 1) m,
             lateral (select key_hash from siding._groups where id = m.group_id limit 1) g
        order by g.key_hash
    loop
        perform from siding._groups where id = v_loan.group_id for no key update;
        perform siding._record_outcomes(p_route, array[v_loan.id], array[v_loan.identity], array[v_loan.failure]);
    end loop;
end $$;


--
-- Name: _round(integer, bigint, bigint, bigint, boolean, integer, bigint, bigint, timestamp with time zone, bigint, boolean, bigint[], boolean[], uuid[], jsonb[], boolean[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._round(p_route integer, p_token bigint, p_round bigint, p_hold_ms bigint, p_last boolean, p_wanted integer, p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[] DEFAULT NULL::jsonb[], OUT alive boolean, OUT closure text, OUT taken integer, OUT marked integer, OUT next_due_ms bigint, OUT plan text) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5000'
    AS $$
declare
    v_route  siding._routes;
    v_drain  siding._drains;
    v_groups bigint[] := array[]::bigint[];
    v_taken  bigint[] := array[]::bigint[];
    v_marked bigint[] := array[]::bigint[];
    v_more   boolean;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;
    closure := siding._closure(v_route);

    if p_round = 1 and p_started_at is null then
        insert into siding._drains values (p_token, p_route, 0, clock_timestamp()) on conflict do nothing;
    end if;
    select * into v_drain from siding._drains where token = p_token and round in (p_round - 1, p_round) for no key update;
    alive := found;
    if not alive then
        return;
    end if;
    -- Once its lease has lapsed, a person may remove a marked message that the drain has yet to read. It would
    -- never hand that claim in, so its outcomes are recorded and its claims end here.
    alive := v_drain.round = 0 or v_drain.free_at > clock_timestamp();
    p_last := p_last or not alive;

    if v_drain.round < p_round then
        if closure is not null or p_last then
            p_room_bytes := 0;
            p_wanted := 0;
        end if;
        if cardinality(p_groups) > 0 then
            select h.marked, p_room_bytes - h.marked_bytes, h.groups into v_marked, p_room_bytes, v_groups
            from siding._hand_in(v_route, p_token, p_groups, p_sent, p_identities, p_failures, p_turn_over, p_readings,
                                 p_room_bytes, p_message_bytes, p_through_id) h;
        elsif v_route.table_only and p_started_at is null then
            -- Only with no group locked, since it waits for others. A busy drain leaves it to _report.
            perform siding._take_inbox(v_route);
        end if;
        v_more := case when (v_route.ordering).kind is not null then siding._arrange_left(v_route) end;
        if p_wanted > 0 and p_started_at is null then
            select d.taken, d.next_due_ms into v_taken, next_due_ms from siding._take_due(p_route, p_wanted, p_groups) d;
        elsif p_wanted > 0 then
            v_taken := siding._take_planned(p_token, p_wanted, p_groups);
        end if;
        if (v_route.ordering).kind is not null then
            next_due_ms := least(next_due_ms, siding._arrange_for_drain(v_route, v_groups, v_taken), case when v_more then 0 end);
        end if;
        v_drain.marked_ids := v_marked || case when cardinality(v_groups || v_taken) = 0 then '{}' else siding._advance(
            v_route, p_token, v_groups || v_taken,
            array(select u.id from unnest(p_groups, p_turn_over) u (id, turn_over) where u.turn_over),
            p_room_bytes, p_message_bytes, p_started_at, p_through_id, p_include_blocked) end;
    end if;
    taken := cardinality(v_taken);
    marked := case when p_last then 0 else cardinality(v_drain.marked_ids) end;

    if p_last then
        delete from siding._drains where token = p_token;
        return;
    end if;
    update siding._drains
    set round = p_round, free_at = clock_timestamp() + siding._ms(p_hold_ms), marked_ids = v_drain.marked_ids
    where token = p_token;

    if p_started_at is not null and marked = 0 then
        plan := siding._plan_state(p_token);
    end if;
end $$;


--
-- Name: _routes_for(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._routes_for(p_level text) RETURNS integer[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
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


--
-- Name: _set_aside(siding._routes, bigint[], text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._set_aside(p_route siding._routes, p_messages bigint[], p_errors text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    with kept as (
        update siding._messages m set stage = 'aside', last_error = a.error
        from unnest(p_messages, p_errors) a (id, error)
        where m.id = a.id
        returning m.id, m.group_id, m.last_error
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, note)
        select 'siding', 'block', p_route.name, (select spelling from siding._groups where id = k.group_id), k.id, k.last_error
        from kept k order by k.id
    )
    update siding._group_states s
    set on_record = true, alert = 'blocked', alert_at = case when s.alert is null then clock_timestamp() else s.alert_at end
    where s.group_id = any (array(select group_id from kept));
end $$;


--
-- Name: _set_note(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._set_note(p_route text, p_group_key text, p_note text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    v_route    siding._routes := siding._find_route(p_route);
    v_key_hash bytea := siding._key_hash(p_group_key);
    v_was_held boolean;
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    update siding._holds set note = p_note where route_id = v_route.id and key_hash = v_key_hash;
    v_was_held := found;
    v_group := siding._lock_group(v_route.id, v_key_hash);
    update siding._group_states set note = p_note where group_id = v_group.id;
    if not (found or v_was_held) then
        raise exception 'group "%" of route "%" is neither parked nor held', p_group_key, p_route using errcode = 'SD002';
    end if;
    insert into siding._history (action, route, group_key, note) values ('note', p_route, p_group_key, p_note);
end $$;


--
-- Name: _set_rights(regrole); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._set_rights(p_login regrole) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    -- Rights on one object cannot be changed by two transactions at once.
    perform pg_advisory_xact_lock('siding._grants'::regclass::oid::integer, 0);
    if exists (select from pg_roles where oid = p_login) then
        perform siding._give_rights(p_login, (select min(level) from siding._grants where login = p_login));
    end if;
end $$;


--
-- Name: _set_up_roles(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._set_up_roles() RETURNS text
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: _settle_notice(bigint, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._settle_notice(p_notice bigint, p_accepted boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    if p_accepted then
        delete from siding._notices where id = p_notice;
    else
        update siding._notices set due_at = clock_timestamp() + least(1 << least(tries - 1, 6), 60) * interval '1 second'
        where id = p_notice;
    end if;
end $$;


--
-- Name: _some_of(text[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._some_of(p_items text[]) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (array_to_string((p_items)[:10], ', '::text) || CASE WHEN (cardinality(p_items) > 10) THEN ' and more'::text ELSE ''::text END);


--
-- Name: _spelling(bytea); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._spelling(key bytea) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
declare
    plain text := siding._utf8(key);
begin
    if key = '' then
        return '(no key)';
    end if;
    if plain is null or plain = '(no key)' or plain ~ '[\u0001-\u001f\u007f-\u009f]|^ | $|^\\x' then
        return '\x' || encode(key, 'hex');
    end if;
    return plain;
end $_$;


--
-- Name: _stand(siding._routes, bigint[], siding._wait[], timestamp with time zone, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._stand(p_route siding._routes, p_groups bigint[], p_waits siding._wait[], p_reading_since timestamp with time zone, p_for_drain boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    v_now    timestamptz := clock_timestamp();
    v_due_at timestamptz;
begin
    with waits as materialized (
        select distinct on (group_id) *
        from (select * from unnest(p_waits)
              union all
              select id, null, null, null, null from unnest(p_groups) id) both_kinds
        order by group_id, what
    ), seen as materialized (
        select w.*, g.spelling, s.state, s.by_policy, s.due_at, s.waiting_for, s.last_error,
               g.has_line or g.first_unread is not null as has_head,
               case when w.what is null then (select last_error from siding._messages
                                              where group_id = w.group_id and stage = 'aside'
                                              order by rank, id limit 1) end as aside_error,
               greatest(w.since, case when w.error is not null then s.released_at end, coalesce(p_reading_since, v_now))
                   + siding._ms(w.for_ms) as ends_at
        from waits w, lateral (select * from siding._staging where id = w.group_id limit 1) g,
             lateral (select * from siding._group_states where group_id = w.group_id limit 1) s
        where s.state <> 'held' and not g.is_held and (s.state <> 'blocked' or s.by_policy or p_for_drain)
    ), judged as materialized (
        select seen.*, n.*, case when n.new_state = 'blocked' then coalesce(error, aside_error) end as new_error
        from seen, lateral (select case
            when has_head or what is null and aside_error is null then 'ready'
            when what is null then 'blocked'
            when error is not null and (ends_at <= v_now or state = 'blocked' and by_policy and waiting_for is not null)
                then 'blocked'
            else 'waiting'
        end) n (new_state)
        where n.new_state <> 'ready' or by_policy
    ), changed as (
        update siding._group_states s
        set state = j.new_state, by_policy = j.new_state <> 'ready', waiting_for = case when j.new_state <> 'ready' then j.what end,
            due_at = case j.new_state when 'ready' then v_now when 'waiting' then j.ends_at end,
            attempts = 0, last_error = j.new_error, last_response = null, reason = siding._reason(j.new_error, null, j.spelling),
            on_record = s.on_record or j.new_state = 'blocked',
            alert = case when j.new_state = 'blocked' and j.error is not null and j.state <> 'blocked' then 'blocked'
                         else s.alert end,
            alert_at = case when s.alert is null and j.new_state = 'blocked' then v_now else s.alert_at end
        from judged j
        where s.group_id = j.group_id
          -- One that is due too early is simply looked at again.
          and ((j.state, j.waiting_for, j.last_error) is distinct from (j.new_state, j.what, j.new_error)
               or j.due_at <= v_now or j.due_at > j.ends_at)
        returning s.due_at
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, note)
        select 'siding', 'block', p_route.name, spelling, new_error
        from judged where new_state = 'blocked' and error is not null and (state <> 'blocked' or waiting_for is null)
    )
    select min(due_at) into v_due_at from changed;
    return siding._in_ms(v_due_at - v_now);
end $$;


--
-- Name: _step(integer, bigint, bigint, bigint, text[], text[], bytea[], text[], bytea[], bigint[], boolean[], bigint[], bytea[], integer[], integer[], uuid[], bytea[], integer[], bigint[], bigint[], bytea[], bytea[], bytea[], jsonb[], boolean[], uuid[], jsonb[], bytea[], jsonb[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._step(p_route integer, p_token bigint, p_step bigint, p_hold_ms bigint, p_stream_names text[], p_intents text[], p_checkpoints bytea[], p_halt_reasons text[], p_receipts bytea[], p_forget_through bigint[], p_forget_inherited boolean[], p_dropped bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_loan_identities uuid[], p_loan_failures jsonb[], p_look_ups bytea[], p_readings jsonb[] DEFAULT NULL::jsonb[], OUT statuses text, OUT parked bytea, OUT closure text, OUT next_due_ms bigint) RETURNS record
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '5000'
    AS $$
declare
    v_route    siding._routes;
    v_free_at  timestamptz := clock_timestamp() + siding._ms(p_hold_ms);
    v_statuses text[] := array[]::text[];
    v_applied  integer[] := array[]::integer[];
    v_place    integer;
begin
    perform siding._commit_durably();
    select * into strict v_route from siding._routes where id = p_route;

    for v_place in select n.place from unnest(p_stream_names) with ordinality n (name, place) order by n.name collate "C" loop
        if p_intents[v_place] = 'acquire' then
            v_statuses[v_place] := siding._acquire_stream(
                v_route, p_stream_names[v_place], p_token, p_step, v_free_at, p_checkpoints[v_place]);
            continue;
        end if;
        v_statuses[v_place] := siding._keep_stream(
            p_route, p_stream_names[v_place], p_token, p_step, case when p_intents[v_place] = 'renew' then v_free_at end,
            p_checkpoints[v_place], p_halt_reasons[v_place], p_receipts[v_place], p_forget_through[v_place],
            p_forget_inherited[v_place], p_dropped[v_place]);
        if v_statuses[v_place] = 'a' then
            v_applied := v_applied || v_place;
        end if;
        if v_statuses[v_place] <> 'n' and v_route.resets > 0
           and (select resets from siding._streams where route_id = p_route and name = p_stream_names[v_place]) < v_route.resets
        then
            v_statuses[v_place] := 'r';
        end if;
    end loop;
    statuses := array_to_string(v_statuses, '');

    perform siding._take_inbox(v_route);
    if cardinality(p_loan_identities) > 0 then
        perform siding._return_loans(v_route, p_token, p_step, p_loan_identities, p_loan_failures);
    end if;
    if cardinality(p_groups) > 0 then
        next_due_ms := siding._park(
            v_route, p_token, p_step, v_applied, v_free_at, p_group_keys, p_groups, p_streams, p_identities, p_topics,
            p_partitions, p_offsets, p_timestamps, p_keys, p_headers, p_bodies, p_failures, p_lent, p_readings => p_readings);
    end if;
    if cardinality(p_look_ups) > 0 then
        parked := siding._look_up(p_route, p_look_ups);
    end if;
    closure := siding._closure(v_route);
end $$;


--
-- Name: _stirred(siding._routes, bigint[], numeric[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._stirred(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
begin
    return array(
        select g.id
        from unnest(p_groups, p_lowest) l (id, lowest), lateral (select id, key_hash from siding._groups where id = l.id limit 1) g
        where l.lowest is null
           or (select state in ('blocked', 'held') from siding._group_states where group_id = g.id)
           or l.lowest <= coalesce((select mark + (p_route.ordering).step from siding._marks
                                    where route_id = p_route.id and key_hash = g.key_hash and kind = 'sequence'
                                      and resets = p_route.resets), (p_route.ordering).start));
end $$;


--
-- Name: _take_due(integer, integer, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._take_due(p_route integer, p_wanted integer, p_passed bigint[], OUT taken bigint[], OUT next_due_ms bigint) RETURNS record
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
declare
    v_now timestamptz := clock_timestamp();
begin
    taken := array(
        select due.group_id
        from (select group_id from siding._group_states
              where route_id = p_route and due_at <= v_now and group_id <> all (p_passed)
              order by due_at, group_id offset 0) due
        where siding._try_group(due.group_id)
        limit p_wanted);
    select siding._in_ms(due_at - v_now) into next_due_ms
    from siding._group_states where route_id = p_route and due_at > v_now order by due_at limit 1;
end $$;


--
-- Name: _take_inbox(siding._routes); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._take_inbox(p_route siding._routes) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_nestloop TO 'on'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    v_places bigint[];
    v_busy   bytea[] := array[]::bytea[];
    v_more   bytea[];
    v_moved  siding._inbox[];
begin
    if not exists (select from siding._inbox where route_id = p_route.id) then
        return 0;
    end if;
    -- One mover at a time, so that a step does not look up a group that another is still moving messages to.
    perform pg_advisory_xact_lock('siding._inbox'::regclass::oid::integer, p_route.id);
    -- A row that an open erase has locked may stay after all, so the later ones of its group wait too.
    loop
        v_places := array(select place from siding._inbox where route_id = p_route.id and key_hash <> all (v_busy)
                          order by place limit 1000 for update skip locked);
        v_more := array(select distinct key_hash from siding._inbox
                        where route_id = p_route.id and place < v_places[cardinality(v_places)] and key_hash <> all (v_busy)
                          and place not in (select unnest(v_places)));
        exit when cardinality(v_more) = 0;
        v_busy := v_busy || v_more;
    end loop;
    with oldest as materialized (
        select place, coalesce(octet_length(key), 0)::bigint + octet_length(headers) + coalesce(octet_length(body), 0) as size
        from siding._inbox where place = any (v_places)
    ), moved as (
        delete from siding._inbox i
        where i.place = any (array(select place
                                   from (select place, sum(size) over (order by place) - size as before from oldest) o
                                   where before < 8 * 1024 * 1024))
        returning i as message
    )
    select array_agg(message) into v_moved from moved;

    perform siding._park(
        p_route, null, null, array[1], null, array_agg(group_key order by lane) filter (where is_first), array_agg(lane),
        array_agg(1), array_agg(identity), array_agg(topic), array_agg(partition), array_agg("offset"),
        array_agg(timestamp_ms), array_agg(key), array_agg(headers), array_agg(body), array_agg(failure), null, array_agg(id),
        array_agg(edited), array_agg(reading))
    from (select m.*, dense_rank() over (order by m.key_hash)::integer as lane,
                 row_number() over (partition by m.key_hash order by m.place) = 1 as is_first
          from unnest(v_moved) m order by m.place) ordered;
    return coalesce(cardinality(v_moved), 0);
end $$;


--
-- Name: _take_planned(bigint, integer, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._take_planned(p_token bigint, p_wanted integer, p_passed bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
declare
    v_taken bigint[] := array[]::bigint[];
    v_group bigint;
begin
    for v_group in
        select group_id from siding._drain_plans
        where token = p_token and group_id > 0 and group_id <> all (p_passed)
        order by head_at, group_id
    loop
        exit when cardinality(v_taken) = p_wanted;
        if siding._try_group(v_group) then
            v_taken := v_taken || v_group;
        elsif not exists (select from siding._groups where id = v_group) then
            delete from siding._drain_plans where group_id = v_group and token = p_token;
        end if;
    end loop;
    return v_taken;
end $$;


--
-- Name: _staging; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._staging AS
 SELECT g.id,
    g.route_id,
    g.key_hash,
    g.spelling,
    s.state,
    s.by_policy,
    s.released_at,
    s.gap_passed_to,
    COALESCE(( SELECT true
           FROM siding._holds h
          WHERE ((h.route_id = g.route_id) AND (h.key_hash = g.key_hash))), false) AS is_held,
    COALESCE(( SELECT true
           FROM siding._messages m
          WHERE ((m.group_id = g.id) AND (m."position" > g.delivered_position))
          ORDER BY m."position"
         LIMIT 1), false) AS has_line,
    ( SELECT min((m.id + 0)) AS min
           FROM siding._messages m
          WHERE ((m.group_id = g.id) AND (m.stage = 'unread'::siding._stage))) AS first_unread
   FROM siding._groups g,
    LATERAL ( SELECT _group_states.group_id,
            _group_states.route_id,
            _group_states.state,
            _group_states.due_at,
            _group_states.released_at,
            _group_states.attempts,
            _group_states.last_error,
            _group_states.last_response,
            _group_states.reason,
            _group_states.alert,
            _group_states.alert_at,
            _group_states.stale_noticed,
            _group_states.note,
            _group_states.removed_count,
            _group_states.removed_bytes,
            _group_states.head_at,
            _group_states.on_record,
            _group_states.by_policy,
            _group_states.waiting_for,
            _group_states.gap_passed_to
           FROM siding._group_states
          WHERE (_group_states.group_id = g.id)
         LIMIT 1) s;


--
-- Name: _tend_orphans(siding._routes, siding._staging, timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._tend_orphans(p_route siding._routes, p_group siding._staging, p_reading_since timestamp with time zone) RETURNS SETOF siding._wait
    LANGUAGE plpgsql
    AS $$
declare
    v_policy  siding._ordering := p_route.ordering;
    v_overdue timestamptz := clock_timestamp() - siding._ms(v_policy.orphan_ms);
    v_oldest  siding._messages;
    v_expired bigint[];
begin
    if p_reading_since <= v_overdue and not p_group.is_held and p_group.first_unread is null then
        v_expired := array(
            select m.id from siding._messages m
            where m.group_id = p_group.id and m.stage = 'waiting' and m.received_at <= v_overdue
              and (m.role = 'link' or not exists (select from siding._linked(p_route.id, 'link', m.part))));
        perform siding._remove(p_group.id, v_expired, 'expire', 'an orphan for longer than orphan_timeout', 'siding')
        where cardinality(v_expired) > 0;
    end if;
    select * into v_oldest from siding._messages where group_id = p_group.id and stage = 'waiting' order by rank, id limit 1;
    if not found then
        return;
    elsif v_oldest.role = 'link' then
        return next (p_group.id, 'its ' || v_policy.parent_name, v_oldest.received_at, v_policy.orphan_ms, null::text);
    else
        return next (p_group.id, 'its ' || v_policy.parent_name || ' to be whole',
                     case when v_oldest.received_at > v_overdue then v_oldest.received_at else clock_timestamp() end,
                     v_policy.orphan_ms, null::text);
    end if;
end $$;


--
-- Name: _try_group(bigint); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._try_group(p_group bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
    v_claim bigint;
begin
    select g.claim into v_claim
    from (select g.id, g.claim from siding._groups g
          where g.id = p_group and (select true from siding._drains d where d.token = g.claim) is null
          for no key update of g skip locked) g,
         lateral (select from siding._group_states where group_id = g.id for update skip locked) s;
    if not found or v_claim is null then
        return found;
    end if;
    -- The lock gives the newest claim, whose drain may be newer than that statement's snapshot.
    return not exists (select from siding._drains where token = v_claim);
end $$;


--
-- Name: _update_group(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._update_group() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_note text := case when new.note is distinct from old.note then new.note end;
begin
    perform siding._only_change(to_jsonb(old), to_jsonb(new), array['state', 'note']);
    if new.state is not distinct from old.state then
        if new.note is distinct from old.note then
            perform siding._set_note(old.route, old.group_key, new.note);
        else
            perform siding._find_route(old.route);
        end if;
    elsif lower(trim(new.state)) = 'ready' then
        perform siding.release(old.route, old.group_key, v_note);
    elsif lower(trim(new.state)) = 'held' then
        perform siding.hold(old.route, old.group_key, v_note);
    else
        raise exception 'a group cannot be set to "%"', new.state
            using errcode = 'SD006', hint = 'Write ready to release it, or held to pause it.';
    end if;
    return new;
end $$;


--
-- Name: _update_message(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._update_message() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    perform siding._only_change(to_jsonb(old), to_jsonb(new), array['payload', 'payload_bytes']);
    perform siding._lock_message(old.id);
    if (select identity from siding._messages where id = old.id) <> old.idempotency_key then
        raise exception 'somebody else has just changed message %', old.id
            using errcode = 'SD011', hint = 'Look at it again, and repeat the edit if it is still needed.';
    end if;
    if new.payload_bytes is distinct from old.payload_bytes and new.payload is distinct from old.payload then
        raise exception 'payload and payload_bytes were both changed' using errcode = 'SD006', hint = 'Change one of them.';
    elsif new.payload_bytes is distinct from old.payload_bytes then
        perform siding.fix(old.id, new.payload_bytes);
    elsif new.payload is distinct from old.payload then
        perform siding.fix(old.id, new.payload);
    end if;
    return new;
end $$;


--
-- Name: _update_run(integer, bigint, bigint, bigint, bigint, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._update_run(p_route integer, p_run bigint, p_delivered bigint, p_failed bigint, p_remaining bigint DEFAULT NULL::bigint, p_outcome text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    update siding._drain_runs
    set seen_at = clock_timestamp(), delivered = p_delivered, failed = p_failed, remaining = p_remaining,
        outcome = p_outcome, ended_at = case when p_outcome is not null then clock_timestamp() end
    where id = p_run and route_id = p_route and ended_at is null;
end $$;


--
-- Name: _views(); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._views() RETURNS regclass[]
    LANGUAGE sql STABLE
    RETURN (ARRAY['siding.parked_groups'::text, 'siding.parked_messages'::text, 'siding.failure_reasons'::text, 'siding.routes'::text, 'siding.drain_runs'::text, 'siding.history'::text, 'siding.files'::text, 'siding.activity'::text, 'siding.hot_spots'::text])::regclass[];


--
-- Name: _visible_routes(text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._visible_routes(p_level text DEFAULT 'viewer'::text) RETURNS text[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_routes integer[] := siding._routes_for(p_level);
begin
    return array(select name from siding._routes where id = any (v_routes));
end $$;


--
-- Name: _word_groups(bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._word_groups(p_groups bigint[]) RETURNS text
    LANGUAGE sql STABLE
    RETURN (WITH found AS (SELECT g.id, "left"(g.spelling, 80) AS key, s.state, s.last_error, s.reason FROM (siding._groups g JOIN siding._group_states s ON ((s.group_id = g.id))) WHERE (g.id = ANY (_word_groups.p_groups))) SELECT CASE WHEN ((SELECT count(*) AS count FROM found) <= 5) THEN (SELECT string_agg(((found.key || ': '::text) || COALESCE("left"(found.last_error, 250), found.state)), '
'::text ORDER BY found.id) AS string_agg FROM found) ELSE (SELECT string_agg(format('%s: %s
  such as %s'::text, siding._count_of(commonest.count, 'group'::text), commonest.reason, commonest.examples), '
'::text ORDER BY commonest.count DESC) AS string_agg FROM (SELECT COALESCE(found.reason, found.state) AS reason, count(*) AS count, array_to_string((array_agg(found.key ORDER BY found.id))[:3], ', '::text) AS examples FROM found GROUP BY COALESCE(found.reason, found.state) ORDER BY (count(*)) DESC LIMIT 5) commonest) END AS string_agg);


--
-- Name: _notices; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._notices (
    id bigint NOT NULL,
    identity uuid DEFAULT gen_random_uuid() NOT NULL,
    route_id integer NOT NULL,
    channel text NOT NULL,
    kind text NOT NULL,
    since timestamp with time zone NOT NULL,
    group_count bigint NOT NULL,
    group_ids bigint[] NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT channel_is_known CHECK ((channel = ANY (ARRAY['webhook'::text, 'email'::text]))),
    CONSTRAINT kind_is_known CHECK ((kind = ANY (ARRAY['blocked'::text, 'attempts'::text, 'stale'::text, 'outage'::text, 'outage_ended'::text, 'full'::text, 'drain_overdue'::text])))
);


--
-- Name: _word_notice(siding._notices); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._word_notice(p_notice siding._notices, OUT subject text, OUT body text) RETURNS record
    LANGUAGE plpgsql STABLE
    AS $$
declare
    v_route  text := (select name from siding._routes where id = p_notice.route_id);
    v_groups text := siding._count_of(p_notice.group_count, 'group') || case p_notice.group_count when 1 then ' is' else ' are' end;
    v_since  text := siding._word_time(p_notice.since);
    v_what   text;
    v_why    text := coalesce(siding._word_groups(p_notice.group_ids), 'Nothing of it is parked any more.');
    v_advice text := 'Look at the message, correct it or remove the cause, and release the group:';
    v_how    text := siding._word_repair(v_route, p_notice.group_ids);
begin
    case p_notice.kind
    when 'blocked' then
        subject := v_groups || ' blocked';
        v_what := 'Nothing more of a blocked group is sent until a person releases it. Other groups flow on.';
    when 'attempts' then
        subject := v_groups || ' failing again and again';
        v_what := 'Siding keeps trying, and blocks a group when its attempts run out.';
    when 'stale' then
        subject := v_groups || ' stale';
        v_what := 'Messages have been parked for longer than notify.stale_after.';
    when 'outage' then
        subject := 'the target is away';
        v_what := format('Requests have been failing since %s, so the route has stopped reading. Nothing is lost.', v_since);
        v_why := (select coalesce(last_error, 'no answer') from siding._route_activity where route_id = p_notice.route_id);
        v_advice := 'Bring the target back. Siding then resumes by itself, and nothing needs releasing. To follow it:';
        v_how := format('SELECT * FROM siding.routes WHERE route = %L;', v_route);
    when 'outage_ended' then
        subject := 'the outage is over';
        v_what := format('The outage that began at %s has ended.', v_since);
        v_why := 'The target accepts messages again.';
        v_advice := 'Nothing needs doing: what was parked is being sent, in order. To follow it:';
        v_how := format('SELECT * FROM siding.routes WHERE route = %L;', v_route);
    when 'full' then
        subject := 'the error table is full';
        v_what := format('The route stopped reading at %s. New messages wait at the broker, and nothing is lost.', v_since);
        v_why := (select siding._count_of(message_count, 'message') || ' parked, in ' || pg_size_pretty(bytes)
                         || ', which reaches the route''s limits' from siding._census(p_notice.route_id));
        v_advice := 'Release or skip what is parked, or raise limits.parked_messages or limits.parked_bytes:';
    else
        subject := 'the scheduled drain has not run';
        v_what := 'On this route, groups that failed are sent again only by `siding drain`, even once released.';
        v_why := format('No drain has started since %s.', v_since);
        v_advice := 'Check its timer or cron job, or run it now:';
        v_how := format('siding drain --route %s', v_route);
    end case;

    subject := format('Siding, route %s: %s', v_route, subject);
    body := concat_ws(e'\n', subject || '.', v_what, '', 'Why:', siding._quote_lines(p_notice.channel, v_why), '',
                      v_advice, siding._quote_lines(p_notice.channel, v_how));
end $$;


--
-- Name: _word_repair(text, bigint[]); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._word_repair(p_route text, p_groups bigint[]) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $_$
declare
    v_route text := quote_literal(p_route);
    v_key   text;
begin
    select quote_literal(spelling) into v_key from siding._groups
    where cardinality(p_groups) = 1 and id = p_groups[1] and length(spelling) <= 200;
    if v_key is null then
        return format(e'SELECT * FROM siding.failure_reasons WHERE route = %1$s;\n'
                      'SELECT * FROM siding.parked_groups WHERE route = %1$s;\n'
                      'SELECT siding.release_by_reason(%1$s, ''REASON'');', v_route);
    end if;
    return format(e'SELECT id, payload, last_error FROM siding.parked_messages WHERE route = %1$s AND group_key = %2$s;\n'
                  'SELECT siding.fix_text(ID, ''WRONG'', ''RIGHT'');\n'
                  'SELECT siding.release(%1$s, %2$s);', v_route, v_key);
end $_$;


--
-- Name: _word_time(timestamp with time zone); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding._word_time(p_time timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    RETURN to_char((p_time AT TIME ZONE 'UTC'::text), 'YYYY-MM-DD HH24:MI:SS "UTC"'::text);


--
-- Name: drop_route(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.drop_route(route text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 2);
    v_login regrole;
begin
    if siding._has_messages(v_route.id) then
        raise exception 'route "%" still has parked messages', route
            using errcode = 'SD013', hint = 'Drain or skip them first.';
    end if;
    if exists (select from siding._processes p where p.route_id = v_route.id and p.expires_at > clock_timestamp()) then
        raise exception 'route "%" is running', route
            using errcode = 'SD014', hint = 'Take it out of the configuration, and restart siding run.';
    end if;
    perform siding.drop_route(r.name, note) from siding._routes r
    where r.name = siding._dead_letter_name(route) and (not r.dropped or siding._has_messages(r.id));
    update siding._routes r set dropped = true, paused_at = null, resets = r.resets + 1 where r.id = v_route.id;
    delete from siding._holds h where h.route_id = v_route.id;
    delete from siding._minutes m where m.route_id = v_route.id;
    for v_login in delete from siding._grants g where g.route_id = v_route.id returning g.login loop
        perform siding._set_rights(v_login);
    end loop;
    insert into siding._history (action, route, note) values ('drop_route', route, note);
end $$;


--
-- Name: FUNCTION drop_route(route text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.drop_route(route text, note text) IS 'Removes a stopped route that has nothing parked, with its holds, grants and checkpoints. Its history stays.';


--
-- Name: enqueue(text, text, bytea, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.enqueue(route text, group_key text, payload bytea, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    RETURN siding._enqueue(route, group_key, payload, NULL::text, note);


--
-- Name: FUNCTION enqueue(route text, group_key text, payload bytea, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.enqueue(route text, group_key text, payload bytea, note text) IS 'The same, for any bytes.';


--
-- Name: enqueue(text, text, json, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.enqueue(route text, group_key text, payload json, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    RETURN siding._enqueue(route, group_key, convert_to((payload)::text, 'UTF8'::name), 'application/json'::text, note);


--
-- Name: FUNCTION enqueue(route text, group_key text, payload json, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.enqueue(route text, group_key text, payload json, note text) IS 'The same, for json.';


--
-- Name: enqueue(text, text, jsonb, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.enqueue(route text, group_key text, payload jsonb, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    RETURN siding._enqueue(route, group_key, convert_to((payload)::text, 'UTF8'::name), 'application/json'::text, note);


--
-- Name: FUNCTION enqueue(route text, group_key text, payload jsonb, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.enqueue(route text, group_key text, payload jsonb, note text) IS 'The same, for jsonb.';


--
-- Name: enqueue(text, text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.enqueue(route text, group_key text, payload text, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    RETURN siding._enqueue(route, group_key, convert_to(payload, 'UTF8'::name), NULL::text, note);


--
-- Name: FUNCTION enqueue(route text, group_key text, payload text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.enqueue(route text, group_key text, payload text, note text) IS 'Adds a message to an inbox route, and returns its id. It is sent if and when the caller''s transaction commits.';


--
-- Name: erase(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.erase(route text, group_key text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route, p_even_dropped => true);
    v_found boolean;
begin
    -- The children that its links name are its data too.
    perform siding._erase(v_route, child.spelling, note)
    from (select distinct c.spelling
          from siding._groups g
          join siding._messages link on link.group_id = g.id and link.stage = 'waiting' and link.role = 'link'
          cross join siding._linked(v_route.id, 'child', link.part) m
          join siding._groups c on c.id = m.group_id and c.id <> g.id
          where g.route_id = v_route.id and g.key_hash = siding._key_hash(group_key) order by 1) child;
    v_found := siding._erase(v_route, group_key, note);
    if v_route.splits then
        v_found := siding._erase(v_route, siding._spelling('(unsplit) '::bytea || siding._key(group_key)), note) or v_found;
    end if;
    for v_route in select * from siding._routes r where r.name = siding._dead_letter_name(route) loop
        v_found := siding._erase(v_route, group_key, note) or v_found;
    end loop;
    if not v_found then
        raise exception 'route "%" holds nothing of that group', route
            using errcode = 'SD002', hint = 'If the key is spelled right, there is nothing to erase.';
    end if;
end $$;


--
-- Name: FUNCTION erase(route text, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.erase(route text, group_key text, note text) IS 'Removes a group''s key, payloads, headers, errors and notes from every table, parked or not, and leaves a receipt in the history. Its parked messages and dead letters are never delivered, and its hold ends.';


--
-- Name: fix(bigint, bytea, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.fix(message_id bigint, payload bytea, note text DEFAULT NULL::text, force boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
begin
    perform siding._lock_message(message_id);
    perform siding._refuse_other_encoding(m, payload) from siding._messages m
    where m.id = message_id and payload is not null and force is not true;
    perform siding._replace_body(message_id, payload, note, force);
end $$;


--
-- Name: FUNCTION fix(message_id bigint, payload bytea, note text, force boolean); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.fix(message_id bigint, payload bytea, note text, force boolean) IS 'Replaces the body of a message with these bytes. The message keeps its place, the group its state. Another encoding, or valid JSON or XML turned into something else, needs force => true.';


--
-- Name: fix(bigint, text, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.fix(message_id bigint, payload text, note text DEFAULT NULL::text, force boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_message  siding._messages;
    v_encoding text;
begin
    perform siding._lock_message(message_id);
    select * into v_message from siding._messages m where m.id = message_id;
    v_encoding := coalesce(siding._encoding(v_message.body, v_message.headers), 'UTF8');
    if v_encoding = 'binary' then
        -- Text that came from the view has escapes in place of bytes, and would be sent that way.
        if force is not true and (siding._format(payload) is null or payload ~ '\\[0-3][0-7][0-7]') then
            raise exception 'message % is not text', message_id
                using errcode = 'SD008',
                      hint = 'Use siding.fix_text, or give the new payload as bytes. To replace it with text, add force => true.';
        end if;
        v_encoding := 'UTF8';
    end if;
    perform siding._replace_body(message_id, siding._encode_like(v_message, v_encoding, payload), note, force);
end $$;


--
-- Name: FUNCTION fix(message_id bigint, payload text, note text, force boolean); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.fix(message_id bigint, payload text, note text, force boolean) IS 'Replaces the body of a message with this text, in the message''s own encoding. The message keeps its place, the group its state. Turning valid JSON or XML into something else needs force => true.';


--
-- Name: fix_text(bigint, text, text, text, boolean); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.fix_text(message_id bigint, old text, new text, note text DEFAULT NULL::text, force boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_message  siding._messages;
    v_encoding text;
    v_payload  text;
    v_place    integer;
begin
    if coalesce(old, '') = '' or new is null then
        raise exception 'the text to replace is empty, or its replacement is null' using errcode = 'SD006';
    end if;
    perform siding._lock_message(message_id);
    select * into v_message from siding._messages m where m.id = message_id;
    v_encoding := siding._encoding(v_message.body, v_message.headers);
    v_payload := coalesce(siding._decode(v_message.body, v_encoding), '');
    v_place := strpos(v_payload, old);
    if v_place = 0 then
        raise exception 'the text to replace does not occur in message %', message_id
            using errcode = 'SD009', hint = 'Capitals and spaces must match. Copy it from the payload column.';
    elsif strpos(substr(v_payload, v_place + 1), old) > 0 then
        raise exception 'the text to replace occurs more than once in message %', message_id
            using errcode = 'SD010', hint = 'Include more of the text around it, such as the field''s name.';
    end if;
    perform siding._replace_body(
        message_id, siding._encode_like(v_message, v_encoding, replace(v_payload, old, new)), note, force);
end $$;


--
-- Name: FUNCTION fix_text(message_id bigint, old text, new text, note text, force boolean); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.fix_text(message_id bigint, old text, new text, note text, force boolean) IS 'Replaces one piece of text that occurs exactly once in the body of a message. Otherwise like fix.';


--
-- Name: grant_route(text, text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.grant_route(route text, login text, level text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 3);
    v_login regrole := siding._find_login(login);
begin
    if level is null or level not in ('viewer', 'operator') then
        raise exception 'the level is "%", not viewer or operator', level using errcode = 'SD006';
    end if;
    insert into siding._grants values (v_route.id, v_login, level)
    on conflict on constraint _grants_pkey do update set level = excluded.level;
    perform siding._set_rights(v_login);
    insert into siding._history (action, route, note, detail) values ('grant', route, note, format('%s as %s', login, level));
end $$;


--
-- Name: FUNCTION grant_route(route text, login text, level text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.grant_route(route text, login text, level text, note text) IS 'Lets a login, or every member of a role, see (viewer) or repair (operator) one route. For the schema''s owner.';


--
-- Name: hold(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.hold(route text, group_key text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_spelling text := siding._spelling(siding._key(group_key));
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    insert into siding._holds as h values (v_route.id, v_key_hash, v_spelling, clock_timestamp(), note)
    on conflict (route_id, key_hash) do update set note = coalesce(excluded.note, h.note);
    v_group := siding._lock_group(v_route.id, v_key_hash);
    update siding._group_states s set state = 'held', due_at = null, by_policy = false, on_record = true where s.group_id = v_group.id;
    insert into siding._history (action, route, group_key, note) values ('hold', route, v_spelling, note);
end $$;


--
-- Name: FUNCTION hold(route text, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.hold(route text, group_key text, note text) IS 'Pauses a group, parked or not, until it is released. A request under way finishes.';


--
-- Name: pass_gap(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.pass_gap(route text, group_key text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_group    siding._groups := siding._lock_group(v_route.id, siding._key_hash(group_key));
    v_expected numeric;
    v_next     numeric;
begin
    select coalesce(greatest(k.mark, s.gap_passed_to) + (v_route.ordering).step, (v_route.ordering).start) into v_expected
    from siding._group_states s
    left join siding._marks k on k.route_id = v_route.id and k.key_hash = v_group.key_hash and k.resets = v_route.resets
                             and k.kind = 'sequence'
    where s.group_id = v_group.id and (v_route.ordering).kind = 'sequence';
    select min(m.rank) into v_next from siding._messages m
    where m.group_id = v_group.id and m.stage = 'waiting' and m.rank >= v_expected;
    if (v_next > v_expected) is not true then
        raise exception 'group "%" of route "%" is not waiting for a number', group_key, route
            using errcode = 'SD017', hint = 'The column waiting_for of siding.parked_groups shows those that are.';
    end if;
    update siding._group_states s set gap_passed_to = v_next where s.group_id = v_group.id;
    insert into siding._unarranged (route_id, group_id) values (v_route.id, v_group.id);
    insert into siding._history (action, route, group_key, note, detail)
    values ('pass_gap', route, v_group.spelling, note, siding._numbers(v_expected, v_next - (v_route.ordering).step));
end $$;


--
-- Name: FUNCTION pass_gap(route text, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.pass_gap(route text, group_key text, note text) IS 'Gives up on the numbers that a group is waiting for, so that it goes on with the next one that it has. If they come after all, they are kept and not sent.';


--
-- Name: pause(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.pause(route text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._routes r set paused_at = coalesce(r.paused_at, clock_timestamp()) where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('pause', route, note);
end $$;


--
-- Name: FUNCTION pause(route text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.pause(route text, note text) IS 'Stops all of a route''s deliveries until resume. Requests under way finish.';


--
-- Name: regroup(bigint, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.regroup(message_id bigint, group_key text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $_$
declare
    v_key_hash bytea := siding._key_hash(group_key);
    v_spelling text := siding._spelling(siding._key(group_key));
    v_place    record := siding._lock_message(message_id);
    v_size     bigint;
begin
    if v_place.group_key !~ '^\(no key\)( [0-9a-f]{32})?$' then
        raise exception 'message % has a key, and moving it could break the order of its group', message_id
            using errcode = 'SD012', hint = 'Only messages in the group (no key) can be regrouped.';
    end if;
    if v_spelling = '(no key)' then
        raise exception 'the new group must have a key' using errcode = 'SD006';
    end if;
    perform siding.hold(v_place.route, group_key, coalesce(note, format('to review message %s, which came without a key', message_id)));

    with moved as (
        delete from siding._messages m where m.id = message_id returning m.*
    ), appended as (
        insert into siding._inbox
            (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited,
             reading)
        select (select r.id from siding._routes r where r.name = v_place.route), siding._key(regroup.group_key), v_key_hash,
               m.id, m.identity, m.partition, m."offset", m.timestamp_ms, m.topic, m.key, m.headers, m.body, m.edited,
               -- If dedupe has seen it already, it would be taken for its own duplicate.
               case when m.rank is not null then jsonb_build_object('rank', m.rank) end
        from moved m
    )
    select size into v_size from moved;
    perform siding._count_removed(v_place.group_id, 1, v_size);
    insert into siding._history (action, route, group_key, message_id, note, detail)
    values ('regroup', v_place.route, v_spelling, message_id, note, 'from ' || v_place.group_key);
end $_$;


--
-- Name: FUNCTION regroup(message_id bigint, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.regroup(message_id bigint, group_key text, note text) IS 'Moves a message without a key to the end of a group, and holds that group so that it can be reviewed.';


--
-- Name: release(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.release(route text, group_key text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_was_held boolean;
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    delete from siding._holds h where h.route_id = v_route.id and h.key_hash = v_key_hash;
    v_was_held := found;
    v_group := siding._lock_group(v_route.id, v_key_hash);
    if v_group.id is null and not v_was_held then
        raise exception 'group "%" of route "%" is neither parked nor held', group_key, route
            using errcode = 'SD002', hint = 'It may have been delivered: see siding.history.';
    end if;
    if v_group.id is null then
        insert into siding._history (action, route, group_key, note)
        values ('release', route, siding._spelling(siding._key(group_key)), note);
        return;
    end if;
    -- The outcome of a retry that is under way would undo the release.
    if exists (select from siding._group_states s where s.group_id = v_group.id and s.state in ('retrying', 'blocked')) then
        perform siding._refuse_if_being_sent(v_group.marked_id);
    end if;
    perform siding._make_ready(v_route, array[v_group.id], note);
end $$;


--
-- Name: FUNCTION release(route text, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.release(route text, group_key text, note text) IS 'Makes a group ready, with fresh attempts, and ends its hold.';


--
-- Name: release_all(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.release_all(route text, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    return siding._make_ready(v_route, siding._lock_failed(v_route.id, null), note);
end $$;


--
-- Name: FUNCTION release_all(route text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.release_all(route text, note text) IS 'Releases every blocked or retrying group of a route, and returns how many. Held groups stay held.';


--
-- Name: release_by_reason(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.release_by_reason(route text, reason text, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    return siding._make_ready(v_route, siding._lock_reason(v_route, reason), note);
end $$;


--
-- Name: FUNCTION release_by_reason(route text, reason text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.release_by_reason(route text, reason text, note text) IS 'Releases the groups of one row of failure_reasons, and returns how many. Held groups stay held.';


--
-- Name: reset(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.reset(route text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 2);
begin
    update siding._routes r set resets = r.resets + 1 where r.id = v_route.id;
    insert into siding._unarranged (route_id, group_id)
    select s.route_id, s.group_id from siding._group_states s where s.route_id = v_route.id and s.by_policy;
    insert into siding._history (action, route, note) values ('reset', route, note);
end $$;


--
-- Name: FUNCTION reset(route text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.reset(route text, note text) IS 'Forgets a route''s checkpoints and what order and dedupe remember, and lets a halted partition start again from its first record. Parked messages stay.';


--
-- Name: resume(text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.resume(route text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route);
begin
    update siding._routes r set paused_at = null, resumed_at = case when r.paused_at is null then r.resumed_at else clock_timestamp() end
    where r.id = v_route.id;
    insert into siding._history (action, route, note) values ('resume', route, note);
end $$;


--
-- Name: FUNCTION resume(route text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.resume(route text, note text) IS 'Starts the deliveries of a paused route again.';


--
-- Name: revoke_route(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.revoke_route(route text, login text, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route siding._routes := siding._find_route(route, p_rank => 3);
    v_login regrole := siding._find_login(login);
begin
    delete from siding._grants g where g.route_id = v_route.id and g.login = v_login;
    if not found then
        raise exception '"%" has no grant of route "%"', login, route using errcode = 'SD002';
    end if;
    perform siding._set_rights(v_login);
    insert into siding._history (action, route, note, detail) values ('revoke', route, note, login);
end $$;


--
-- Name: FUNCTION revoke_route(route text, login text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.revoke_route(route text, login text, note text) IS 'Takes back what grant_route gave. For the schema''s owner.';


--
-- Name: skip_by_reason(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.skip_by_reason(route text, reason text, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $$
declare
    v_route   siding._routes := siding._find_route(route);
    v_groups  bigint[] := siding._lock_reason(v_route, reason);
    v_skipped bigint;
begin
    select sum(siding._remove(failed.group_id, failed.messages, 'skip', note)) into v_skipped
    from (select m.group_id, array_agg(m.id) as messages
          from siding._groups g join siding._messages m on m.group_id = g.id
          join siding._group_states s on s.group_id = g.id
          where g.id = any (v_groups) and (m.lent_until > clock_timestamp()) is not true
            and (m.last_error is not null and siding._reason(m.last_error, m.last_response, g.spelling) = skip_by_reason.reason
                 -- The drain refuses a message for its size without sending it, and says so only in the group's state.
                 or starts_with(s.last_error, format('the message has %s bytes, over', m.size)))
          group by m.group_id order by m.group_id) failed;
    if v_skipped is null then
        raise exception 'the messages that failed for that reason are already gone'
            using errcode = 'SD002', hint = 'To send those that waited behind them, use siding.release_by_reason.';
    end if;
    return v_skipped;
end $$;


--
-- Name: FUNCTION skip_by_reason(route text, reason text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.skip_by_reason(route text, reason text, note text) IS 'Moves the messages that failed for one reason to the history, undelivered, and returns how many. Those that waited behind them stay, and their groups keep their state until they are released.';


--
-- Name: skip_group(text, text, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.skip_group(route text, group_key text, note text DEFAULT NULL::text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_route    siding._routes := siding._find_route(route);
    v_key_hash bytea := siding._key_hash(group_key);
    v_group    siding._groups := siding._lock_group(v_route.id, v_key_hash);
    v_messages bigint[] := siding._all_messages(v_group.id);
begin
    -- Raises for a message that is still on its way here.
    perform siding._lock_message(i.id) from siding._inbox i where i.route_id = v_route.id and i.key_hash = v_key_hash;
    if cardinality(v_messages) = 0 then
        raise exception 'group "%" of route "%" has no parked message', group_key, route
            using errcode = 'SD002', hint = 'It may have been delivered: see siding.history.';
    end if;
    return siding._remove(v_group.id, v_messages, 'skip', note);
end $$;


--
-- Name: FUNCTION skip_group(route text, group_key text, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.skip_group(route text, group_key text, note text) IS 'Moves all parked messages of a group to the history, undelivered, and returns how many. A hold stays.';


--
-- Name: skip_message(bigint, text); Type: FUNCTION; Schema: siding; Owner: -
--

CREATE FUNCTION siding.skip_message(message_id bigint, note text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
declare
    v_place record := siding._lock_message(message_id);
begin
    perform siding._remove(v_place.group_id, array[message_id], 'skip', note);
end $$;


--
-- Name: FUNCTION skip_message(message_id bigint, note text); Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON FUNCTION siding.skip_message(message_id bigint, note text) IS 'Moves a message to the history, undelivered. What is left of the group keeps its state.';


--
-- Name: _inbox_totals; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._inbox_totals AS
 SELECT _inbox.route_id,
    _inbox.key_hash,
    count(*) AS message_count,
    min(_inbox.received_at) AS head_at,
    (array_agg(_inbox.id ORDER BY _inbox.place))[1] AS head_id,
    (array_agg(_inbox.group_key))[1] AS group_key
   FROM siding._inbox
  GROUP BY _inbox.route_id, _inbox.key_hash;


--
-- Name: _visible_groups; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._visible_groups WITH (security_barrier='true') AS
 SELECT parked_or_held.route,
    parked_or_held.group_key,
    parked_or_held.state,
    parked_or_held.message_count,
    parked_or_held.oldest_at,
    parked_or_held.attempts,
    parked_or_held.next_attempt_at,
    parked_or_held.last_error,
    parked_or_held.last_response,
    parked_or_held.note,
    parked_or_held.reason,
    parked_or_held.waiting_for,
    parked_or_held.group_id,
    parked_or_held.delivered_position,
    parked_or_held.inbox_head_id
   FROM ( SELECT r.name AS route,
            g.spelling AS group_key,
                CASE
                    WHEN (h.route_id IS NOT NULL) THEN 'held'::text
                    ELSE s.state
                END AS state,
            (((g.parked_count - g.delivered_count) - s.removed_count) + COALESCE(i.message_count, (0)::bigint)) AS message_count,
                CASE
                    WHEN (g.parked_count > (g.delivered_count + s.removed_count)) THEN GREATEST(g.head_at, s.head_at)
                    ELSE i.head_at
                END AS oldest_at,
            s.attempts,
                CASE
                    WHEN ((s.state = 'retrying'::text) AND (h.route_id IS NULL)) THEN s.due_at
                    ELSE NULL::timestamp with time zone
                END AS next_attempt_at,
            s.last_error,
            s.last_response,
            COALESCE(h.note, s.note) AS note,
            s.reason,
                CASE
                    WHEN s.by_policy THEN s.waiting_for
                    ELSE NULL::text
                END AS waiting_for,
            g.id AS group_id,
            g.delivered_position,
            i.head_id AS inbox_head_id
           FROM ((((siding._groups g
             JOIN siding._group_states s ON ((s.group_id = g.id)))
             JOIN siding._routes r ON ((r.id = g.route_id)))
             LEFT JOIN siding._holds h ON (((h.route_id = g.route_id) AND (h.key_hash = g.key_hash))))
             LEFT JOIN siding._inbox_totals i ON (((i.route_id = g.route_id) AND (i.key_hash = g.key_hash))))
          WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]))
        UNION ALL
         SELECT r.name,
            COALESCE(h.spelling, siding._spelling(i.group_key)) AS "coalesce",
                CASE
                    WHEN (h.held_at IS NULL) THEN 'ready'::text
                    ELSE 'held'::text
                END AS "case",
            COALESCE(i.message_count, (0)::bigint) AS "coalesce",
            i.head_at,
            0,
            NULL::timestamp with time zone AS timestamptz,
            NULL::text,
            NULL::text,
            h.note,
            NULL::text,
            NULL::text,
            NULL::bigint AS int8,
            NULL::bigint AS int8,
            i.head_id
           FROM ((siding._holds h
             FULL JOIN siding._inbox_totals i USING (route_id, key_hash))
             JOIN siding._routes r ON ((r.id = route_id)))
          WHERE ((r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[])) AND (NOT (EXISTS ( SELECT
                   FROM siding._groups g
                  WHERE ((g.route_id = r.id) AND (g.key_hash = COALESCE(h.key_hash, i.key_hash)))))))) parked_or_held;


--
-- Name: parked_groups; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.parked_groups AS
 SELECT g.route,
    g.group_key,
    g.state,
    g.message_count,
    COALESCE(( SELECT m.id
           FROM siding._messages m
          WHERE ((m.group_id = g.group_id) AND (m."position" > g.delivered_position))
          ORDER BY m."position"
         LIMIT 1), ( SELECT m.id
           FROM siding._messages m
          WHERE ((m.group_id = g.group_id) AND (m.stage IS NOT NULL))
          ORDER BY m.stage, m.rank, m.id
         LIMIT 1), g.inbox_head_id) AS head_message_id,
    g.oldest_at,
    g.attempts,
    g.next_attempt_at,
    g.last_error,
    g.last_response,
    g.note,
    g.reason,
    g.waiting_for
   FROM siding._visible_groups g;


--
-- Name: VIEW parked_groups; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.parked_groups IS 'Groups whose messages wait in the error table, and groups that are held. Set state to ready or held to release or hold one.';


--
-- Name: COLUMN parked_groups.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.route IS 'The route that the group belongs to.';


--
-- Name: COLUMN parked_groups.group_key; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.group_key IS 'What the group''s messages have in common, such as a customer number. A key that is not plain text is spelled as \x and hex digits.';


--
-- Name: COLUMN parked_groups.state; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.state IS 'ready (the drain will take it), retrying (at next_attempt_at), blocked (needs a person), held (a person paused it) or waiting (for a missing message or a window).';


--
-- Name: COLUMN parked_groups.message_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.message_count IS 'How many of its messages are parked.';


--
-- Name: COLUMN parked_groups.head_message_id; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.head_message_id IS 'Its first message, which is the one that failed and the next to be sent.';


--
-- Name: COLUMN parked_groups.oldest_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.oldest_at IS 'When its first message was parked.';


--
-- Name: COLUMN parked_groups.attempts; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.attempts IS 'Attempts used on the first message since the last release.';


--
-- Name: COLUMN parked_groups.next_attempt_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.next_attempt_at IS 'When a retrying group is tried again. Empty if it waits for siding drain.';


--
-- Name: COLUMN parked_groups.last_error; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.last_error IS 'Why the last attempt failed, in one line.';


--
-- Name: COLUMN parked_groups.last_response; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.last_response IS 'The first 4 kB of the target''s last answer.';


--
-- Name: COLUMN parked_groups.note; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.note IS 'The note of the last hold or release. It can be edited.';


--
-- Name: COLUMN parked_groups.reason; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.reason IS 'The error without ids, numbers and times, as failure_reasons shows it.';


--
-- Name: COLUMN parked_groups.waiting_for; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_groups.waiting_for IS 'What the route''s order is waiting for, such as number 3.';


--
-- Name: stuck; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.stuck AS
 SELECT parked_groups.group_key,
    parked_groups.state
   FROM siding.parked_groups;


--
-- Name: _drain_plans; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._drain_plans (
    token bigint NOT NULL,
    head_at timestamp with time zone NOT NULL,
    group_id bigint NOT NULL
);


--
-- Name: _drain_runs; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._drain_runs (
    id bigint NOT NULL,
    route_id integer NOT NULL,
    one_group boolean NOT NULL,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    seen_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    ended_at timestamp with time zone,
    delivered bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    remaining bigint,
    outcome text,
    CONSTRAINT ended_run_has_an_outcome CHECK (((ended_at IS NULL) = (outcome IS NULL)))
);


--
-- Name: _drain_runs_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._drain_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._drain_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _drops; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._drops (
    route_id integer NOT NULL,
    reason text NOT NULL,
    shard integer NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='50');


--
-- Name: _erasures; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._erasures (
    route_id integer NOT NULL,
    key_hash bytea NOT NULL
);


--
-- Name: _files; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._files (
    id bigint NOT NULL,
    route_id integer NOT NULL,
    resets integer NOT NULL,
    name bytea NOT NULL,
    digest bytea NOT NULL,
    size bigint NOT NULL,
    state text NOT NULL,
    record_count bigint DEFAULT 0 NOT NULL,
    dropped_count bigint DEFAULT 0 NOT NULL,
    repeat_count bigint DEFAULT 0 NOT NULL,
    error text,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT state_is_known CHECK ((state = ANY (ARRAY['reading'::text, 'done'::text, 'set aside'::text])))
);


--
-- Name: _files_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._files ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._files_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _former_holders; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._former_holders (
    stream_id integer NOT NULL,
    token bigint NOT NULL,
    step bigint NOT NULL,
    left_at timestamp with time zone NOT NULL
);


--
-- Name: _grants; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._grants (
    route_id integer NOT NULL,
    login regrole NOT NULL,
    level text NOT NULL,
    CONSTRAINT level_is_known CHECK ((level = ANY (ARRAY['viewer'::text, 'operator'::text])))
);


--
-- Name: _groups_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._groups ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME siding._groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _history; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._history (
    id bigint NOT NULL,
    occurred_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text DEFAULT SESSION_USER NOT NULL,
    action text NOT NULL,
    route text NOT NULL,
    group_key text,
    message_id bigint,
    note text,
    detail text,
    payload_before bytea,
    payload_after bytea,
    origin text,
    key bytea,
    headers bytea,
    CONSTRAINT payloads_are_found_by_headers CHECK (((headers IS NOT NULL) OR ((payload_before IS NULL) AND (payload_after IS NULL) AND (key IS NULL))))
);


--
-- Name: _history_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._history ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _imported; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._imported (
    route_id integer NOT NULL,
    digest uuid NOT NULL
);


--
-- Name: _inbox_messages; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._inbox_messages WITH (security_barrier='true') AS
 SELECT i.id,
    r.name AS route,
    siding._spelling(i.group_key) AS group_key,
    NULL::bigint AS "position",
    i.received_at,
    i.body,
    i.headers,
    i.topic,
    i.partition,
    i."offset",
    0 AS tries,
    NULL::text AS last_error,
    i.edited,
    i.identity,
    NULL::numeric AS order_value
   FROM (siding._inbox i
     JOIN siding._routes r ON ((r.id = i.route_id)))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: _inbox_place_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._inbox ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._inbox_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _listed_messages; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._listed_messages WITH (security_barrier='true') AS
 SELECT _messages.id,
    _messages.listed_route AS route,
    _messages.listed_key AS group_key,
    _messages."position",
    _messages.received_at,
    _messages.body,
    _messages.headers,
    _messages.topic,
    _messages.partition,
    _messages."offset",
    _messages.tries,
    _messages.last_error,
    _messages.edited,
    _messages.identity,
    COALESCE(_messages.version, _messages.rank) AS order_value
   FROM siding._messages
  WHERE (siding._is_listed(_messages.listed_key) AND (array_position(( SELECT siding._visible_routes() AS _visible_routes), _messages.listed_route) IS NOT NULL))
  ORDER BY _messages.listed_key, _messages.listed_route, _messages."position";


--
-- Name: _marks; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._marks (
    route_id integer NOT NULL,
    key_hash bytea NOT NULL,
    kind text NOT NULL,
    resets integer NOT NULL,
    mark numeric NOT NULL,
    passed nummultirange,
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='70');


--
-- Name: _messages_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._messages ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME siding._messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _minutes; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._minutes (
    route_id integer NOT NULL,
    minute timestamp with time zone NOT NULL,
    delivered bigint NOT NULL,
    failed bigint NOT NULL,
    lag bigint,
    parked bigint NOT NULL
)
WITH (fillfactor='70');


--
-- Name: _notices_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _processes; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._processes (
    route_id integer NOT NULL,
    token bigint NOT NULL,
    state text NOT NULL,
    state_since timestamp with time zone NOT NULL,
    lag bigint,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT state_is_known CHECK ((state = ANY (ARRAY['running'::text, 'maintenance'::text, 'outage'::text, 'full'::text])))
)
WITH (fillfactor='50');


--
-- Name: _pushes; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._pushes (
    route_id integer NOT NULL,
    key bytea NOT NULL,
    body bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: _receipts; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._receipts (
    stream_id integer NOT NULL,
    tenure bigint NOT NULL,
    step bigint NOT NULL,
    digests bytea NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY siding._receipts ALTER COLUMN digests SET STORAGE EXTERNAL;


--
-- Name: _route_activity; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._route_activity (
    route_id integer NOT NULL,
    last_delivered_at timestamp with time zone,
    last_seen_at timestamp with time zone,
    last_error text
)
WITH (fillfactor='50');


--
-- Name: _routes_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._routes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._routes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _schema; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._schema (
    version integer NOT NULL,
    oldest_compatible integer NOT NULL,
    definitions_digest text NOT NULL
);


--
-- Name: _sightings; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._sightings (
    route_id integer NOT NULL,
    digest uuid NOT NULL,
    resets integer NOT NULL,
    key_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: _staged_messages; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._staged_messages WITH (security_barrier='true') AS
 SELECT m.id,
    r.name AS route,
    g.spelling AS group_key,
    NULL::bigint AS "position",
    m.received_at,
    m.body,
    m.headers,
    m.topic,
    m.partition,
    m."offset",
    m.tries,
    m.last_error,
    m.edited,
    m.identity,
    COALESCE(m.version, m.rank) AS order_value
   FROM ((siding._groups g
     JOIN siding._routes r ON ((r.id = g.route_id)))
     JOIN siding._messages m ON (((m.group_id = g.id) AND (m.stage IS NOT NULL))))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: _streams; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._streams (
    id integer NOT NULL,
    route_id integer NOT NULL,
    name text NOT NULL,
    token bigint,
    tenure bigint DEFAULT 0 NOT NULL,
    step bigint DEFAULT 0 NOT NULL,
    free_at timestamp with time zone,
    checkpoint bytea,
    resets integer NOT NULL,
    halt_reason text,
    dropped bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='30', toast_tuple_target='8160');


--
-- Name: _streams_id_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._streams ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._streams_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _traffic; Type: TABLE; Schema: siding; Owner: -
--

CREATE TABLE siding._traffic (
    route_id integer NOT NULL,
    token bigint NOT NULL,
    kind text NOT NULL,
    name bytea,
    partition integer,
    per_second double precision NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    CONSTRAINT kind_is_known CHECK ((kind = ANY (ARRAY['total'::text, 'group'::text, 'stream'::text])))
);


--
-- Name: _unarranged_place_seq; Type: SEQUENCE; Schema: siding; Owner: -
--

ALTER TABLE siding._unarranged ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME siding._unarranged_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _unlisted_messages; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._unlisted_messages WITH (security_barrier='true') AS
 SELECT m.id,
    r.name AS route,
    g.spelling AS group_key,
    m."position",
    m.received_at,
    m.body,
    m.headers,
    m.topic,
    m.partition,
    m."offset",
    m.tries,
    m.last_error,
    m.edited,
    m.identity,
    COALESCE(m.version, m.rank) AS order_value
   FROM ((siding._groups g
     JOIN siding._routes r ON ((r.id = g.route_id)))
     JOIN siding._messages m ON (((m.group_id = g.id) AND (m."position" <= siding._last_unlisted(g.spelling)))))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: _visible_history; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding._visible_history WITH (security_barrier='true') AS
 SELECT _history.id,
    _history.occurred_at,
    _history.actor,
    _history.action,
    _history.route,
    _history.group_key,
    _history.message_id,
    _history.note,
    _history.detail,
    _history.payload_before,
    _history.payload_after,
    _history.origin,
    _history.key,
    _history.headers
   FROM siding._history
  WHERE (_history.route = ANY (( SELECT siding._visible_routes() AS _visible_routes)::text[]))
  ORDER BY _history.id DESC;


--
-- Name: activity; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.activity WITH (security_barrier='true') AS
 SELECT r.name AS route,
    m.minute,
    m.delivered,
    m.failed,
    m.lag,
    m.parked AS message_count
   FROM (siding._minutes m
     JOIN siding._routes r ON ((r.id = m.route_id)))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: VIEW activity; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.activity IS 'Each route''s last 24 hours, by the minute. A minute in which nothing ran has no row, and a crash loses a second''s counts.';


--
-- Name: COLUMN activity.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.route IS 'The route.';


--
-- Name: COLUMN activity.minute; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.minute IS 'When the minute began.';


--
-- Name: COLUMN activity.delivered; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.delivered IS 'Messages that the target accepted in it.';


--
-- Name: COLUMN activity.failed; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.failed IS 'Requests that failed in it.';


--
-- Name: COLUMN activity.lag; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.lag IS 'The highest lag in it.';


--
-- Name: COLUMN activity.message_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.activity.message_count IS 'How many messages were parked at its start.';


--
-- Name: drain_runs; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.drain_runs WITH (security_barrier='true') AS
 SELECT r.name AS route,
    d.started_at,
    d.ended_at,
    d.delivered,
    d.failed,
    d.remaining,
    COALESCE(d.outcome,
        CASE
            WHEN (d.seen_at > (clock_timestamp() - '00:00:30'::interval)) THEN 'running'::text
            ELSE 'died'::text
        END) AS outcome
   FROM (siding._drain_runs d
     JOIN siding._routes r ON ((r.id = d.route_id)))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: VIEW drain_runs; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.drain_runs IS 'Each run of siding drain, for each route.';


--
-- Name: COLUMN drain_runs.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.route IS 'The route.';


--
-- Name: COLUMN drain_runs.started_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.started_at IS 'When the run came to this route.';


--
-- Name: COLUMN drain_runs.ended_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.ended_at IS 'When it ended. Empty while it runs, and if it died.';


--
-- Name: COLUMN drain_runs.delivered; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.delivered IS 'Messages that the target accepted.';


--
-- Name: COLUMN drain_runs.failed; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.failed IS 'Requests that failed: one at most for each group.';


--
-- Name: COLUMN drain_runs.remaining; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.remaining IS 'Messages that were parked at its start and still were at its end.';


--
-- Name: COLUMN drain_runs.outcome; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.drain_runs.outcome IS 'running, finished, out of time, interrupted, paused, maintenance, or died (silent for 30 seconds).';


--
-- Name: failure_reasons; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.failure_reasons WITH (security_barrier='true') AS
 SELECT r.name AS route,
    s.reason,
    count(*) AS group_count,
    (sum(((g.parked_count - g.delivered_count) - s.removed_count)))::bigint AS message_count,
    min(GREATEST(g.head_at, s.head_at)) AS oldest_at
   FROM ((siding._group_states s
     JOIN siding._groups g ON ((g.id = s.group_id)))
     JOIN siding._routes r ON ((r.id = s.route_id)))
  WHERE ((s.state = ANY (ARRAY['blocked'::text, 'retrying'::text])) AND (s.reason IS NOT NULL) AND (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[])) AND (NOT (EXISTS ( SELECT
           FROM siding._holds h
          WHERE ((h.route_id = g.route_id) AND (h.key_hash = g.key_hash))))))
  GROUP BY r.name, s.reason;


--
-- Name: VIEW failure_reasons; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.failure_reasons IS 'Blocked and retrying groups, counted by cause. Errors that differ only in ids, numbers or times are one row.';


--
-- Name: COLUMN failure_reasons.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.failure_reasons.route IS 'The route.';


--
-- Name: COLUMN failure_reasons.reason; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.failure_reasons.reason IS 'The error, with # for what varies. Pass it to release_by_reason or skip_by_reason.';


--
-- Name: COLUMN failure_reasons.group_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.failure_reasons.group_count IS 'How many groups stopped for this reason. Held groups are not counted.';


--
-- Name: COLUMN failure_reasons.message_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.failure_reasons.message_count IS 'How many messages are parked in those groups.';


--
-- Name: COLUMN failure_reasons.oldest_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.failure_reasons.oldest_at IS 'When the oldest of those messages was parked.';


--
-- Name: files; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.files WITH (security_barrier='true') AS
 SELECT r.name AS route,
    siding._readable(f.name) AS name,
    encode(f.digest, 'hex'::text) AS digest,
    f.size,
    f.state,
    f.record_count,
    f.dropped_count,
    f.repeat_count,
    f.error,
    f.started_at,
    f.ended_at
   FROM (siding._files f
     JOIN siding._routes r ON ((r.id = f.route_id)))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: VIEW files; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.files IS 'Each file that a route has taken in.';


--
-- Name: COLUMN files.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.route IS 'The route.';


--
-- Name: COLUMN files.name; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.name IS 'The file''s name.';


--
-- Name: COLUMN files.digest; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.digest IS 'The SHA-256 of its content.';


--
-- Name: COLUMN files.size; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.size IS 'Its size in bytes.';


--
-- Name: COLUMN files.state; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.state IS 'reading, done (all its messages are in the error table, or were delivered) or set aside.';


--
-- Name: COLUMN files.record_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.record_count IS 'How many of its records have been taken in so far.';


--
-- Name: COLUMN files.dropped_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.dropped_count IS 'How many of those the route''s filter dropped.';


--
-- Name: COLUMN files.repeat_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.repeat_count IS 'How often the same file was found again, and not sent.';


--
-- Name: COLUMN files.error; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.error IS 'Why it was set aside.';


--
-- Name: COLUMN files.started_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.started_at IS 'When it was first found.';


--
-- Name: COLUMN files.ended_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.files.ended_at IS 'When it was done, or set aside.';


--
-- Name: history; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.history AS
 SELECT h.id,
    h.occurred_at,
    h.actor,
    h.action,
    h.route,
    h.group_key,
    h.message_id,
    h.note,
    h.detail,
    siding._payload(h.payload_before, h.headers) AS payload_before,
    siding._payload(h.payload_after, h.headers) AS payload_after,
    h.payload_before AS payload_before_bytes,
    h.payload_after AS payload_after_bytes,
    h.origin,
        CASE
            WHEN (h.headers IS NOT NULL) THEN siding._headers_json(h.headers, 'h'::text)
            ELSE NULL::jsonb
        END AS headers
   FROM siding._visible_history h;


--
-- Name: VIEW history; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.history IS 'What happened to parked groups, and who did it. It cannot be edited.';


--
-- Name: COLUMN history.id; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.id IS 'Grows with time.';


--
-- Name: COLUMN history.occurred_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.occurred_at IS 'When it happened.';


--
-- Name: COLUMN history.actor; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.actor IS 'The database login that did it, or siding for the engine.';


--
-- Name: COLUMN history.action; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.action IS 'By the engine: park, block, resolve, expire, deliver, drop, pass_gap. By a person: release, hold, note, fix, skip, pass_gap, regroup, enqueue, import, erase, pause, resume, reset, drop_route, grant, revoke.';


--
-- Name: COLUMN history.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.route IS 'The route.';


--
-- Name: COLUMN history.group_key; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.group_key IS 'The group. Empty for an action on the whole route, and once the group is erased.';


--
-- Name: COLUMN history.message_id; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.message_id IS 'The message, if the action concerned one.';


--
-- Name: COLUMN history.note; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.note IS 'The person''s note; for park and block, the error.';


--
-- Name: COLUMN history.detail; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.detail IS 'What else there is to say, such as a skipped message''s error or what erase removed.';


--
-- Name: COLUMN history.payload_before; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.payload_before IS 'The body before a fix, or the body that was skipped, as text. Emptied after retention.payloads.';


--
-- Name: COLUMN history.payload_after; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.payload_after IS 'The body after a fix, as text.';


--
-- Name: COLUMN history.payload_before_bytes; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.payload_before_bytes IS 'The exact bytes of payload_before.';


--
-- Name: COLUMN history.payload_after_bytes; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.payload_after_bytes IS 'The exact bytes of payload_after.';


--
-- Name: COLUMN history.origin; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.origin IS 'Where the message came from.';


--
-- Name: COLUMN history.headers; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.history.headers IS 'The message''s headers.';


--
-- Name: hot_spots; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.hot_spots WITH (security_barrier='true') AS
 WITH rates AS (
         SELECT t.route_id,
            t.kind,
            t.name,
            t.partition,
            sum(t.per_second) AS per_second,
            max(t.seen_at) AS seen_at
           FROM (siding._traffic t
             JOIN siding._processes p USING (route_id, token))
          WHERE (p.expires_at > clock_timestamp())
          GROUP BY t.route_id, t.kind, t.name, t.partition
        ), groups AS (
         SELECT g.route_id,
            g.kind,
            g.name,
            g.partition,
            g.per_second,
            g.seen_at,
            total.per_second AS whole,
            row_number() OVER (PARTITION BY g.route_id ORDER BY g.per_second DESC, g.name) AS place
           FROM (rates g
             JOIN rates total ON (((total.route_id = g.route_id) AND (total.kind = 'total'::text))))
          WHERE (g.kind = 'group'::text)
        ), streams AS (
         SELECT s.route_id,
            s.kind,
            s.name,
            s.partition,
            s.per_second,
            s.seen_at,
            sum(s.per_second) OVER (PARTITION BY s.route_id,
                CASE
                    WHEN (s.partition >= 0) THEN s.name
                    ELSE NULL::bytea
                END) AS whole,
            ( SELECT (count(*) - 1)
                   FROM siding._streams o
                  WHERE ((o.route_id = s.route_id) AND (o.free_at > clock_timestamp()) AND ((s.partition < 0) OR starts_with(o.name, (siding._readable(s.name) || '/'::text))))) AS others
           FROM rates s
          WHERE (s.kind = 'stream'::text)
        )
 SELECT r.name AS route,
    spot.kind,
    spot.name,
    round((spot.per_second)::numeric, 1) AS per_second,
    round(((((100)::double precision * spot.per_second) / spot.whole))::numeric, 1) AS percent,
    spot.seen_at
   FROM (( SELECT groups.route_id,
            'group'::text AS kind,
            siding._spelling(groups.name) AS name,
            groups.per_second,
            groups.whole,
            groups.seen_at
           FROM groups
          WHERE (groups.place <= 5)
        UNION ALL
         SELECT streams.route_id,
                CASE
                    WHEN (streams.partition < 0) THEN 'queue'::text
                    ELSE 'partition'::text
                END AS "case",
            (siding._readable(streams.name) ||
                CASE
                    WHEN (streams.partition < 0) THEN ''::text
                    ELSE ('/'::text || streams.partition)
                END),
            streams.per_second,
            streams.whole,
            streams.seen_at
           FROM streams
          WHERE ((streams.others > 0) AND ((streams.per_second * (streams.others)::double precision) > ((2)::double precision * (streams.whole - streams.per_second))))) spot
     JOIN siding._routes r ON ((r.id = spot.route_id)))
  WHERE (r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[]));


--
-- Name: VIEW hot_spots; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.hot_spots IS 'Where a running route''s latest messages came from: its five hottest groups, of those with 2% or more, and each partition or queue that brought over twice the average of the others.';


--
-- Name: COLUMN hot_spots.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.route IS 'The route.';


--
-- Name: COLUMN hot_spots.kind; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.kind IS 'group, partition or queue.';


--
-- Name: COLUMN hot_spots.name; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.name IS 'The group''s key, topic/partition, or the queue.';


--
-- Name: COLUMN hot_spots.per_second; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.per_second IS 'Its messages a second.';


--
-- Name: COLUMN hot_spots.percent; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.percent IS 'Its share of the route''s messages; for a partition, of its topic''s. A group''s may be up to 1.5 too low.';


--
-- Name: COLUMN hot_spots.seen_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.hot_spots.seen_at IS 'When that was measured, over at least 5 seconds and 100 messages.';


--
-- Name: parked_messages; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.parked_messages AS
 SELECT m.id,
    m.route,
    m.group_key,
    m."position",
    m.received_at,
    siding._payload(m.body, m.headers) AS payload,
    m.body AS payload_bytes,
    siding._headers_json(m.headers, 'h'::text) AS headers,
    siding._headers_json(m.headers, 'p'::text) AS properties,
    siding._origin(m.topic, m.partition, m."offset") AS origin,
    m.tries AS attempts,
    m.last_error,
    m.edited,
    m.identity AS idempotency_key,
    siding._encoding(m.body, m.headers) AS encoding,
    m.order_value
   FROM ( SELECT _unlisted_messages.id,
            _unlisted_messages.route,
            _unlisted_messages.group_key,
            _unlisted_messages."position",
            _unlisted_messages.received_at,
            _unlisted_messages.body,
            _unlisted_messages.headers,
            _unlisted_messages.topic,
            _unlisted_messages.partition,
            _unlisted_messages."offset",
            _unlisted_messages.tries,
            _unlisted_messages.last_error,
            _unlisted_messages.edited,
            _unlisted_messages.identity,
            _unlisted_messages.order_value
           FROM siding._unlisted_messages
        UNION ALL
         SELECT _listed_messages.id,
            _listed_messages.route,
            _listed_messages.group_key,
            _listed_messages."position",
            _listed_messages.received_at,
            _listed_messages.body,
            _listed_messages.headers,
            _listed_messages.topic,
            _listed_messages.partition,
            _listed_messages."offset",
            _listed_messages.tries,
            _listed_messages.last_error,
            _listed_messages.edited,
            _listed_messages.identity,
            _listed_messages.order_value
           FROM siding._listed_messages
        UNION ALL
         SELECT _staged_messages.id,
            _staged_messages.route,
            _staged_messages.group_key,
            _staged_messages."position",
            _staged_messages.received_at,
            _staged_messages.body,
            _staged_messages.headers,
            _staged_messages.topic,
            _staged_messages.partition,
            _staged_messages."offset",
            _staged_messages.tries,
            _staged_messages.last_error,
            _staged_messages.edited,
            _staged_messages.identity,
            _staged_messages.order_value
           FROM siding._staged_messages
        UNION ALL
         SELECT _inbox_messages.id,
            _inbox_messages.route,
            _inbox_messages.group_key,
            _inbox_messages."position",
            _inbox_messages.received_at,
            _inbox_messages.body,
            _inbox_messages.headers,
            _inbox_messages.topic,
            _inbox_messages.partition,
            _inbox_messages."offset",
            _inbox_messages.tries,
            _inbox_messages.last_error,
            _inbox_messages.edited,
            _inbox_messages.identity,
            _inbox_messages.order_value
           FROM siding._inbox_messages) m;


--
-- Name: VIEW parked_messages; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.parked_messages IS 'Messages in the error table. Edit payload to correct one; it keeps its place.';


--
-- Name: COLUMN parked_messages.id; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.id IS 'Names the message in fix, fix_text, skip_message and regroup.';


--
-- Name: COLUMN parked_messages.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.route IS 'The route that the message came by.';


--
-- Name: COLUMN parked_messages.group_key; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.group_key IS 'Its group, as in parked_groups.';


--
-- Name: COLUMN parked_messages."position"; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages."position" IS 'Its place in the group: lower is sent first. Empty while the route''s order has yet to place it, and for the moment after regroup.';


--
-- Name: COLUMN parked_messages.received_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.received_at IS 'When it was parked. Within a group, this never goes back.';


--
-- Name: COLUMN parked_messages.payload; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.payload IS 'Its body as text. Empty for a tombstone; a binary body has octal escapes.';


--
-- Name: COLUMN parked_messages.payload_bytes; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.payload_bytes IS 'Its body, exactly as it will be sent.';


--
-- Name: COLUMN parked_messages.headers; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.headers IS 'Its headers. A name that is repeated has a list of values.';


--
-- Name: COLUMN parked_messages.properties; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.properties IS 'Its AMQP properties, such as message_id.';


--
-- Name: COLUMN parked_messages.origin; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.origin IS 'Where it came from: topic/partition@offset, the queue, or file#record.';


--
-- Name: COLUMN parked_messages.attempts; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.attempts IS 'How often it has been sent, over all releases.';


--
-- Name: COLUMN parked_messages.last_error; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.last_error IS 'Why it last failed. Empty if it only waits behind another.';


--
-- Name: COLUMN parked_messages.edited; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.edited IS 'Whether a person has changed its body.';


--
-- Name: COLUMN parked_messages.idempotency_key; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.idempotency_key IS 'The Idempotency-Key that the target gets. A fix changes it.';


--
-- Name: COLUMN parked_messages.encoding; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.encoding IS 'The encoding that payload was read in, and that a correction is written in.';


--
-- Name: COLUMN parked_messages.order_value; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.parked_messages.order_value IS 'What the route''s order has read in it: its number, its version, or its time in seconds since 1970; else 0.';


--
-- Name: routes; Type: VIEW; Schema: siding; Owner: -
--

CREATE VIEW siding.routes WITH (security_barrier='true') AS
 SELECT r.name AS route,
        CASE
            WHEN (r.paused_at IS NOT NULL) THEN 'paused'::text
            ELSE COALESCE(worst.state, 'stopped'::text)
        END AS state,
    COALESCE(r.paused_at, worst.state_since, a.last_seen_at) AS state_since,
    totals.group_count,
    (totals.message_count + ( SELECT count(*) AS count
           FROM siding._inbox i
          WHERE (i.route_id = r.id))) AS message_count,
    totals.oldest_at,
    ( SELECT (sum(p.lag))::bigint AS sum
           FROM siding._processes p
          WHERE ((p.route_id = r.id) AND (p.expires_at > clock_timestamp()))) AS lag,
    COALESCE(( SELECT min(s.halt_reason) AS min
           FROM siding._streams s
          WHERE ((s.route_id = r.id) AND (s.resets >= r.resets))), a.last_error) AS last_error,
    a.last_delivered_at,
    a.last_seen_at,
    (( SELECT (COALESCE(sum(s.dropped), (0)::numeric))::bigint AS "coalesce"
           FROM siding._streams s
          WHERE (s.route_id = r.id)) + ( SELECT (COALESCE(sum(d.count), (0)::numeric))::bigint AS "coalesce"
           FROM siding._drops d
          WHERE (d.route_id = r.id))) AS dropped_count,
    ( SELECT COALESCE(jsonb_object_agg(reasons.reason, reasons.count) FILTER (WHERE (reasons.count > (0)::numeric)), '{}'::jsonb) AS "coalesce"
           FROM ( SELECT both_kinds.reason,
                    sum(both_kinds.count) AS count
                   FROM ( SELECT 'filter'::text AS "?column?",
                            s.dropped
                           FROM siding._streams s
                          WHERE (s.route_id = r.id)
                        UNION ALL
                         SELECT d.reason,
                            d.count
                           FROM siding._drops d
                          WHERE (d.route_id = r.id)) both_kinds(reason, count)
                  GROUP BY both_kinds.reason) reasons) AS dropped_by_reason,
    totals.blocked_count
   FROM (((siding._routes r
     JOIN siding._route_activity a ON ((a.route_id = r.id)))
     LEFT JOIN LATERAL ( SELECT p.state,
            p.state_since
           FROM siding._processes p
          WHERE ((p.route_id = r.id) AND (p.expires_at > clock_timestamp()))
          ORDER BY (array_position(ARRAY['maintenance'::text, 'outage'::text, 'full'::text, 'running'::text], p.state)), p.state_since
         LIMIT 1) worst ON (true))
     CROSS JOIN LATERAL ( SELECT count(*) AS group_count,
            (COALESCE(sum(t.message_count), (0)::numeric))::bigint AS message_count,
            min(t.head_at) FILTER (WHERE (t.message_count > 0)) AS oldest_at,
            count(*) FILTER (WHERE (t.state = 'blocked'::text)) AS blocked_count
           FROM siding._group_totals t
          WHERE (t.route_id = r.id)) totals)
  WHERE ((r.id = ANY (( SELECT siding._routes_for('viewer'::text) AS _routes_for)::integer[])) AND ((NOT r.dropped) OR (totals.message_count > 0)));


--
-- Name: VIEW routes; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON VIEW siding.routes IS 'Each route''s state, and how much of it is parked.';


--
-- Name: COLUMN routes.route; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.route IS 'The route''s name, from the configuration.';


--
-- Name: COLUMN routes.state; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.state IS 'running, paused, maintenance, outage (the target is away), full (the error table is at its limit) or stopped (no siding run has reported for 10 seconds).';


--
-- Name: COLUMN routes.state_since; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.state_since IS 'Since when it has been in that state.';


--
-- Name: COLUMN routes.group_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.group_count IS 'How many of its groups are parked.';


--
-- Name: COLUMN routes.message_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.message_count IS 'How many of its messages are parked.';


--
-- Name: COLUMN routes.oldest_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.oldest_at IS 'When the oldest of them was parked.';


--
-- Name: COLUMN routes.lag; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.lag IS 'Messages at the broker that are neither delivered nor parked yet.';


--
-- Name: COLUMN routes.last_error; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.last_error IS 'Its last trouble with the target or the source, which may be over; or why a partition is halted.';


--
-- Name: COLUMN routes.last_delivered_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.last_delivered_at IS 'When the last request that the target accepted began.';


--
-- Name: COLUMN routes.last_seen_at; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.last_seen_at IS 'When a siding run last reported for it.';


--
-- Name: COLUMN routes.dropped_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.dropped_count IS 'How many messages its filter, its rule for tombstones, order and dedupe have dropped so far.';


--
-- Name: COLUMN routes.dropped_by_reason; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.dropped_by_reason IS 'The same by reason: filter, repeat, stale, superseded, late or duplicate.';


--
-- Name: COLUMN routes.blocked_count; Type: COMMENT; Schema: siding; Owner: -
--

COMMENT ON COLUMN siding.routes.blocked_count IS 'How many of its groups are blocked, and need a person.';


--
-- Data for Name: _drain_plans; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._drain_plans (token, head_at, group_id) FROM stdin;
\.


--
-- Data for Name: _drain_runs; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._drain_runs (id, route_id, one_group, started_at, seen_at, ended_at, delivered, failed, remaining, outcome) FROM stdin;
\.


--
-- Data for Name: _drains; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._drains (token, route_id, round, free_at, marked_ids) FROM stdin;
\.


--
-- Data for Name: _drops; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._drops (route_id, reason, shard, count) FROM stdin;
\.


--
-- Data for Name: _erasures; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._erasures (route_id, key_hash) FROM stdin;
\.


--
-- Data for Name: _feeds; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._feeds (route_id, resets, token, version, free_at, started_at, ended_count, run, page, cursor, retry_at, watermark) FROM stdin;
\.


--
-- Data for Name: _files; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._files (id, route_id, resets, name, digest, size, state, record_count, dropped_count, repeat_count, error, started_at, ended_at) FROM stdin;
\.


--
-- Data for Name: _former_holders; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._former_holders (stream_id, token, step, left_at) FROM stdin;
\.


--
-- Data for Name: _grants; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._grants (route_id, login, level) FROM stdin;
1	snapshot_clerk	operator
\.


--
-- Data for Name: _group_states; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._group_states (group_id, route_id, state, due_at, released_at, attempts, last_error, last_response, reason, alert, alert_at, stale_noticed, note, removed_count, removed_bytes, head_at, on_record, by_policy, waiting_for, gap_passed_to) FROM stdin;
3	1	blocked	\N	-infinity	1	HTTP 422	\N	HTTP 422	blocked	2026-12-25 17:38:42.748408+00	f	\N	0	0	\N	t	f	\N	\N
4	1	retrying	\N	-infinity	1	HTTP 500	\N	HTTP 500	\N	2026-12-25 17:38:42.748408+00	f	\N	0	0	\N	t	f	\N	\N
2	1	held	\N	-infinity	0	\N	\N	\N	\N	2026-12-25 17:38:42.729882+00	f	\N	0	0	\N	t	f	\N	\N
1	2	waiting	2027-12-25 17:38:42.744318+00	-infinity	0	\N	\N	\N	\N	2026-12-25 17:38:42.707727+00	f	\N	0	0	\N	f	t	number 1	\N
5	1	ready	\N	2026-12-25 17:38:42.879668+00	0	HTTP 422	\N	HTTP 422	\N	2026-12-25 17:38:42.748408+00	f	\N	1	186	2026-12-25 17:38:42.748408+00	t	f	\N	\N
\.


--
-- Data for Name: _groups; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._groups (id, route_id, key_hash, key, spelling, last_position, last_received_at, parked_count, parked_bytes, delivered_position, delivered_count, delivered_bytes, head_at, claim, marked_id) FROM stdin;
2	1	\\xc20dea4d876b5b8fb0a1814b43017030cea6d4ac30b2d9ae71b404d2faba49b5	\\x68656c64	held	2	2026-12-25 17:38:42.729882+00	2	398	0	0	0	2026-12-25 17:38:42.729882+00	\N	\N
4	1	\\x66e11022d98ccacefb7fd99f9eedc2e877da472ad46bad0f331ead6786f76a32	\\x7265747279696e67	retrying	2	2026-12-25 17:38:42.748408+00	2	414	0	0	0	2026-12-25 17:38:42.748408+00	\N	\N
3	1	\\x6973dddd3ef9cb6a2932702f31777faad9c9bf3124d147a84f31aadb6d139546	\\x626c6f636b6564	blocked	2	2026-12-25 17:38:42.748408+00	2	410	0	0	0	2026-12-25 17:38:42.748408+00	\N	\N
5	1	\\xb24d6d33736ecd5604a4b17bc9c6481039fac362bb7df044ef1c10a2bfd21db6	\\x7265616479	ready	3	2026-12-25 17:38:42.748408+00	3	603	0	0	0	2026-12-25 17:38:42.748408+00	\N	\N
1	2	\\x80cfa3e7f28dde4df64436b652230aff28d7779116d1369c21ef2bbf37261d71	\\x77616974696e67	waiting	0	2026-12-25 17:38:42.707727+00	1	38	0	0	0	2026-12-25 17:38:42.707727+00	\N	\N
\.


--
-- Data for Name: _history; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._history (id, occurred_at, actor, action, route, group_key, message_id, note, detail, payload_before, payload_after, origin, key, headers) FROM stdin;
1	2026-12-25 17:38:42.500437+00	siding	hold	orders	held	\N	\N	\N	\N	\N	\N	\N	\N
2	2026-12-25 17:38:42.742999+00	siding	park	orders	held	\N	\N	\N	\N	\N	\N	\N	\N
3	2026-12-25 17:38:42.754483+00	siding	park	orders	blocked	\N	HTTP 422	\N	\N	\N	\N	\N	\N
4	2026-12-25 17:38:42.754562+00	siding	park	orders	retrying	\N	HTTP 500	\N	\N	\N	\N	\N	\N
5	2026-12-25 17:38:42.754571+00	siding	park	orders	ready	\N	HTTP 422	\N	\N	\N	\N	\N	\N
6	2026-12-25 17:38:42.867549+00	siding	fix	orders	ready	8	a note	\N	\\x7b22637573746f6d6572223a20227265616479222c20226e223a20317d	\\x7b22637573746f6d6572223a20227265616479222c20226e223a20312c20226669786564223a2022c3bc227d	test-47c345c1c325-0	\N	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020623935323564343266353833346537346166393061393836643861346536326270000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131
7	2026-12-25 17:38:42.874042+00	siding	skip	orders	ready	10	\N	\N	\\x7b22637573746f6d6572223a20227265616479222c20226e223a20337d	\N	test-47c345c1c325-0	\\x7265616479	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020613935333966323234383334343462323833633437663930323536366538643170000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131
8	2026-12-25 17:38:42.879765+00	siding	release	orders	ready	\N	\N	\N	\N	\N	\N	\N	\N
9	2026-12-25 17:38:42.973307+00	siding	grant	orders	\N	\N	\N	snapshot_clerk as operator	\N	\N	\N	\N	\N
\.


--
-- Data for Name: _holds; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._holds (route_id, key_hash, spelling, held_at, note) FROM stdin;
1	\\xc20dea4d876b5b8fb0a1814b43017030cea6d4ac30b2d9ae71b404d2faba49b5	held	2026-12-25 17:38:42.49811+00	\N
\.


--
-- Data for Name: _imported; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._imported (route_id, digest) FROM stdin;
\.


--
-- Data for Name: _inbox; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._inbox (place, route_id, group_key, key_hash, received_at, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited, failure, reading) FROM stdin;
\.


--
-- Data for Name: _marks; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._marks (route_id, key_hash, kind, resets, mark, passed, expires_at) FROM stdin;
\.


--
-- Data for Name: _messages; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._messages (id, group_id, "position", received_at, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited, verdict, failed_at, retry_at, tries, attempts, last_error, last_response, lent_until, lent_token, lent_step, listed_route, listed_key, stage, rank, version, role, part, part_count) FROM stdin;
2	2	1	2026-12-25 17:38:42.729882+00	092cf4c4-9945-46bd-9bc3-216350f045c7	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x68656c64	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020663161613264306630386539346462303833373931633238363938626661373970000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a202268656c64222c20226e223a20317d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	2	2	2026-12-25 17:38:42.729882+00	3b58be8a-2df1-4ae2-9642-eefa48eeea0f	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x68656c64	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020333832303232613461633938343731316136626231306233363938613536343670000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a202268656c64222c20226e223a20327d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	3	1	2026-12-25 17:38:42.748408+00	faecf8cb-ad57-4d5f-8ca6-3ad70d78645c	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x626c6f636b6564	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020316264636130653439363638346434383964653863383162633130653763343070000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a2022626c6f636b6564222c20226e223a20317d	f	blocked	2026-12-25 17:38:42.748408+00	2026-12-25 17:38:42.748408+00	1	1	HTTP 422	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
5	3	2	2026-12-25 17:38:42.748408+00	50e52811-2b2d-4248-9d24-b5229b6ab519	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x626c6f636b6564	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020393832373938333538376438343862396130366433356365376639393635393870000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a2022626c6f636b6564222c20226e223a20327d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
6	4	1	2026-12-25 17:38:42.748408+00	2c186e92-86bd-4394-9e07-2eb6a967dead	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x7265747279696e67	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020333338356366343865613737343832353934363433643739343433333234626670000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a20227265747279696e67222c20226e223a20317d	f	transient	2026-12-25 17:38:42.748408+00	2027-01-18 17:38:42.748408+00	1	1	HTTP 500	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
7	4	2	2026-12-25 17:38:42.748408+00	0d7e0844-68c2-40f7-886a-8414b8e9f711	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x7265747279696e67	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020346366356238626230613331343733343931656139326434323736613062623770000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a20227265747279696e67222c20226e223a20327d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
9	5	2	2026-12-25 17:38:42.748408+00	1f73d2e8-60d9-41d2-b76c-a3ccddf80650	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x7265616479	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020616438623830313136326634343130366161633738333265313835366234353470000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a20227265616479222c20226e223a20327d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	1	\N	2026-12-25 17:38:42.707727+00	b7f7395f-6164-4177-9f0c-4607a98f64cc	-1	-1	1798220322524	\\x696e626f78	\\x77616974696e67	\\x	\\x7b22637573746f6d6572223a202277616974696e67222c20226e223a20327d	f	\N	\N	\N	0	0	\N	\N	\N	\N	\N	\N	\N	waiting	2	\N	\N	\N	\N
8	5	1	2026-12-25 17:38:42.748408+00	d62711c9-a143-483e-acd2-a6c91f9304b8	-1	-1	-1	\\x746573742d3437633334356331633332352d30	\\x7265616479	\\x70000000000865786368616e676500000013746573742d3437633334356331633332352d3070000000000c636f6e74656e745f74797065000000106170706c69636174696f6e2f6a736f6e70000000000a6d6573736167655f696400000020623935323564343266353833346537346166393061393836643861346536326270000000000d64656c69766572795f6d6f6465000000013268530000000574726163650000000131	\\x7b22637573746f6d6572223a20227265616479222c20226e223a20312c20226669786564223a2022c3bc227d	t	blocked	2026-12-25 17:38:42.748408+00	2026-12-25 17:38:42.748408+00	1	1	HTTP 422	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
\.


--
-- Data for Name: _minutes; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._minutes (route_id, minute, delivered, failed, lag, parked) FROM stdin;
2	2026-12-25 17:38:00+00	0	0	\N	1
1	2026-12-25 17:38:00+00	0	3	\N	0
\.


--
-- Data for Name: _noticed; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._noticed (route_id, outage_at, full_at, overdue_at, stale_at) FROM stdin;
\.


--
-- Data for Name: _notices; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._notices (id, identity, route_id, channel, kind, since, group_count, group_ids, tries, due_at) FROM stdin;
\.


--
-- Data for Name: _processes; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._processes (route_id, token, state, state_since, lag, expires_at) FROM stdin;
\.


--
-- Data for Name: _pushes; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._pushes (route_id, key, body, expires_at) FROM stdin;
\.


--
-- Data for Name: _receipts; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._receipts (stream_id, tenure, step, digests) FROM stdin;
1	1	3	\\x092cf4c4994546bd9bc3216350f045c73b58be8a2df14ae29642eefa48eeea0f
1	1	4	\\xfaecf8cbad574d5f8ca63ad70d78645c50e528112b2d42489d24b5229b6ab5192c186e9286bd43949e072eb6a967dead0d7e084468c240f7886a8414b8e9f71147c82c8122184e1fae68d52fde096cf61f73d2e860d941d2b76ca3ccddf80650b485ef985e4f4d19b160a6dc60b27280
\.


--
-- Data for Name: _route_activity; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._route_activity (route_id, last_delivered_at, last_seen_at, last_error) FROM stdin;
2	\N	2026-12-25 17:38:42.744318+00	\N
1	\N	2026-12-25 17:38:42.696167+00	HTTP 422
\.


--
-- Data for Name: _routes; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._routes (id, name, registered_at, dropped, paused_at, resets, group_by, scheduled_drain, maintenance, after_attempts, history_ms, payloads_ms, record_deliveries, consumer_group, dead_letter_id, ordering, table_only, resumed_at, source, splits, erased_at) FROM stdin;
1	orders	2026-12-25 17:38:42.390975+00	f	\N	0	key	t	\N	3	3153600000000	3153600000000	f	\N	\N	\N	f	\N	rabbitmq	f	\N
2	numbered	2026-12-25 17:38:42.39467+00	f	\N	0	key	f	\N	3	3153600000000	3153600000000	f	\N	\N	(sequence,31536000000,31536000000,,1,1,f,block,f,,,)	t	\N	inbox	f	\N
\.


--
-- Data for Name: _schema; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._schema (version, oldest_compatible, definitions_digest) FROM stdin;
6	1	000ca5b9289a0cfa20c6a7cbe1966c04542438893aaf0f41ebbf36ea6abb555d
\.


--
-- Data for Name: _sightings; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._sightings (route_id, digest, resets, key_hash, expires_at) FROM stdin;
\.


--
-- Data for Name: _streams; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._streams (id, route_id, name, token, tenure, step, free_at, checkpoint, resets, halt_reason, dropped) FROM stdin;
1	1	test-47c345c1c325-0	2443410639783061558	1	5	\N	\\x000003e8	0	\N	0
\.


--
-- Data for Name: _traffic; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._traffic (route_id, token, kind, name, partition, per_second, seen_at) FROM stdin;
\.


--
-- Data for Name: _unarranged; Type: TABLE DATA; Schema: siding; Owner: -
--

COPY siding._unarranged (route_id, place, group_id) FROM stdin;
\.


--
-- Name: _drain_runs_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._drain_runs_id_seq', 1, false);


--
-- Name: _files_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._files_id_seq', 1, false);


--
-- Name: _groups_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._groups_id_seq', 5, true);


--
-- Name: _history_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._history_id_seq', 9, true);


--
-- Name: _inbox_place_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._inbox_place_seq', 1, true);


--
-- Name: _messages_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._messages_id_seq', 10, true);


--
-- Name: _notices_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._notices_id_seq', 1, false);


--
-- Name: _routes_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._routes_id_seq', 2, true);


--
-- Name: _streams_id_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._streams_id_seq', 1, true);


--
-- Name: _unarranged_place_seq; Type: SEQUENCE SET; Schema: siding; Owner: -
--

SELECT pg_catalog.setval('siding._unarranged_place_seq', 1, false);


--
-- Name: _drain_plans _drain_plans_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drain_plans
    ADD CONSTRAINT _drain_plans_pkey PRIMARY KEY (group_id, token);


--
-- Name: _drain_runs _drain_runs_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drain_runs
    ADD CONSTRAINT _drain_runs_pkey PRIMARY KEY (id);


--
-- Name: _drains _drains_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drains
    ADD CONSTRAINT _drains_pkey PRIMARY KEY (token);


--
-- Name: _drops _drops_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drops
    ADD CONSTRAINT _drops_pkey PRIMARY KEY (route_id, reason, shard);


--
-- Name: _feeds _feeds_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._feeds
    ADD CONSTRAINT _feeds_pkey PRIMARY KEY (route_id);


--
-- Name: _files _files_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._files
    ADD CONSTRAINT _files_pkey PRIMARY KEY (id);


--
-- Name: _files _files_route_id_digest_resets_name_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._files
    ADD CONSTRAINT _files_route_id_digest_resets_name_key UNIQUE (route_id, digest, resets, name);


--
-- Name: _former_holders _former_holders_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._former_holders
    ADD CONSTRAINT _former_holders_pkey PRIMARY KEY (stream_id, token);


--
-- Name: _grants _grants_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._grants
    ADD CONSTRAINT _grants_pkey PRIMARY KEY (route_id, login);


--
-- Name: _group_states _group_states_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._group_states
    ADD CONSTRAINT _group_states_pkey PRIMARY KEY (group_id);


--
-- Name: _groups _groups_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._groups
    ADD CONSTRAINT _groups_pkey PRIMARY KEY (id);


--
-- Name: _groups _groups_route_id_key_hash_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._groups
    ADD CONSTRAINT _groups_route_id_key_hash_key UNIQUE (route_id, key_hash);


--
-- Name: _history _history_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._history
    ADD CONSTRAINT _history_pkey PRIMARY KEY (id);


--
-- Name: _holds _holds_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._holds
    ADD CONSTRAINT _holds_pkey PRIMARY KEY (route_id, key_hash);


--
-- Name: _imported _imported_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._imported
    ADD CONSTRAINT _imported_pkey PRIMARY KEY (route_id, digest);


--
-- Name: _inbox _inbox_id_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._inbox
    ADD CONSTRAINT _inbox_id_key UNIQUE (id);


--
-- Name: _inbox _inbox_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._inbox
    ADD CONSTRAINT _inbox_pkey PRIMARY KEY (place);


--
-- Name: _marks _marks_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._marks
    ADD CONSTRAINT _marks_pkey PRIMARY KEY (route_id, key_hash);


--
-- Name: _messages _messages_group_id_position_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._messages
    ADD CONSTRAINT _messages_group_id_position_key UNIQUE (group_id, "position");


--
-- Name: _messages _messages_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._messages
    ADD CONSTRAINT _messages_pkey PRIMARY KEY (id);


--
-- Name: _minutes _minutes_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._minutes
    ADD CONSTRAINT _minutes_pkey PRIMARY KEY (route_id, minute);


--
-- Name: _noticed _noticed_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._noticed
    ADD CONSTRAINT _noticed_pkey PRIMARY KEY (route_id);


--
-- Name: _notices _notices_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._notices
    ADD CONSTRAINT _notices_pkey PRIMARY KEY (id);


--
-- Name: _processes _processes_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._processes
    ADD CONSTRAINT _processes_pkey PRIMARY KEY (route_id, token);


--
-- Name: _pushes _pushes_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._pushes
    ADD CONSTRAINT _pushes_pkey PRIMARY KEY (route_id, key);


--
-- Name: _receipts _receipts_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._receipts
    ADD CONSTRAINT _receipts_pkey PRIMARY KEY (stream_id, tenure, step);


--
-- Name: _route_activity _route_activity_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._route_activity
    ADD CONSTRAINT _route_activity_pkey PRIMARY KEY (route_id);


--
-- Name: _routes _routes_name_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._routes
    ADD CONSTRAINT _routes_name_key UNIQUE (name);


--
-- Name: _routes _routes_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._routes
    ADD CONSTRAINT _routes_pkey PRIMARY KEY (id);


--
-- Name: _sightings _sightings_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._sightings
    ADD CONSTRAINT _sightings_pkey PRIMARY KEY (route_id, digest);


--
-- Name: _streams _streams_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._streams
    ADD CONSTRAINT _streams_pkey PRIMARY KEY (id);


--
-- Name: _streams _streams_route_id_name_key; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._streams
    ADD CONSTRAINT _streams_route_id_name_key UNIQUE (route_id, name);


--
-- Name: _unarranged _unarranged_pkey; Type: CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._unarranged
    ADD CONSTRAINT _unarranged_pkey PRIMARY KEY (route_id, place);


--
-- Name: _drain_plans_order; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _drain_plans_order ON siding._drain_plans USING btree (token, head_at, group_id) WHERE (group_id > 0);


--
-- Name: _drain_runs_route_id_started_at_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _drain_runs_route_id_started_at_idx ON siding._drain_runs USING btree (route_id, started_at);


--
-- Name: _files_route_id_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _files_route_id_idx ON siding._files USING btree (route_id) WHERE (state = 'reading'::text);


--
-- Name: _group_states_alerts; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _group_states_alerts ON siding._group_states USING btree (route_id, alert_at) WHERE (alert IS NOT NULL);


--
-- Name: _group_states_due; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _group_states_due ON siding._group_states USING btree (route_id, due_at, group_id) WHERE (due_at IS NOT NULL);


--
-- Name: _groups_spelling_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _groups_spelling_idx ON siding._groups USING hash (spelling);


--
-- Name: _history_by_group; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _history_by_group ON siding._history USING spgist (group_key);


--
-- Name: _history_by_time; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _history_by_time ON siding._history USING btree (route, occurred_at);


--
-- Name: _history_with_payloads; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _history_with_payloads ON siding._history USING btree (route, occurred_at) WHERE (headers IS NOT NULL);


--
-- Name: _inbox_route_id_key_hash_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _inbox_route_id_key_hash_idx ON siding._inbox USING btree (route_id, key_hash);


--
-- Name: _inbox_route_id_place_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _inbox_route_id_place_idx ON siding._inbox USING btree (route_id, place);


--
-- Name: _marks_route_id_expires_at_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _marks_route_id_expires_at_idx ON siding._marks USING btree (route_id, expires_at);


--
-- Name: _messages_lent; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _messages_lent ON siding._messages USING btree (identity) WHERE (lent_until IS NOT NULL);


--
-- Name: _messages_linked; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _messages_linked ON siding._messages USING btree (part, role, id) WHERE ((stage = 'waiting'::siding._stage) AND (role = ANY (ARRAY['child'::text, 'link'::text])));


--
-- Name: _messages_listed; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _messages_listed ON siding._messages USING btree (listed_key, listed_route, "position") WHERE siding._is_listed(listed_key);


--
-- Name: _messages_staged; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _messages_staged ON siding._messages USING btree (group_id, stage, rank, id) WHERE (stage IS NOT NULL);


--
-- Name: _pushes_route_id_expires_at_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _pushes_route_id_expires_at_idx ON siding._pushes USING btree (route_id, expires_at);


--
-- Name: _sightings_route_id_expires_at_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _sightings_route_id_expires_at_idx ON siding._sightings USING btree (route_id, expires_at);


--
-- Name: _traffic_route_id_token_idx; Type: INDEX; Schema: siding; Owner: -
--

CREATE INDEX _traffic_route_id_token_idx ON siding._traffic USING btree (route_id, token);


--
-- Name: parked_groups edit; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE TRIGGER edit INSTEAD OF UPDATE ON siding.parked_groups FOR EACH ROW EXECUTE FUNCTION siding._update_group();


--
-- Name: parked_messages edit; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE TRIGGER edit INSTEAD OF UPDATE ON siding.parked_messages FOR EACH ROW EXECUTE FUNCTION siding._update_message();


--
-- Name: _erasures finish; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE CONSTRAINT TRIGGER finish AFTER INSERT ON siding._erasures DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION siding._finish_erasure();


--
-- Name: history refuse; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE TRIGGER refuse INSTEAD OF INSERT OR DELETE OR UPDATE ON siding.history FOR EACH ROW EXECUTE FUNCTION siding._refuse_change('Only retention and siding.erase remove anything from the history.');


--
-- Name: parked_groups refuse; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE TRIGGER refuse INSTEAD OF INSERT OR DELETE ON siding.parked_groups FOR EACH ROW EXECUTE FUNCTION siding._refuse_change('To drop a group''s messages on record, use siding.skip_group. To end a hold, use siding.release.');


--
-- Name: parked_messages refuse; Type: TRIGGER; Schema: siding; Owner: -
--

CREATE TRIGGER refuse INSTEAD OF INSERT OR DELETE ON siding.parked_messages FOR EACH ROW EXECUTE FUNCTION siding._refuse_change('To drop a message on record, use siding.skip_message.');


--
-- Name: _drain_plans _drain_plans_token_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drain_plans
    ADD CONSTRAINT _drain_plans_token_fkey FOREIGN KEY (token) REFERENCES siding._drains(token) ON DELETE CASCADE;


--
-- Name: _drain_runs _drain_runs_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drain_runs
    ADD CONSTRAINT _drain_runs_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _drains _drains_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._drains
    ADD CONSTRAINT _drains_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _feeds _feeds_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._feeds
    ADD CONSTRAINT _feeds_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _files _files_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._files
    ADD CONSTRAINT _files_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _grants _grants_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._grants
    ADD CONSTRAINT _grants_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _group_states _group_states_group_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._group_states
    ADD CONSTRAINT _group_states_group_id_fkey FOREIGN KEY (group_id) REFERENCES siding._groups(id) ON DELETE CASCADE;


--
-- Name: _groups _groups_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._groups
    ADD CONSTRAINT _groups_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _holds _holds_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._holds
    ADD CONSTRAINT _holds_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _imported _imported_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._imported
    ADD CONSTRAINT _imported_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _inbox _inbox_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._inbox
    ADD CONSTRAINT _inbox_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _messages _messages_group_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._messages
    ADD CONSTRAINT _messages_group_id_fkey FOREIGN KEY (group_id) REFERENCES siding._groups(id) ON DELETE RESTRICT;


--
-- Name: _noticed _noticed_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._noticed
    ADD CONSTRAINT _noticed_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _notices _notices_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._notices
    ADD CONSTRAINT _notices_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _processes _processes_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._processes
    ADD CONSTRAINT _processes_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _route_activity _route_activity_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._route_activity
    ADD CONSTRAINT _route_activity_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _routes _routes_dead_letter_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._routes
    ADD CONSTRAINT _routes_dead_letter_id_fkey FOREIGN KEY (dead_letter_id) REFERENCES siding._routes(id);


--
-- Name: _streams _streams_route_id_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._streams
    ADD CONSTRAINT _streams_route_id_fkey FOREIGN KEY (route_id) REFERENCES siding._routes(id);


--
-- Name: _traffic _traffic_route_id_token_fkey; Type: FK CONSTRAINT; Schema: siding; Owner: -
--

ALTER TABLE ONLY siding._traffic
    ADD CONSTRAINT _traffic_route_id_token_fkey FOREIGN KEY (route_id, token) REFERENCES siding._processes(route_id, token) ON DELETE CASCADE;


--
-- Name: SCHEMA siding; Type: ACL; Schema: -; Owner: -
--

GRANT USAGE ON SCHEMA siding TO siding_viewer;
GRANT USAGE ON SCHEMA siding TO siding_operator;
GRANT USAGE ON SCHEMA siding TO siding_engine;
GRANT USAGE ON SCHEMA siding TO snapshot_clerk;


--
-- Name: FUNCTION _acquire_stream(p_route siding._routes, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._acquire_stream(p_route siding._routes, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea) FROM PUBLIC;


--
-- Name: FUNCTION _add_notice(p_route integer, p_channels text[], p_kind text, p_since timestamp with time zone, p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._add_notice(p_route integer, p_channels text[], p_kind text, p_since timestamp with time zone, p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _advance(p_route siding._routes, p_token bigint, p_groups bigint[], p_turn_over bigint[], p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._advance(p_route siding._routes, p_token bigint, p_groups bigint[], p_turn_over bigint[], p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean) FROM PUBLIC;


--
-- Name: FUNCTION _all_messages(p_group bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._all_messages(p_group bigint) FROM PUBLIC;


--
-- Name: FUNCTION _arrange(p_route siding._routes, p_groups bigint[], p_for_drain boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange(p_route siding._routes, p_groups bigint[], p_for_drain boolean) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_for_drain(p_route siding._routes, p_handed_in bigint[], p_taken bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_for_drain(p_route siding._routes, p_handed_in bigint[], p_taken bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_later(p_group bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_later(p_group bigint) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_left(p_route siding._routes); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_left(p_route siding._routes) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_ranks(p_route siding._routes, p_groups bigint[], p_reading_since timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_ranks(p_route siding._routes, p_groups bigint[], p_reading_since timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_sets(p_route siding._routes, p_group bigint, p_reading_since timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_sets(p_route siding._routes, p_group bigint, p_reading_since timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _arrange_staged(p_route siding._routes, p_groups bigint[], p_lowest numeric[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._arrange_staged(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) FROM PUBLIC;


--
-- Name: FUNCTION _as_json(p_message siding._messages); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._as_json(p_message siding._messages) FROM PUBLIC;


--
-- Name: FUNCTION _assemble(p_route siding._routes, p_group bigint, p_members bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._assemble(p_route siding._routes, p_group bigint, p_members bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _begin_run(p_route integer, p_one_group boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._begin_run(p_route integer, p_one_group boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._begin_run(p_route integer, p_one_group boolean) TO siding_engine;


--
-- Name: FUNCTION _being_sent(p_message bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._being_sent(p_message bigint) FROM PUBLIC;


--
-- Name: FUNCTION _bound_gaps(gaps nummultirange); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._bound_gaps(gaps nummultirange) FROM PUBLIC;


--
-- Name: FUNCTION _caller_has(p_role oid); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._caller_has(p_role oid) FROM PUBLIC;


--
-- Name: FUNCTION _census(p_route integer, OUT message_count bigint, OUT bytes bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._census(p_route integer, OUT message_count bigint, OUT bytes bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._census(p_route integer, OUT message_count bigint, OUT bytes bigint) TO siding_engine;


--
-- Name: FUNCTION _checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint) TO siding_engine;


--
-- Name: FUNCTION _children(p_route siding._routes, p_parts text[], OUT children bigint[], OUT groups bigint[], OUT lacking text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._children(p_route siding._routes, p_parts text[], OUT children bigint[], OUT groups bigint[], OUT lacking text) FROM PUBLIC;


--
-- Name: FUNCTION _claim_notice(p_route integer, p_channel text, p_claim_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._claim_notice(p_route integer, p_channel text, p_claim_ms bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._claim_notice(p_route integer, p_channel text, p_claim_ms bigint) TO siding_engine;


--
-- Name: FUNCTION _in_maintenance(windows jsonb, instant timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._in_maintenance(windows jsonb, instant timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _closure(route siding._routes); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._closure(route siding._routes) FROM PUBLIC;


--
-- Name: FUNCTION _collapse(p_route siding._routes, p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._collapse(p_route siding._routes, p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _commit_durably(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._commit_durably() FROM PUBLIC;


--
-- Name: FUNCTION _copy_dead_letters(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._copy_dead_letters(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text) FROM PUBLIC;


--
-- Name: FUNCTION _count_drops(p_route integer, p_reason text, p_count bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._count_drops(p_route integer, p_reason text, p_count bigint) FROM PUBLIC;


--
-- Name: FUNCTION _count_of(p_count bigint, p_noun text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._count_of(p_count bigint, p_noun text) FROM PUBLIC;


--
-- Name: FUNCTION _count_removed(p_group bigint, p_count bigint, p_bytes bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._count_removed(p_group bigint, p_count bigint, p_bytes bigint) FROM PUBLIC;


--
-- Name: FUNCTION _cron_has_passed(cron jsonb, since timestamp with time zone, until timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._cron_has_passed(cron jsonb, since timestamp with time zone, until timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _dead_letter_name(route text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._dead_letter_name(route text) FROM PUBLIC;


--
-- Name: FUNCTION _declared_encoding(body bytea, headers bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._declared_encoding(body bytea, headers bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._declared_encoding(body bytea, headers bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._declared_encoding(body bytea, headers bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._declared_encoding(body bytea, headers bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._declared_encoding(body bytea, headers bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _decode(body bytea, encoding text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._decode(body bytea, encoding text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._decode(body bytea, encoding text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._decode(body bytea, encoding text) TO siding_operator;
GRANT ALL ON FUNCTION siding._decode(body bytea, encoding text) TO siding_engine;
GRANT ALL ON FUNCTION siding._decode(body bytea, encoding text) TO snapshot_clerk;


--
-- Name: FUNCTION _describe(p_view text, p_comment text, VARIADIC p_columns text[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._describe(p_view text, p_comment text, VARIADIC p_columns text[]) FROM PUBLIC;


--
-- Name: FUNCTION _discard(p_route siding._routes, p_messages bigint[], p_reason text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._discard(p_route siding._routes, p_messages bigint[], p_reason text) FROM PUBLIC;


--
-- Name: FUNCTION _duplicates(p_route siding._routes, p_readings jsonb[], p_key_hashes bytea[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._duplicates(p_route siding._routes, p_readings jsonb[], p_key_hashes bytea[]) FROM PUBLIC;


--
-- Name: FUNCTION _empty_inbox(p_route siding._routes); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._empty_inbox(p_route siding._routes) FROM PUBLIC;


--
-- Name: FUNCTION _encode(content text, encoding text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._encode(content text, encoding text) FROM PUBLIC;


--
-- Name: FUNCTION _encode_like(p_message siding._messages, p_encoding text, p_text text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._encode_like(p_message siding._messages, p_encoding text, p_text text) FROM PUBLIC;


--
-- Name: FUNCTION _encoding(body bytea, headers bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._encoding(body bytea, headers bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._encoding(body bytea, headers bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._encoding(body bytea, headers bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._encoding(body bytea, headers bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._encoding(body bytea, headers bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _enqueue(p_route text, p_group_key text, p_body bytea, p_content_type text, p_note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._enqueue(p_route text, p_group_key text, p_body bytea, p_content_type text, p_note text) FROM PUBLIC;


--
-- Name: FUNCTION _erase(p_route siding._routes, p_group_key text, p_note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._erase(p_route siding._routes, p_group_key text, p_note text) FROM PUBLIC;


--
-- Name: FUNCTION _expire(p_route integer, p_age_ms bigint, p_limit integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._expire(p_route integer, p_age_ms bigint, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._expire(p_route integer, p_age_ms bigint, p_limit integer) TO siding_engine;


--
-- Name: FUNCTION _fate(policy siding._ordering, value numeric, mark numeric, passed nummultirange, is_overdue boolean, may_pass boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._fate(policy siding._ordering, value numeric, mark numeric, passed nummultirange, is_overdue boolean, may_pass boolean) FROM PUBLIC;


--
-- Name: FUNCTION _feed(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_progress jsonb, p_unwanted bigint, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_progress jsonb, p_unwanted bigint, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._feed(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_progress jsonb, p_unwanted bigint, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) TO siding_engine;


--
-- Name: FUNCTION _feed_acquire(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_schedule jsonb, OUT status text, OUT reset_count integer, OUT ended_count bigint, OUT run bigint, OUT page bigint, OUT cursor text, OUT watermark text, OUT open_file bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed_acquire(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_schedule jsonb, OUT status text, OUT reset_count integer, OUT ended_count bigint, OUT run bigint, OUT page bigint, OUT cursor text, OUT watermark text, OUT open_file bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._feed_acquire(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_schedule jsonb, OUT status text, OUT reset_count integer, OUT ended_count bigint, OUT run bigint, OUT page bigint, OUT cursor text, OUT watermark text, OUT open_file bytea) TO siding_engine;


--
-- Name: FUNCTION _feed_file(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_name bytea, p_digest bytea, p_size bigint, p_ignores_name boolean, OUT id bigint, OUT is_done boolean, OUT record_count bigint, OUT is_ours boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed_file(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_name bytea, p_digest bytea, p_size bigint, p_ignores_name boolean, OUT id bigint, OUT is_done boolean, OUT record_count bigint, OUT is_ours boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._feed_file(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint, p_name bytea, p_digest bytea, p_size bigint, p_ignores_name boolean, OUT id bigint, OUT is_done boolean, OUT record_count bigint, OUT is_ours boolean) TO siding_engine;


--
-- Name: FUNCTION _ms(milliseconds bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._ms(milliseconds bigint) FROM PUBLIC;


--
-- Name: FUNCTION _feed_is_due(feed siding._feeds, schedule jsonb, registered_at timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed_is_due(feed siding._feeds, schedule jsonb, registered_at timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _feed_keep(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed_keep(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._feed_keep(p_route integer, p_token bigint, p_version bigint, p_hold_ms bigint) TO siding_engine;


--
-- Name: FUNCTION _feed_release(p_route integer, p_token bigint, p_trouble text, p_retry_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._feed_release(p_route integer, p_token bigint, p_trouble text, p_retry_ms bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._feed_release(p_route integer, p_token bigint, p_trouble text, p_retry_ms bigint) TO siding_engine;


--
-- Name: FUNCTION _find_login(p_name text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._find_login(p_name text) FROM PUBLIC;


--
-- Name: FUNCTION _find_route(p_name text, p_rank integer, p_even_dropped boolean, p_any_isolation boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._find_route(p_name text, p_rank integer, p_even_dropped boolean, p_any_isolation boolean) FROM PUBLIC;


--
-- Name: FUNCTION _find_stale(p_route integer, p_stale_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._find_stale(p_route integer, p_stale_ms bigint) FROM PUBLIC;


--
-- Name: FUNCTION _finish_erasure(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._finish_erasure() FROM PUBLIC;


--
-- Name: FUNCTION _format(content text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._format(content text) FROM PUBLIC;


--
-- Name: FUNCTION _functions(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._functions() FROM PUBLIC;


--
-- Name: FUNCTION _give_rights(p_role regrole, p_level text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._give_rights(p_role regrole, p_level text) FROM PUBLIC;


--
-- Name: FUNCTION _hand_in(p_route siding._routes, p_token bigint, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], p_room_bytes bigint, p_message_bytes bigint, p_through_id bigint, OUT marked bigint[], OUT marked_bytes bigint, OUT groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._hand_in(p_route siding._routes, p_token bigint, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], p_room_bytes bigint, p_message_bytes bigint, p_through_id bigint, OUT marked bigint[], OUT marked_bytes bigint, OUT groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _has_messages(p_route integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._has_messages(p_route integer) FROM PUBLIC;


--
-- Name: FUNCTION _head(p_group bigint, p_delivered_position bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._head(p_group bigint, p_delivered_position bigint) FROM PUBLIC;


--
-- Name: FUNCTION _header(name text, value bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._header(name text, value bytea) FROM PUBLIC;


--
-- Name: FUNCTION _header(name text, value text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._header(name text, value text) FROM PUBLIC;


--
-- Name: FUNCTION _header_entries(headers bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._header_entries(headers bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._header_entries(headers bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._header_entries(headers bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._header_entries(headers bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._header_entries(headers bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _headers_json(headers bytea, wanted_kind text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._headers_json(headers bytea, wanted_kind text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._headers_json(headers bytea, wanted_kind text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._headers_json(headers bytea, wanted_kind text) TO siding_operator;
GRANT ALL ON FUNCTION siding._headers_json(headers bytea, wanted_kind text) TO siding_engine;
GRANT ALL ON FUNCTION siding._headers_json(headers bytea, wanted_kind text) TO snapshot_clerk;


--
-- Name: FUNCTION _headers_without(headers bytea, unwanted_kind text, names text[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._headers_without(headers bytea, unwanted_kind text, names text[]) FROM PUBLIC;


--
-- Name: FUNCTION _import(p_route integer, p_group_by text, p_from text, p_note text, p_is_parked boolean[], p_group_keys bytea[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_errors text[], p_responses text[], INOUT history_id bigint, INOUT parked bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._import(p_route integer, p_group_by text, p_from text, p_note text, p_is_parked boolean[], p_group_keys bytea[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_errors text[], p_responses text[], INOUT history_id bigint, INOUT parked bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._import(p_route integer, p_group_by text, p_from text, p_note text, p_is_parked boolean[], p_group_keys bytea[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_errors text[], p_responses text[], INOUT history_id bigint, INOUT parked bigint) TO siding_engine;


--
-- Name: FUNCTION _import_digest(p_identity uuid); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._import_digest(p_identity uuid) FROM PUBLIC;


--
-- Name: FUNCTION _import_parked(p_route text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._import_parked(p_route text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._import_parked(p_route text) TO siding_engine;


--
-- Name: FUNCTION _import_repeats(p_route text, p_identities uuid[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._import_repeats(p_route text, p_identities uuid[]) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._import_repeats(p_route text, p_identities uuid[]) TO siding_engine;


--
-- Name: FUNCTION _in_ms(span interval); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._in_ms(span interval) FROM PUBLIC;


--
-- Name: FUNCTION _key(spelling text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._key(spelling text) FROM PUBLIC;


--
-- Name: FUNCTION _in_scope(p_route integer, p_group_key text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._in_scope(p_route integer, p_group_key text) FROM PUBLIC;


--
-- Name: FUNCTION _int32_at(value bytea, place integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._int32_at(value bytea, place integer) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._int32_at(value bytea, place integer) TO siding_viewer;
GRANT ALL ON FUNCTION siding._int32_at(value bytea, place integer) TO siding_operator;
GRANT ALL ON FUNCTION siding._int32_at(value bytea, place integer) TO siding_engine;
GRANT ALL ON FUNCTION siding._int32_at(value bytea, place integer) TO snapshot_clerk;


--
-- Name: FUNCTION _is_listed(listed_key text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._is_listed(listed_key text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._is_listed(listed_key text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._is_listed(listed_key text) TO siding_operator;
GRANT ALL ON FUNCTION siding._is_listed(listed_key text) TO siding_engine;
GRANT ALL ON FUNCTION siding._is_listed(listed_key text) TO snapshot_clerk;


--
-- Name: FUNCTION _is_unsplit(route_splits boolean, group_key bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._is_unsplit(route_splits boolean, group_key bytea) FROM PUBLIC;


--
-- Name: FUNCTION _utf8(value bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._utf8(value bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._utf8(value bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._utf8(value bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._utf8(value bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._utf8(value bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _is_utf8_beyond_ascii(p_body bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._is_utf8_beyond_ascii(p_body bytea) FROM PUBLIC;


--
-- Name: FUNCTION _keep_stream(p_route integer, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea, p_halt_reason text, p_receipts bytea, p_forget_through bigint, p_forget_inherited boolean, p_dropped bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._keep_stream(p_route integer, p_name text, p_token bigint, p_step bigint, p_free_at timestamp with time zone, p_checkpoint bytea, p_halt_reason text, p_receipts bytea, p_forget_through bigint, p_forget_inherited boolean, p_dropped bigint) FROM PUBLIC;


--
-- Name: FUNCTION _key_hash(p_group_key text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._key_hash(p_group_key text) FROM PUBLIC;


--
-- Name: FUNCTION _known_route(p_name text, p_group_by text, p_scheduled boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._known_route(p_name text, p_group_by text, p_scheduled boolean) FROM PUBLIC;


--
-- Name: FUNCTION _lacking(p_policy siding._ordering, p_parts text[], p_count integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lacking(p_policy siding._ordering, p_parts text[], p_count integer) FROM PUBLIC;


--
-- Name: FUNCTION _last_unlisted(spelling text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._last_unlisted(spelling text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._last_unlisted(spelling text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._last_unlisted(spelling text) TO siding_operator;
GRANT ALL ON FUNCTION siding._last_unlisted(spelling text) TO siding_engine;
GRANT ALL ON FUNCTION siding._last_unlisted(spelling text) TO snapshot_clerk;


--
-- Name: FUNCTION _line_up(p_route siding._routes, p_messages bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._line_up(p_route siding._routes, p_messages bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _linked(p_route integer, p_role text, p_part text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._linked(p_route integer, p_role text, p_part text) FROM PUBLIC;


--
-- Name: FUNCTION _lock_failed(p_route integer, p_reason text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lock_failed(p_route integer, p_reason text) FROM PUBLIC;


--
-- Name: FUNCTION _lock_group(p_route integer, p_key_hash bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lock_group(p_route integer, p_key_hash bytea) FROM PUBLIC;


--
-- Name: FUNCTION _lock_message(p_message bigint, OUT group_id bigint, OUT group_key text, OUT route text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lock_message(p_message bigint, OUT group_id bigint, OUT group_key text, OUT route text) FROM PUBLIC;


--
-- Name: FUNCTION _lock_reason(p_route siding._routes, p_reason text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lock_reason(p_route siding._routes, p_reason text) FROM PUBLIC;


--
-- Name: FUNCTION _lock_to_arrange(p_route integer, p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._lock_to_arrange(p_route integer, p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _look_up(p_route integer, p_key_hashes bytea[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._look_up(p_route integer, p_key_hashes bytea[]) FROM PUBLIC;


--
-- Name: FUNCTION _make_notices(p_route integer, p_channels text[], p_stale_ms bigint, p_overdue_ms bigint, p_at_once boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._make_notices(p_route integer, p_channels text[], p_stale_ms bigint, p_overdue_ms bigint, p_at_once boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._make_notices(p_route integer, p_channels text[], p_stale_ms bigint, p_overdue_ms bigint, p_at_once boolean) TO siding_engine;


--
-- Name: FUNCTION _make_ready(p_route siding._routes, p_groups bigint[], p_note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._make_ready(p_route siding._routes, p_groups bigint[], p_note text) FROM PUBLIC;


--
-- Name: FUNCTION _mark_of(encoding text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._mark_of(encoding text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._mark_of(encoding text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._mark_of(encoding text) TO siding_operator;
GRANT ALL ON FUNCTION siding._mark_of(encoding text) TO siding_engine;
GRANT ALL ON FUNCTION siding._mark_of(encoding text) TO snapshot_clerk;


--
-- Name: FUNCTION _marked(p_token bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._marked(p_token bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._marked(p_token bigint) TO siding_engine;


--
-- Name: FUNCTION _note_minute(p_route integer, p_delivered bigint, p_failed bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._note_minute(p_route integer, p_delivered bigint, p_failed bigint) FROM PUBLIC;


--
-- Name: FUNCTION _note_traffic(p_route integer, p_token bigint, p_traffic jsonb); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._note_traffic(p_route integer, p_token bigint, p_traffic jsonb) FROM PUBLIC;


--
-- Name: FUNCTION _notice_groups(p_route integer, p_channels text[], p_at_once boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._notice_groups(p_route integer, p_channels text[], p_at_once boolean) FROM PUBLIC;


--
-- Name: FUNCTION _notice_route(p_noticed siding._noticed, p_channels text[], p_overdue_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._notice_route(p_noticed siding._noticed, p_channels text[], p_overdue_ms bigint) FROM PUBLIC;


--
-- Name: FUNCTION _numbers(first numeric, last numeric); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._numbers(first numeric, last numeric) FROM PUBLIC;


--
-- Name: FUNCTION _oldest_set(p_policy siding._ordering, p_group bigint, p_before bigint, OUT members bigint[], OUT parts text[], OUT lacking text, OUT has_count boolean, OUT since timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._oldest_set(p_policy siding._ordering, p_group bigint, p_before bigint, OUT members bigint[], OUT parts text[], OUT lacking text, OUT has_count boolean, OUT since timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _only_change(p_old jsonb, p_new jsonb, p_editable text[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._only_change(p_old jsonb, p_new jsonb, p_editable text[]) FROM PUBLIC;


--
-- Name: FUNCTION _readable(value bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._readable(value bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._readable(value bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._readable(value bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._readable(value bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._readable(value bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _origin(topic bytea, partition integer, "offset" bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) TO siding_viewer;
GRANT ALL ON FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) TO siding_operator;
GRANT ALL ON FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) TO siding_engine;
GRANT ALL ON FUNCTION siding._origin(topic bytea, partition integer, "offset" bigint) TO snapshot_clerk;


--
-- Name: FUNCTION _parents_of(p_route integer, p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._parents_of(p_route integer, p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _park(p_route siding._routes, p_token bigint, p_step bigint, p_applied integer[], p_lent_until timestamp with time zone, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_ids bigint[], p_edited boolean[], p_readings jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._park(p_route siding._routes, p_token bigint, p_step bigint, p_applied integer[], p_lent_until timestamp with time zone, p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_ids bigint[], p_edited boolean[], p_readings jsonb[]) FROM PUBLIC;


--
-- Name: FUNCTION _pass_on(p_route integer, p_messages bigint[], p_identities uuid[], p_bytes_max bigint, p_through_id bigint, OUT groups bigint[], OUT marked bigint[], OUT marked_bytes bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._pass_on(p_route integer, p_messages bigint[], p_identities uuid[], p_bytes_max bigint, p_through_id bigint, OUT groups bigint[], OUT marked bigint[], OUT marked_bytes bigint) FROM PUBLIC;


--
-- Name: FUNCTION _payload(body bytea, headers bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._payload(body bytea, headers bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._payload(body bytea, headers bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._payload(body bytea, headers bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._payload(body bytea, headers bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._payload(body bytea, headers bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _plan(p_route integer, p_token bigint, p_hold_ms bigint, p_group_key text, p_include_blocked boolean, INOUT started_at timestamp with time zone, INOUT through_id bigint, OUT group_count bigint, OUT message_count bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._plan(p_route integer, p_token bigint, p_hold_ms bigint, p_group_key text, p_include_blocked boolean, INOUT started_at timestamp with time zone, INOUT through_id bigint, OUT group_count bigint, OUT message_count bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._plan(p_route integer, p_token bigint, p_hold_ms bigint, p_group_key text, p_include_blocked boolean, INOUT started_at timestamp with time zone, INOUT through_id bigint, OUT group_count bigint, OUT message_count bigint) TO siding_engine;


--
-- Name: FUNCTION _plan_state(p_token bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._plan_state(p_token bigint) FROM PUBLIC;


--
-- Name: FUNCTION _prune(p_route integer, p_limit integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._prune(p_route integer, p_limit integer) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._prune(p_route integer, p_limit integer) TO siding_engine;


--
-- Name: FUNCTION _prune_policy(p_route integer, p_limit integer); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._prune_policy(p_route integer, p_limit integer) FROM PUBLIC;


--
-- Name: FUNCTION _push(p_route integer, p_remember_ms bigint, p_request_keys bytea[], p_request_bodies bytea[], p_unwanted bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._push(p_route integer, p_remember_ms bigint, p_request_keys bytea[], p_request_bodies bytea[], p_unwanted bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._push(p_route integer, p_remember_ms bigint, p_request_keys bytea[], p_request_bodies bytea[], p_unwanted bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_readings jsonb[]) TO siding_engine;


--
-- Name: FUNCTION _quote_lines(p_channel text, p_lines text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._quote_lines(p_channel text, p_lines text) FROM PUBLIC;


--
-- Name: FUNCTION _rank(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._rank() FROM PUBLIC;


--
-- Name: FUNCTION _reading_since(p_route siding._routes); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._reading_since(p_route siding._routes) FROM PUBLIC;


--
-- Name: FUNCTION _reason(error text, response text, group_key text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._reason(error text, response text, group_key text) FROM PUBLIC;


--
-- Name: FUNCTION _record_outcomes(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_failures jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._record_outcomes(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_failures jsonb[]) FROM PUBLIC;


--
-- Name: FUNCTION _record_parts(p_route siding._routes, p_whole siding._messages, p_reading jsonb); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._record_parts(p_route siding._routes, p_whole siding._messages, p_reading jsonb) FROM PUBLIC;


--
-- Name: FUNCTION _record_readings(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_readings jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._record_readings(p_route siding._routes, p_messages bigint[], p_identities uuid[], p_readings jsonb[]) FROM PUBLIC;


--
-- Name: FUNCTION _refuse_change(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._refuse_change() FROM PUBLIC;


--
-- Name: FUNCTION _refuse_if_being_sent(p_message bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._refuse_if_being_sent(p_message bigint) FROM PUBLIC;


--
-- Name: FUNCTION _refuse_other_encoding(p_message siding._messages, p_body bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._refuse_other_encoding(p_message siding._messages, p_body bytea) FROM PUBLIC;


--
-- Name: FUNCTION _register(p_name text, p_group_by text, p_scheduled boolean, p_maintenance jsonb, p_after_attempts integer, p_history_ms bigint, p_payloads_ms bigint, p_record_deliveries boolean, p_consumer_group text, p_has_dead_letter boolean, p_ordering jsonb, p_table_only boolean, p_source text, p_splits boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._register(p_name text, p_group_by text, p_scheduled boolean, p_maintenance jsonb, p_after_attempts integer, p_history_ms bigint, p_payloads_ms bigint, p_record_deliveries boolean, p_consumer_group text, p_has_dead_letter boolean, p_ordering jsonb, p_table_only boolean, p_source text, p_splits boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._register(p_name text, p_group_by text, p_scheduled boolean, p_maintenance jsonb, p_after_attempts integer, p_history_ms bigint, p_payloads_ms bigint, p_record_deliveries boolean, p_consumer_group text, p_has_dead_letter boolean, p_ordering jsonb, p_table_only boolean, p_source text, p_splits boolean) TO siding_engine;


--
-- Name: FUNCTION _remaining(p_route text, p_group_key text, p_through_id bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._remaining(p_route text, p_group_key text, p_through_id bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._remaining(p_route text, p_group_key text, p_through_id bigint) TO siding_engine;


--
-- Name: FUNCTION _remove(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._remove(p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text) FROM PUBLIC;


--
-- Name: FUNCTION _replace_body(p_message bigint, p_body bytea, p_note text, p_force boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._replace_body(p_message bigint, p_body bytea, p_note text, p_force boolean) FROM PUBLIC;


--
-- Name: FUNCTION _report(p_route integer, p_token bigint, p_state text, p_lag bigint, p_valid_ms bigint, p_delivered_ago_ms bigint, p_error text, p_delivered bigint, p_failed bigint, p_traffic jsonb); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._report(p_route integer, p_token bigint, p_state text, p_lag bigint, p_valid_ms bigint, p_delivered_ago_ms bigint, p_error text, p_delivered bigint, p_failed bigint, p_traffic jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._report(p_route integer, p_token bigint, p_state text, p_lag bigint, p_valid_ms bigint, p_delivered_ago_ms bigint, p_error text, p_delivered bigint, p_failed bigint, p_traffic jsonb) TO siding_engine;


--
-- Name: FUNCTION _return_loans(p_route siding._routes, p_token bigint, p_step bigint, p_identities uuid[], p_failures jsonb[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._return_loans(p_route siding._routes, p_token bigint, p_step bigint, p_identities uuid[], p_failures jsonb[]) FROM PUBLIC;


--
-- Name: FUNCTION _round(p_route integer, p_token bigint, p_round bigint, p_hold_ms bigint, p_last boolean, p_wanted integer, p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], OUT alive boolean, OUT closure text, OUT taken integer, OUT marked integer, OUT next_due_ms bigint, OUT plan text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._round(p_route integer, p_token bigint, p_round bigint, p_hold_ms bigint, p_last boolean, p_wanted integer, p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], OUT alive boolean, OUT closure text, OUT taken integer, OUT marked integer, OUT next_due_ms bigint, OUT plan text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._round(p_route integer, p_token bigint, p_round bigint, p_hold_ms bigint, p_last boolean, p_wanted integer, p_room_bytes bigint, p_message_bytes bigint, p_started_at timestamp with time zone, p_through_id bigint, p_include_blocked boolean, p_groups bigint[], p_sent boolean[], p_identities uuid[], p_failures jsonb[], p_turn_over boolean[], p_readings jsonb[], OUT alive boolean, OUT closure text, OUT taken integer, OUT marked integer, OUT next_due_ms bigint, OUT plan text) TO siding_engine;


--
-- Name: FUNCTION _routes_for(p_level text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._routes_for(p_level text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._routes_for(p_level text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._routes_for(p_level text) TO siding_operator;
GRANT ALL ON FUNCTION siding._routes_for(p_level text) TO siding_engine;
GRANT ALL ON FUNCTION siding._routes_for(p_level text) TO snapshot_clerk;


--
-- Name: FUNCTION _set_aside(p_route siding._routes, p_messages bigint[], p_errors text[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._set_aside(p_route siding._routes, p_messages bigint[], p_errors text[]) FROM PUBLIC;


--
-- Name: FUNCTION _set_note(p_route text, p_group_key text, p_note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._set_note(p_route text, p_group_key text, p_note text) FROM PUBLIC;


--
-- Name: FUNCTION _set_rights(p_login regrole); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._set_rights(p_login regrole) FROM PUBLIC;


--
-- Name: FUNCTION _set_up_roles(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._set_up_roles() FROM PUBLIC;


--
-- Name: FUNCTION _settle_notice(p_notice bigint, p_accepted boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._settle_notice(p_notice bigint, p_accepted boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._settle_notice(p_notice bigint, p_accepted boolean) TO siding_engine;


--
-- Name: FUNCTION _some_of(p_items text[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._some_of(p_items text[]) FROM PUBLIC;


--
-- Name: FUNCTION _spelling(key bytea); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._spelling(key bytea) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._spelling(key bytea) TO siding_viewer;
GRANT ALL ON FUNCTION siding._spelling(key bytea) TO siding_operator;
GRANT ALL ON FUNCTION siding._spelling(key bytea) TO siding_engine;
GRANT ALL ON FUNCTION siding._spelling(key bytea) TO snapshot_clerk;


--
-- Name: FUNCTION _stand(p_route siding._routes, p_groups bigint[], p_waits siding._wait[], p_reading_since timestamp with time zone, p_for_drain boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._stand(p_route siding._routes, p_groups bigint[], p_waits siding._wait[], p_reading_since timestamp with time zone, p_for_drain boolean) FROM PUBLIC;


--
-- Name: FUNCTION _step(p_route integer, p_token bigint, p_step bigint, p_hold_ms bigint, p_stream_names text[], p_intents text[], p_checkpoints bytea[], p_halt_reasons text[], p_receipts bytea[], p_forget_through bigint[], p_forget_inherited boolean[], p_dropped bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_loan_identities uuid[], p_loan_failures jsonb[], p_look_ups bytea[], p_readings jsonb[], OUT statuses text, OUT parked bytea, OUT closure text, OUT next_due_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._step(p_route integer, p_token bigint, p_step bigint, p_hold_ms bigint, p_stream_names text[], p_intents text[], p_checkpoints bytea[], p_halt_reasons text[], p_receipts bytea[], p_forget_through bigint[], p_forget_inherited boolean[], p_dropped bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_loan_identities uuid[], p_loan_failures jsonb[], p_look_ups bytea[], p_readings jsonb[], OUT statuses text, OUT parked bytea, OUT closure text, OUT next_due_ms bigint) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._step(p_route integer, p_token bigint, p_step bigint, p_hold_ms bigint, p_stream_names text[], p_intents text[], p_checkpoints bytea[], p_halt_reasons text[], p_receipts bytea[], p_forget_through bigint[], p_forget_inherited boolean[], p_dropped bigint[], p_group_keys bytea[], p_groups integer[], p_streams integer[], p_identities uuid[], p_topics bytea[], p_partitions integer[], p_offsets bigint[], p_timestamps bigint[], p_keys bytea[], p_headers bytea[], p_bodies bytea[], p_failures jsonb[], p_lent boolean[], p_loan_identities uuid[], p_loan_failures jsonb[], p_look_ups bytea[], p_readings jsonb[], OUT statuses text, OUT parked bytea, OUT closure text, OUT next_due_ms bigint) TO siding_engine;


--
-- Name: FUNCTION _stirred(p_route siding._routes, p_groups bigint[], p_lowest numeric[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._stirred(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) FROM PUBLIC;


--
-- Name: FUNCTION _take_due(p_route integer, p_wanted integer, p_passed bigint[], OUT taken bigint[], OUT next_due_ms bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._take_due(p_route integer, p_wanted integer, p_passed bigint[], OUT taken bigint[], OUT next_due_ms bigint) FROM PUBLIC;


--
-- Name: FUNCTION _take_inbox(p_route siding._routes); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._take_inbox(p_route siding._routes) FROM PUBLIC;


--
-- Name: FUNCTION _take_planned(p_token bigint, p_wanted integer, p_passed bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._take_planned(p_token bigint, p_wanted integer, p_passed bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _tend_orphans(p_route siding._routes, p_group siding._staging, p_reading_since timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._tend_orphans(p_route siding._routes, p_group siding._staging, p_reading_since timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION _try_group(p_group bigint); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._try_group(p_group bigint) FROM PUBLIC;


--
-- Name: FUNCTION _update_group(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._update_group() FROM PUBLIC;


--
-- Name: FUNCTION _update_message(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._update_message() FROM PUBLIC;


--
-- Name: FUNCTION _update_run(p_route integer, p_run bigint, p_delivered bigint, p_failed bigint, p_remaining bigint, p_outcome text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._update_run(p_route integer, p_run bigint, p_delivered bigint, p_failed bigint, p_remaining bigint, p_outcome text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._update_run(p_route integer, p_run bigint, p_delivered bigint, p_failed bigint, p_remaining bigint, p_outcome text) TO siding_engine;


--
-- Name: FUNCTION _views(); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._views() FROM PUBLIC;


--
-- Name: FUNCTION _visible_routes(p_level text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._visible_routes(p_level text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding._visible_routes(p_level text) TO siding_viewer;
GRANT ALL ON FUNCTION siding._visible_routes(p_level text) TO siding_operator;
GRANT ALL ON FUNCTION siding._visible_routes(p_level text) TO siding_engine;
GRANT ALL ON FUNCTION siding._visible_routes(p_level text) TO snapshot_clerk;


--
-- Name: FUNCTION _word_groups(p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._word_groups(p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _word_notice(p_notice siding._notices, OUT subject text, OUT body text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._word_notice(p_notice siding._notices, OUT subject text, OUT body text) FROM PUBLIC;


--
-- Name: FUNCTION _word_repair(p_route text, p_groups bigint[]); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._word_repair(p_route text, p_groups bigint[]) FROM PUBLIC;


--
-- Name: FUNCTION _word_time(p_time timestamp with time zone); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding._word_time(p_time timestamp with time zone) FROM PUBLIC;


--
-- Name: FUNCTION drop_route(route text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.drop_route(route text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.drop_route(route text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.drop_route(route text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION enqueue(route text, group_key text, payload bytea, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.enqueue(route text, group_key text, payload bytea, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload bytea, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload bytea, note text) TO snapshot_clerk;


--
-- Name: FUNCTION enqueue(route text, group_key text, payload json, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.enqueue(route text, group_key text, payload json, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload json, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload json, note text) TO snapshot_clerk;


--
-- Name: FUNCTION enqueue(route text, group_key text, payload jsonb, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.enqueue(route text, group_key text, payload jsonb, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload jsonb, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload jsonb, note text) TO snapshot_clerk;


--
-- Name: FUNCTION enqueue(route text, group_key text, payload text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.enqueue(route text, group_key text, payload text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.enqueue(route text, group_key text, payload text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION erase(route text, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.erase(route text, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.erase(route text, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.erase(route text, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION fix(message_id bigint, payload bytea, note text, force boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.fix(message_id bigint, payload bytea, note text, force boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.fix(message_id bigint, payload bytea, note text, force boolean) TO siding_operator;
GRANT ALL ON FUNCTION siding.fix(message_id bigint, payload bytea, note text, force boolean) TO snapshot_clerk;


--
-- Name: FUNCTION fix(message_id bigint, payload text, note text, force boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.fix(message_id bigint, payload text, note text, force boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.fix(message_id bigint, payload text, note text, force boolean) TO siding_operator;
GRANT ALL ON FUNCTION siding.fix(message_id bigint, payload text, note text, force boolean) TO snapshot_clerk;


--
-- Name: FUNCTION fix_text(message_id bigint, old text, new text, note text, force boolean); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.fix_text(message_id bigint, old text, new text, note text, force boolean) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.fix_text(message_id bigint, old text, new text, note text, force boolean) TO siding_operator;
GRANT ALL ON FUNCTION siding.fix_text(message_id bigint, old text, new text, note text, force boolean) TO snapshot_clerk;


--
-- Name: FUNCTION grant_route(route text, login text, level text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.grant_route(route text, login text, level text, note text) FROM PUBLIC;


--
-- Name: FUNCTION hold(route text, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.hold(route text, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.hold(route text, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.hold(route text, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION pass_gap(route text, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.pass_gap(route text, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.pass_gap(route text, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.pass_gap(route text, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION pause(route text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.pause(route text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.pause(route text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.pause(route text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION regroup(message_id bigint, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.regroup(message_id bigint, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.regroup(message_id bigint, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.regroup(message_id bigint, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION release(route text, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.release(route text, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.release(route text, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.release(route text, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION release_all(route text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.release_all(route text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.release_all(route text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.release_all(route text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION release_by_reason(route text, reason text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.release_by_reason(route text, reason text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.release_by_reason(route text, reason text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.release_by_reason(route text, reason text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION reset(route text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.reset(route text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.reset(route text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.reset(route text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION resume(route text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.resume(route text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.resume(route text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.resume(route text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION revoke_route(route text, login text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.revoke_route(route text, login text, note text) FROM PUBLIC;


--
-- Name: FUNCTION skip_by_reason(route text, reason text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.skip_by_reason(route text, reason text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.skip_by_reason(route text, reason text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.skip_by_reason(route text, reason text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION skip_group(route text, group_key text, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.skip_group(route text, group_key text, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.skip_group(route text, group_key text, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.skip_group(route text, group_key text, note text) TO snapshot_clerk;


--
-- Name: FUNCTION skip_message(message_id bigint, note text); Type: ACL; Schema: siding; Owner: -
--

REVOKE ALL ON FUNCTION siding.skip_message(message_id bigint, note text) FROM PUBLIC;
GRANT ALL ON FUNCTION siding.skip_message(message_id bigint, note text) TO siding_operator;
GRANT ALL ON FUNCTION siding.skip_message(message_id bigint, note text) TO snapshot_clerk;


--
-- Name: TABLE parked_groups; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.parked_groups TO siding_viewer;
GRANT SELECT,DELETE,UPDATE ON TABLE siding.parked_groups TO siding_operator;
GRANT SELECT ON TABLE siding.parked_groups TO siding_engine;
GRANT SELECT,DELETE,UPDATE ON TABLE siding.parked_groups TO snapshot_clerk;


--
-- Name: TABLE _schema; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding._schema TO siding_viewer;
GRANT SELECT ON TABLE siding._schema TO siding_operator;
GRANT SELECT ON TABLE siding._schema TO siding_engine;
GRANT SELECT ON TABLE siding._schema TO snapshot_clerk;


--
-- Name: TABLE activity; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.activity TO siding_viewer;
GRANT SELECT ON TABLE siding.activity TO siding_operator;
GRANT SELECT ON TABLE siding.activity TO siding_engine;
GRANT SELECT ON TABLE siding.activity TO snapshot_clerk;


--
-- Name: TABLE drain_runs; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.drain_runs TO siding_viewer;
GRANT SELECT ON TABLE siding.drain_runs TO siding_operator;
GRANT SELECT ON TABLE siding.drain_runs TO siding_engine;
GRANT SELECT ON TABLE siding.drain_runs TO snapshot_clerk;


--
-- Name: TABLE failure_reasons; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.failure_reasons TO siding_viewer;
GRANT SELECT ON TABLE siding.failure_reasons TO siding_operator;
GRANT SELECT ON TABLE siding.failure_reasons TO siding_engine;
GRANT SELECT ON TABLE siding.failure_reasons TO snapshot_clerk;


--
-- Name: TABLE files; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.files TO siding_viewer;
GRANT SELECT ON TABLE siding.files TO siding_operator;
GRANT SELECT ON TABLE siding.files TO siding_engine;
GRANT SELECT ON TABLE siding.files TO snapshot_clerk;


--
-- Name: TABLE history; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.history TO siding_viewer;
GRANT SELECT ON TABLE siding.history TO siding_operator;
GRANT SELECT ON TABLE siding.history TO siding_engine;
GRANT SELECT ON TABLE siding.history TO snapshot_clerk;


--
-- Name: TABLE hot_spots; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.hot_spots TO siding_viewer;
GRANT SELECT ON TABLE siding.hot_spots TO siding_operator;
GRANT SELECT ON TABLE siding.hot_spots TO siding_engine;
GRANT SELECT ON TABLE siding.hot_spots TO snapshot_clerk;


--
-- Name: TABLE parked_messages; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.parked_messages TO siding_viewer;
GRANT SELECT,DELETE,UPDATE ON TABLE siding.parked_messages TO siding_operator;
GRANT SELECT ON TABLE siding.parked_messages TO siding_engine;
GRANT SELECT,DELETE,UPDATE ON TABLE siding.parked_messages TO snapshot_clerk;


--
-- Name: TABLE routes; Type: ACL; Schema: siding; Owner: -
--

GRANT SELECT ON TABLE siding.routes TO siding_viewer;
GRANT SELECT ON TABLE siding.routes TO siding_operator;
GRANT SELECT ON TABLE siding.routes TO siding_engine;
GRANT SELECT ON TABLE siding.routes TO snapshot_clerk;


--
-- PostgreSQL database dump complete
--


