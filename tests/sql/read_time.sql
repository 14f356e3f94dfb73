-- A long timeout counts the time in which the source was read, across breaks.
begin; -- so that now() stands still
set jit = off; -- as the engine's calls have it
select plan(9);

select pg_temp.add_route('orders', group_by => group_by, table_only => true,
                         ordering => '{"kind": "sequence", "wait_ms": 86400000, "remember_ms": 3600000, "start": 1, "step": 1,
                                      "skips_gaps": false}')
from siding._routes where name = 'orders';
select pg_temp.step(1, 1, 'acquire');
select pg_temp.stage(2);
update siding._messages set received_at = now() - interval '48 hours';

create function pg_temp.was_read(since interval, through interval) returns void
language sql
return siding._keep_read_time(pg_temp.route(), (now() - since, now() - through));

-- The group's state once the source has been read without a break for that long.
create function pg_temp.state_after(unbroken interval) returns text
language plpgsql as $$
declare
    v_route siding._routes := (select r from siding._routes r where name = 'orders');
    v_read  siding._read_span := (now() - unbroken, now());
    v_group bigint[] := array[pg_temp.group_of('A')];
begin
    perform siding._stand(v_route, v_group, siding._arrange_ranks(v_route, v_group, v_read), v_read, false);
    return (select state from siding.parked_groups);
end $$;

select is(pg_temp.state_after('1 hour'), 'waiting', 'time in which nothing was read does not count');
select pg_temp.was_read('60 hours', '40 hours');
select pg_temp.was_read('30 hours', '16 hours');
select is(pg_temp.state_after('1 hour'), 'waiting', 'nor does time before the message came');
select is((select due_at from siding._group_states), now() + interval '1 hour', 'it is looked at when 24 hours have been read');

select pg_temp.was_read('10 hours', '6 hours');
select is(pg_temp.state_after('4 minutes'), 'waiting', 'producers get five minutes after a break');
select is(pg_temp.state_after('5 minutes'), 'blocked', 'and then the gap is overdue');

select is(siding._overdue_from(pg_temp.route(), (now() - interval '1 hour', now()), 86400000), now() - interval '45 hours',
          'a wait is over if 24 hours have been read since it began');
select is(siding._overdue_from(pg_temp.route(), (now() - interval '4 minutes', now()), 300000), null, 'a short wait starts again');

select pg_temp.add_route('orders', group_by => group_by, table_only => true, ordering => to_jsonb(ordering) || '{"skips_gaps": true}')
from siding._routes where name = 'orders';
select is(pg_temp.state_after('5 minutes'), 'ready', 'the same clock passes a gap');

select pg_temp.was_read(make_interval(secs => 20 * n + 15), make_interval(secs => 20 * n)) from generate_series(500, 1, -1) n;
select is((select count(*) from siding._read_times, unnest(spans)), 400::bigint, 'the record is bounded');
