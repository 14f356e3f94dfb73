-- The policies that take a group's staged messages one by one: sequence, event_time, latest, and arrival.

-- Whether it could be a recent time, as seconds, milliseconds, microseconds or nanoseconds since 1970, as .NET's or
-- Windows' ticks, or as digits like 20260304100000.
create or replace function siding._looks_like_a_time(value numeric) returns boolean
language sql immutable
return trunc(value)::text ~ ('^([1-3][0-9]{9}([0-9]{3}){0,3}|(13|63|64)[0-9]{16}'
                             '|(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([0-9]{2}){0,3}([0-9]{3}){0,3})$');

-- Two recent times in the same unit never differ fivefold. If these do, their units decide which is higher, and not which is later.
create or replace function siding._differ_in_form(value numeric, mark numeric) returns boolean
language sql immutable
return (value > mark * 5 or mark > value * 5) and siding._looks_like_a_time(value) and siding._looks_like_a_time(mark);

-- Decides what becomes of the next staged message. `mark` is the highest value lined up before it. Whether a number that is 'used', or
-- a version that is 'stale', is a copy depends on its content.
create or replace function siding._fate(
    policy siding._ordering, value numeric, mark numeric, passed nummultirange, is_overdue boolean, may_pass boolean)
returns text
language sql immutable
return case (policy).kind
    when 'sequence' then case
        when mark is null and (policy).start is null then 'line first'
        when value < (policy).start or (value - coalesce((policy).start, mark)) % (policy).step <> 0 then 'foreign'
        when value <= mark then case when passed @> value then 'late' else 'used' end
        when value = coalesce(mark + (policy).step, (policy).start) then 'line'
        when may_pass then 'line past a gap'
        when is_overdue and (policy).skips_gaps then 'line past an overdue gap'
        else 'wait' end
    when 'event_time' then case
        when value < mark then case (policy).on_late when 'block' then 'late' when 'drop' then 'drop late' else 'line' end
        when is_overdue then 'line'
        else 'wait' end
    when 'latest' then case
        when (policy).has_plain_versions is not true and siding._differ_in_form(value, mark) then 'other form'
        when value <= mark then 'stale'
        else 'line' end
    else 'line'
end;

create or replace function siding._numbers(first numeric, last numeric) returns text
language sql immutable
return case when first >= last then 'number ' || trim_scale(first)::text
            else 'numbers ' || trim_scale(first)::text || ' to ' || trim_scale(last)::text end;

-- Keeps the newest 1,000 gaps apart. Older ones merge, so a repeat among them is kept for a person too.
create or replace function siding._bound_gaps(gaps nummultirange) returns nummultirange
language sql immutable strict
return gaps + coalesce(
    (select nummultirange(numrange(lower(gaps), upper(gap), '()')) from unnest(gaps) gap order by gap desc offset 1000 limit 1), '{}');

-- Why a message is kept for a person.
create or replace function siding._why_kept(kind text, fate text, value numeric, passed nummultirange) returns text
language sql immutable
return case
    when fate = 'other form' then 'version ' || trim_scale(value)::text || ' and its group''s newest look like times in different '
                                  'forms; set order.latest.format, and call restart_order'
    when kind <> 'sequence' then 'it came after a message with a later time had gone'
    else siding._numbers(value, value) || case
        when fate = 'foreign' then ' does not fit the sequence''s start and step'
        when fate = 'conflict' then ' has come before, and this is not known to be the same message; skip it, call restart_order, '
                                    'or set order.sequence.same_by'
        when passed is null or passed @> numrange(null, value) then ' came after its group had started with a higher one'
        else ' came after its gap was passed' end
end;

-- Returns what each group is left waiting for. One call takes about 8,000 messages, and the drain comes back for more.
-- Sorting is off so that each stride of the walk is one probe, whatever the statistics said when it was planned.
create or replace function siding._arrange_ranks(p_route siding._routes, p_groups bigint[], p_read siding._read_span)
returns siding._wait[]
language plpgsql set enable_sort = off as $$
declare
    v_policy    siding._ordering := p_route.ordering;
    v_now       timestamptz := clock_timestamp();
    v_overdue   timestamptz := siding._overdue_from(p_route.id, p_read, v_policy.wait_ms);
    v_each      integer := greatest(8000 / cardinality(p_groups), 4);
    v_waits     siding._wait[];
    v_line      bigint[];
    v_line_of   bigint[];
    v_copies    bigint[];
    v_recorded  bigint[];
    v_stale     bigint[];
    v_aside     bigint[];
    v_errors    text[];
    v_conflicts boolean[];
