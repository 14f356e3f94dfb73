-- A page of a large group reads only its start, and the view shows each message once.
\ir support/reads.sql
begin;
select plan(9);

create role pages_clerk;
select siding.grant_route('orders', 'pages_clerk', 'viewer');
select pg_temp.park_all(array_agg(key), array_agg(n::text::bytea))
from generate_series(0, 2) batch, generate_series(batch * 700 + 1, batch * 700 + 700) n,
     unnest(array['M', repeat('k', 256), (select string_agg(md5(i::text), '') from generate_series(1, 200) i)]::bytea[]) key
group by batch order by batch;
select pg_temp.park_all(array_agg('H'::bytea), array_agg(n::text::bytea)) from generate_series(1, 20000) n;
select pg_temp.park_all(array_agg(('g' || n)::bytea), array_agg('x'::bytea)) from generate_series(1, 2000) n;

select results_eq($$ select length(group_key), count(*), count(distinct position) from siding.parked_messages
                     where group_key <> 'H' and group_key not like 'g%' group by group_key order by 1 $$,
                  $$ values (1, 2100::bigint, 2100::bigint), (256, 2100, 2100), (6400, 2100, 2100) $$,
                  'each message is shown once, however long its group or its key');

create function pg_temp.check_page(condition text, first integer) returns setof text
language plpgsql as $$
declare
    v_before numeric := pg_temp.messages_read();
begin
    return next is(pg_temp.answer(format($q$
        select string_agg(payload, ' ') from (select * from siding.parked_messages
                                              where route = 'orders' and group_key = 'H' %s order by position limit 50) page $q$,
        condition), 'pages_clerk'),
        (select string_agg(n::text, ' ') from generate_series(first, first + 49) n), 'the page from ' || first);
    return next cmp_ok(pg_temp.messages_read() - v_before, '<', 1200::numeric, 'reads little of the group');
end $$;

analyze siding._messages, siding._groups, siding._routes;
select pg_temp.check_page('', 1);
select pg_temp.check_page('and position > 980', 981);
select pg_temp.check_page('and position > 15000', 15001);
-- Costs that would make a sort of the whole group look cheap.
set local random_page_cost = 40;
set local work_mem = '1GB';
select pg_temp.check_page('', 1);
