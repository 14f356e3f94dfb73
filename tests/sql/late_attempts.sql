-- An attempt that seemed lost can reach the database after its successors, and a frozen process can wake up
-- after a takeover. Neither may change anything.
select plan(12);

create function pg_temp.route() returns integer language sql as $$
    select id from siding._routes where name = 'orders'
$$;

-- A step for the stream "s". It parks a message of the group "A" if `park` is its identity, and reports the
-- delivery of the message `loan`. Returns the stream's status.
create function pg_temp.step(
    token bigint, step bigint, intent text, park uuid default null, lent boolean default false, loan uuid default null)
returns text language sql as $$
    select statuses[1] from siding._step(
        pg_temp.route(), token, step, 60000,
        '{s}', array[intent], '{null}', '{false}', '{null}', '{null}', '{0}', '{false}', '{0}', '{false}',
        '{A}', case when park is null then '{}' else '{1}' end::integer[], '{1}', array[park], '{t}', '{0}', '{0}', '{0}',
        '{null}', '{""}', '{body}', '{null}', array[lent], '{}', false, '{}',
        array_remove(array[loan], null), case when loan is null then '{}' else '{null}' end::jsonb[],
        '{}', '{}', '{}', null, 0, '{}', '{}')
$$;

-- A round of `siding run` that wants one group, and may hand in the delivery of the message `delivered`.
create function pg_temp.round(token bigint, round bigint, delivered uuid default null)
returns table (alive boolean, marked integer) language sql as $$
    select alive, marked from siding._round(
        pg_temp.route(), token, round, 60000, 0, false, (round > 1)::integer, 0, 0, 0, 1000000, null, null, null, false,
        array(select id from siding._groups where delivered is not null), '{true}', array[delivered], '{null}', '{false}', '{}')
$$;

create function pg_temp.parked() returns integer language sql as $$
    select count(*)::integer from siding._messages
$$;

\set first '''00000000-0000-0000-0000-000000000001'''
\set second '''00000000-0000-0000-0000-000000000002'''

-- Process 1 holds the stream and releases it, and so does process 2.
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew'), pg_temp.step(1, 3, 'release') \gset
select pg_temp.step(2, 1, 'acquire'), pg_temp.step(2, 2, 'release') \gset
select is(pg_temp.step(1, 1, 'acquire'), 'not_owned', 'a late acquire does not take the stream back');
select is(pg_temp.step(1, 2, 'renew', park => :first), 'not_owned', 'so a late step does not apply twice');
select is(pg_temp.step(1, 4, 'acquire'), 'applied', 'a new acquire of the same process does');

select pg_temp.step(1, 6, 'renew', park => :first, lent => true) \gset
select pg_temp.step(2, 9, 'renew', loan => :first) \gset
select is(pg_temp.parked(), 1, 'another process cannot end a loan');
select pg_temp.step(1, 5, 'renew', loan => :first) \gset
select is(pg_temp.parked(), 1, 'nor can a step from before the loan');
select pg_temp.step(1, 7, 'renew', loan => :first) \gset
select is(pg_temp.parked(), 0, 'the lender can');

select pg_temp.step(1, 8, 'renew', park => :first), pg_temp.step(1, 9, 'renew', park => :second) \gset
select * from pg_temp.round(10, 1) \gset
select is((pg_temp.round(10, 3)).alive, false, 'a round applies only if its number is next');
select is(marked, 1, 'the next one does') from pg_temp.round(10, 2);
select * from siding._plan(pg_temp.route(), 10, 60000, null, false, null, null) \gset
select is(round, 2::bigint, 'a late plan does not set a drain back') from siding._drains where token = 10;

update siding._drains set free_at = clock_timestamp() - interval '1 second';
select is(alive, false, 'a drain whose lease has lapsed loses its claims') from pg_temp.round(10, 3, :first);
select is(pg_temp.parked(), 1, 'but what it delivered is recorded');
select is_empty('select from siding._groups where claim is not null', 'and it marks nothing more');