begin
    with recursive walk as (
        select g.id as group_id, g.key_hash, g.spelling, g.first_unread, g.gap_passed_to, k.passed,
               cardinality(k.fingerprints) >= 32 as is_full,
               case
                   -- While something is in line or held, waiting longer costs nothing.
                   when g.has_line or g.is_held then null
                   when g.first_unread is null then v_overdue
                   -- What came in time and has yet to be read may be the very message that is missing.
                   else (select siding._overdue_from(p_route.id, (p_read.since, least(p_read.through, received_at)), v_policy.wait_ms)
                         from siding._messages where id = g.first_unread)
               end as overdue_from,
               0 as place, 0::bigint as id, '-Infinity'::numeric as rank, null::numeric as value, null::bigint as fingerprint,
               null::timestamptz as received_at, '' as fate, null::numeric as mark_before, k.mark, null::bigint as mark_fingerprint,
               case when v_policy.kind <> 'latest' then g.first_conflict end as first_conflict
        from unnest(p_groups) l (id)
        cross join lateral (select * from siding._staging where id = l.id limit 1) g
        left join lateral (select mark, passed, fingerprints from siding._marks
                           where route_id = p_route.id and key_hash = g.key_hash and kind = v_policy.kind
                             and resets = p_route.resets limit 1) k on true
        union all
        select w.group_id, w.key_hash, w.spelling, w.first_unread, w.gap_passed_to, w.passed, w.is_full, w.overdue_from,
               w.place + 1, m.id, m.rank, m.value, m.fingerprint, m.received_at, f.fate,
               w.mark, case when starts_with(f.fate, 'line') then greatest(w.mark, m.value) else w.mark end,
               case when starts_with(f.fate, 'line') then m.fingerprint else w.mark_fingerprint end,
               least(w.first_conflict, case when f.fate = 'conflict' then m.id end)
        from walk w,
             lateral (select id, rank, coalesce(version, rank) as value, fingerprint, received_at from siding._staged
                      where of_group = w.group_id and stage = 'waiting' and (rank, id) > (w.rank, w.id)
                      order by rank, id limit 1) m,
             lateral (select case
                 when m.id > w.first_unread then 'wait'
                 when w.place = v_each then 'pause'
                 else siding._fate(v_policy, m.value, w.mark, w.passed, m.received_at <= w.overdue_from, m.rank <= w.gap_passed_to)
             end offset 0) by_value (fate),
             lateral (select case
                 when by_value.fate = 'used' then case
                     when v_policy.ignores_content or m.value = w.mark and m.fingerprint = w.mark_fingerprint then 'repeat'
                     when siding._remembers(p_route, w.key_hash, m.value, m.fingerprint) then 'repeat'
                     else 'conflict' end
                 -- A group with a conflict waits for a person, and not for a number or a time.
                 when by_value.fate = 'wait' and w.first_conflict is not null
                      or starts_with(by_value.fate, 'line') and m.id > w.first_conflict then 'stop'
                 else by_value.fate
             end offset 0) f (fate)
        where w.fate not in ('wait', 'pause', 'stop')
    ), steps as materialized (
        select *, coalesce(mark_before + v_policy.step, v_policy.start) as expected,
               fate in ('late', 'foreign', 'conflict', 'other form') as is_kept,
               -- Behind a conflict, even an exact copy may be part of a new count.
               fate = 'drop late' or fate = 'repeat' and (id > first_conflict) is true as is_recorded
        from walk where place > 0
    ), lined as materialized (
        select key_hash, max(mark) as mark, min(id) as first_id, bool_or(is_full) as is_full,
               siding._bound_gaps(nullif(coalesce((array_agg(passed))[1], '{}') + coalesce(range_agg(
                   numrange(case when fate <> 'line first' then least(expected, rank) end, rank)) filter (where fate <> 'line'),
                   '{}'), '{}')) as passed,
               array_agg(siding._value_fingerprint(value, fingerprint)) filter (where v_policy.kind <> 'event_time')
                   || array_agg(siding._value_fingerprint(value, 0)) filter (where v_policy.kind = 'latest') as fingerprints
        from steps where starts_with(fate, 'line') and v_policy.kind <> 'arrival' group by key_hash
    ), paged as (
        insert into siding._older_fingerprints (route_id, key_hash, run, through, fingerprints, expires_at)
        select p_route.id, l.key_hash, k.run, k.mark, k.fingerprints, v_now + siding._ms(v_policy.remember_ms)
        from lined l, lateral (select * from siding._marks where route_id = p_route.id and key_hash = l.key_hash limit 1) k
        where l.is_full and k.run is not null
        on conflict do nothing
    ), marked as (
        insert into siding._marks as k (route_id, key_hash, kind, resets, mark, passed, run, fingerprints, expires_at)
        select p_route.id, key_hash, v_policy.kind, p_route.resets, mark, passed, first_id, fingerprints,
               v_now + siding._ms(v_policy.remember_ms + v_policy.remember_ms / 8)
        from lined
        on conflict (route_id, key_hash) do update
        set kind = excluded.kind, resets = excluded.resets, mark = excluded.mark, passed = excluded.passed,
            run = coalesce(case when (k.kind, k.resets) = (excluded.kind, excluded.resets) then k.run end, excluded.run),
            fingerprints = case when (k.kind, k.resets) = (excluded.kind, excluded.resets) and cardinality(k.fingerprints) < 32
                                then k.fingerprints end || excluded.fingerprints,
            -- The column is indexed, so it is seldom changed.
            expires_at = case when k.expires_at between v_now + siding._ms(v_policy.remember_ms) and excluded.expires_at
                              then k.expires_at else excluded.expires_at end
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, detail)
        select 'siding', 'pass_gap', p_route.name, spelling, siding._numbers(expected, rank - v_policy.step)
        from steps where fate = 'line past an overdue gap' order by group_id, place
    )
    select array_agg(id order by place, group_id) filter (where starts_with(fate, 'line')),
           array_agg(group_id order by place, group_id) filter (where starts_with(fate, 'line')),
           array_agg(id) filter (where fate = 'repeat' and not is_recorded),
           array_agg(id) filter (where is_recorded),
           array_agg(id) filter (where fate = 'stale'),
           array_agg(id) filter (where is_kept),
           array_agg(siding._why_kept(v_policy.kind, fate, value, passed)) filter (where is_kept),
           array_agg(fate in ('conflict', 'other form')) filter (where is_kept),
           array_agg(case
               when fate = 'pause' then (group_id, 'its turn', '-infinity', 0, null)::siding._wait
               when v_policy.kind <> 'sequence' then (group_id, 'its window', received_at, v_policy.wait_ms, null)::siding._wait
               else (group_id, siding._numbers(expected, expected), received_at, v_policy.wait_ms,
                     case when not v_policy.skips_gaps
                          then siding._numbers(expected, expected) || ' has not come within gap_timeout' end)::siding._wait
           end) filter (where fate in ('wait', 'pause'))
    into v_line, v_line_of, v_copies, v_recorded, v_stale, v_aside, v_errors, v_conflicts, v_waits
    from steps;

    perform siding._line_up(p_route, v_line_of, v_line) where v_line is not null;
    perform siding._discard(p_route, v_copies, 'repeat') where v_copies is not null;
    perform siding._discard(p_route, v_recorded, case v_policy.kind when 'sequence' then 'repeat' else 'late' end, p_on_record => true)
    where v_recorded is not null;
    perform siding._judge_stale(p_route, v_stale) where v_stale is not null;
    perform siding._set_aside(p_route, v_aside, v_errors, v_conflicts) where v_aside is not null;
    perform siding._end_conflicts(v_line_of, v_line) where v_line is not null and v_policy.kind = 'latest';
    return v_waits;
