-- A value that many groups share is kept, and one that is each group's own is not.
begin;
select no_plan();

select pg_temp.park_all(array_agg(('c' || n)::bytea), array_agg('{}'::bytea), array_agg(case
    when n <= 1000 then format('HTTP 422: order %s of c%s: plant %s has no 100%% rate_x', 7000 + n, n,
                               case when n % 2 = 0 then '1200' when n <= 600 then '12000' else (20000 + n)::text end)
    when n <= 1005 then 'HTTP 422: period 7/2026 is closed'
    when n <= 1007 then 'HTTP 422: line 3 is wrong'
    else format('HTTP 422: invoice %s is known', n) end))
from generate_series(1, 1100) n;
select siding.hold('orders', 'c2');

select results_eq('select variant, group_count, message_count from siding.failure_variants order by 2 desc', $$ values
    ('HTTP 422: order # of #: plant # has no 100% rate_x', 999::bigint, 999::bigint),
    ('HTTP 422: order # of #: plant 1200 has no 100% rate_x', 499, 499),
    ('HTTP 422: order # of #: plant 12000 has no 100% rate_x', 300, 300),
    ('HTTP 422: period 7/2026 is closed', 5, 5) $$, 'shared values are found, and counted exactly');
select is((select count(*) from siding.failure_reasons), 4::bigint, 'the reasons stay whole');
select is_empty($$
    select variant from siding.failure_variants v
    where group_count <> (select count(*) from siding.parked_groups g
                          where state = 'blocked' and siding._has_reason(g.reason, g.last_error, v.variant)) $$,
    'a variant names the groups that it counts');
select is((select examples from siding.failure_reasons where reason like '%invoice%'),
          '[{"group_key": "c1008", "error": "HTTP 422: invoice 1008 is known"},
            {"group_key": "c1100", "error": "HTTP 422: invoice 1100 is known"}]', 'a reason has examples');

select variant, version from siding.failure_variants where variant like '%plant 12000%' \gset
select is(siding.release_by_reason('orders', :'variant', seen => :'version'), 300::bigint, 'a variant is released alone');
select throws_ok(format('select siding.skip_by_reason(%L, %L, seen => %L)', 'orders', :'variant', :'version'), 'SD011', null,
                 'and its version then no longer stands');
select variant, version from siding.failure_variants where variant like '%plant 1200 %' \gset
select is(siding.skip_by_reason('orders', :'variant', seen => :'version'), 499::bigint, 'or skipped alone');

select is(siding._masked_values('a # b #', 'a 1 b 2 b'), '{1,2 b}', 'the last value runs to the end');
select is(siding._masked_values('a # b # c', 'a 1 b 2'), '{1}', 'an error that was cut gives the values that are whole');
