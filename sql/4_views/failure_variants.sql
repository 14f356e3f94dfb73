-- Taking errors apart is slow, so variants are found in 40 groups of a reason, and only then counted among all. Steps of
-- the golden ratio spread those 40 evenly, and fall in with no pattern that the groups may have.
create or replace view siding.failure_variants with (security_barrier) as
with common as (
    select route_id, reason, array_agg(group_id) as ids, count(*) as size,
           row_number() over (partition by route_id order by count(*) desc, reason) as rank
    from siding._group_states
    where route_id = any ((select siding._routes_for('viewer'))::integer[])
      and state in ('blocked', 'retrying') and strpos(reason, '#') > 0
    group by route_id, reason
    having count(*) >= 3
), found as materialized (
    select row_number() over () as number, c.route_id, c.reason, v.variant, siding._variant_pattern(v.variant) as pattern
    from common c,
         lateral (select array_agg(s.last_error) from siding._group_states s
                  where s.group_id = any (array(
                      select c.ids[case when c.size <= 40 then i else 1 + floor(c.size * mod(i * 0.618034, 1)) end]
                      from generate_series(1, least(c.size, 40)) i))) sample (errors),
         siding._variants(c.reason, sample.errors) v (variant)
    where c.rank <= 50
), counted as (
    -- The join is outer for the planner's sake. It would expect a handful of rows from an inner one, fetch each row's group
    -- by a probe, and sort them all on disk.
    select v.number, count(*) as group_count, sum(f.message_count)::bigint as message_count, min(f.oldest_at) as oldest_at,
           bit_xor(f.digest) as digest
    from siding._failed_groups f
    left join found v on f.route_id = v.route_id and f.reason = v.reason and f.last_error like v.pattern
    where f.route_id = any (array(select distinct route_id from found))
    group by v.number
)
select r.name as route, v.reason, v.variant, c.group_count, c.message_count, c.oldest_at,
       siding._reason_version((select n from siding._newest n), c.digest) as version
from counted c
join found v using (number)
join siding._routes r on r.id = v.route_id
where c.group_count >= 3;

select siding._describe('failure_variants',
    'The values behind a reason''s # that at least three and about a fifth of its groups share, for each route''s 50 commonest reasons.',
    'route', 'The route.',
    'reason', 'The row of failure_reasons that this one is a part of.',
    'variant', 'The reason with the shared values in place. release_by_reason and skip_by_reason take it as a reason.',
    'group_count', 'How many groups stopped with these values. Held groups are not counted.',
    'message_count', 'How many messages are parked in those groups.',
    'oldest_at', 'When the oldest of those messages was parked.',
    'version', 'Pass it as seen to an action on the variant.');