end $$;

-- Leaves only the newest message in the line of each group that has failed or was held. A round takes 10,000.
create or replace function siding._collapse(p_route siding._routes, p_groups bigint[]) returns void
language plpgsql as $$
begin
    perform siding._discard(p_route, array(
        select m.id
        from unnest(p_groups) l (id),
             lateral (select * from siding._staging where id = l.id limit 1) g,
             lateral (select max(position) from siding._messages where group_id = l.id) newest (position),
             lateral (select id from siding._messages where group_id = l.id and position < newest.position
                      order by position limit greatest(10000 / cardinality(p_groups), 100)) m
        where (select on_record from siding._group_states where group_id = l.id) and g.state <> 'blocked' and not g.is_held
          and g.spelling <> '(no key)' and not siding._is_unsplit(p_route.splits, convert_to(g.spelling, 'UTF8'))),
        'superseded', p_on_record => true);
end $$;

-- Returns those of a sequence's groups that their new messages may have changed, given the lowest new number of each. A group that has
-- only gained numbers beyond the one that it waits for is unchanged, and the drain looks at it when it is due.
create or replace function siding._stirred(p_route siding._routes, p_groups bigint[], p_lowest numeric[]) returns bigint[]
language plpgsql as $$
begin
    return array(
        select g.id
        from unnest(p_groups, p_lowest) l (id, lowest), lateral (select id, key_hash from siding._groups where id = l.id limit 1) g
        where l.lowest is null
           or (select state in ('blocked', 'held') from siding._group_states where group_id = g.id)
           or l.lowest <= coalesce((select mark + (p_route.ordering).step from siding._marks
                                    where route_id = p_route.id and key_hash = g.key_hash and kind = 'sequence'
                                      and resets = p_route.resets), (p_route.ordering).start, l.lowest));
end $$;
