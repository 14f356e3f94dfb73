-- The policies that take a group's staged messages one by one: sequence, event_time, latest, and arrival.

-- What becomes of the next staged message. `mark` is the highest value lined up before it.
create or replace function siding._fate(
    policy siding._ordering, value numeric, mark numeric, passed nummultirange, is_overdue boolean, may_pass boolean)
returns text
language sql immutable
return case (policy).kind
    when 'sequence' then case
        when value < (policy).start or (value - (policy).start) % (policy).step <> 0 then 'foreign'
        when value <= mark then case when passed @> value then 'late' else 'repeat' end
        when value = coalesce(mark + (policy).step, (policy).start) then 'line'
        when may_pass then 'line past a gap'
        when is_overdue and (policy).skips_gaps then 'line past an overdue gap'
        else 'wait' end
    when 'event_time' then case
        when value < mark then case (policy).on_late when 'block' then 'late' when 'drop' then 'drop late' else 'line' end
        when is_overdue then 'line'
        else 'wait' end
    when 'latest' then case when value <= mark then 'stale' else 'line' end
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
    v_drop      bigint[];
    v_aside     bigint[];
    v_errors    text[];
begin
    with recursive walk as (
        select g.id as group_id, g.key_hash, g.spelling, g.first_unread, g.gap_passed_to, k.passed,
               case
                   -- While something is in line or held, waiting longer costs nothing.
                   when g.has_line or g.is_held then null
                   when g.first_unread is null then v_overdue
                   -- What came in time and has yet to be read may be the very message that is missing.
                   else (select siding._overdue_from(p_route.id, (p_read.since, least(p_read.through, received_at)), v_policy.wait_ms)
                         from siding._messages where id = g.first_unread)
               end as overdue_from,
               0 as place, 0::bigint as id, '-Infinity'::numeric as rank, null::timestamptz as received_at, '' as fate,
               null::numeric as mark_before, k.mark
        from unnest(p_groups) l (id)
        cross join lateral (select * from siding._staging where id = l.id limit 1) g
        left join lateral (select mark, passed from siding._marks
                           where route_id = p_route.id and key_hash = g.key_hash and kind = v_policy.kind
                             and resets = p_route.resets limit 1) k on true
        union all
        select w.group_id, w.key_hash, w.spelling, w.first_unread, w.gap_passed_to, w.passed, w.overdue_from,
               w.place + 1, m.id, m.rank, m.received_at, f.fate,
               w.mark, case when starts_with(f.fate, 'line') then greatest(w.mark, m.value) else w.mark end
        from walk w,
             lateral (select id, rank, coalesce(version, rank) as value, received_at from siding._staged
                      where of_group = w.group_id and stage = 'waiting' and (rank, id) > (w.rank, w.id)
                      order by rank, id limit 1) m,
             lateral (select case
                 when m.id > w.first_unread then 'wait'
                 when w.place = v_each then 'pause'
                 else siding._fate(v_policy, m.value, w.mark, w.passed, m.received_at <= w.overdue_from, m.rank <= w.gap_passed_to)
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
    select array_agg(id order by place, group_id) filter (where starts_with(fate, 'line')),
           array_agg(group_id order by place, group_id) filter (where starts_with(fate, 'line')),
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
    into v_line, v_line_of, v_drop, v_aside, v_errors, v_waits
    from steps;

    perform siding._line_up(p_route, v_line_of, v_line) where v_line is not null;
    perform siding._discard(p_route, v_drop, case v_policy.kind when 'sequence' then 'repeat' when 'latest' then 'stale' else 'late' end);
    perform siding._set_aside(p_route, v_aside, v_errors) where v_aside is not null;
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
          and g.spelling <> '(no key)' and not siding._is_unsplit(p_route.splits, convert_to(g.spelling, 'UTF8'))), 'superseded');
end $$;

-- Those of a sequence's groups that new messages, whose lowest numbers are given, may have changed. One that has only
-- gained numbers past the next is as it was, and the drain will look at it when it is due.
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
                                      and resets = p_route.resets), (p_route.ordering).start));
end $$;
