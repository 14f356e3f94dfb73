-- Staged messages have no position. They leave in their policy's order all the same, whatever the order of their rows.
select plan(5);

select pg_temp.add_route('orders', group_by => group_by, has_dead_letter => true, table_only => true,
                         ordering => '{"kind": "sequence", "wait_ms": 3600000, "remember_ms": 3600000, "start": 1, "step": 1}')
from siding._routes where name = 'orders';

create function pg_temp.copies() returns text
language sql
return (select string_agg(encode(body, 'escape'), ' ' order by place) from siding._inbox);

select pg_temp.step(1, 1, 'acquire');
select pg_temp.stage(19, 13);
select pg_temp.stage(6, 17, 11);
select pg_temp.stage(5, 7, 9, 8, 15);

select siding.skip_message(id) from siding.parked_messages where payload = 'A5';
select is((select head_at from siding._group_totals), (select received_at from siding._messages where body = 'A6'),
          'a group is as old as its next message');

select is(siding._expire(pg_temp.route(), 0, 3), 3::bigint, 'expiry keeps to its limit');
select is(pg_temp.copies(), 'A5 A6 A7 A8', 'and starts at the front');

select pg_temp.stage(1, 2);
select siding.skip_group('orders', 'A');
select is(pg_temp.copies(), 'A5 A6 A7 A8 A1 A2 A9 A11 A13 A15 A17 A19', 'copies of those in line go first, then the staged by number');
select is((select string_agg(encode(payload_before, 'escape'), ' ' order by id) from siding._history where action in ('skip', 'expire')),
          pg_temp.copies(), 'and so does the history');
