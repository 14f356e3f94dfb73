create or replace view siding.hot_spots with (security_barrier) as
with rates as (
    select t.route_id, t.kind, t.name, t.partition, sum(t.per_second) as per_second, max(t.seen_at) as seen_at
    from siding._traffic t
    join siding._processes p using (route_id, token)
    where p.expires_at > clock_timestamp()
    group by t.route_id, t.kind, t.name, t.partition
), groups as (
    select g.*, total.per_second as whole, row_number() over (partition by g.route_id order by g.per_second desc, g.name) as place
    from rates g join rates total on total.route_id = g.route_id and total.kind = 'total'
    where g.kind = 'group'
), streams as (
    -- A partition is compared with the others of its topic, and a queue with the route's other queues.
    select s.*, sum(s.per_second) over (partition by s.route_id, case when s.partition >= 0 then s.name end) as whole,
           (select count(*) - 1 from siding._streams o
            where o.route_id = s.route_id and o.free_at > clock_timestamp()
              and (s.partition < 0 or starts_with(o.name, siding._readable(s.name) || '/'))) as others
    from rates s where s.kind = 'stream'
)
select r.name as route, spot.kind, spot.name, round(spot.per_second::numeric, 1) as per_second,
       round((100 * spot.per_second / spot.whole)::numeric, 1) as percent, spot.seen_at
from (select route_id, 'group' as kind, siding._spelling(name) as name, per_second, whole, seen_at from groups where place <= 5
      union all
      select route_id, case when partition < 0 then 'queue' else 'partition' end,
             siding._readable(name) || case when partition < 0 then '' else '/' || partition end, per_second, whole, seen_at
      from streams where others > 0 and per_second * others > 2 * (whole - per_second)) spot
join siding._routes r on r.id = spot.route_id
where r.id = any ((select siding._routes_for('viewer'))::integer[]);

select siding._describe('hot_spots',
    'Where a running route''s latest messages came from: its five hottest groups, of those with 2% or more, and each partition or queue that brought over twice the average of the others.',
    'route', 'The route.',
    'kind', 'group, partition or queue.',
    'name', 'The group''s key, topic/partition, or the queue.',
    'per_second', 'Its messages a second.',
    'percent', 'Its share of the route''s messages; for a partition, of its topic''s. A group''s may be up to 1.5 too low.',
    'seen_at', 'When that was measured, over at least 5 seconds and 100 messages.');
