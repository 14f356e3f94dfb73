-- An attempt that seemed lost can reach the database after its successors, and a frozen process can wake up
-- after a takeover. Neither may change anything.
select plan(12);

-- Process 1 holds the stream and releases it, and so does process 2.
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew'), pg_temp.step(1, 3, 'release') \gset
select pg_temp.step(2, 1, 'acquire'), pg_temp.step(2, 2, 'release') \gset
select is(pg_temp.step(1, 1, 'acquire'), 'not_owned', 'a late acquire does not take the stream back');
select is(pg_temp.step(1, 2, 'renew', '{A1}'), 'not_owned', 'so a late step does not apply twice');
select is(pg_temp.step(1, 4, 'acquire'), 'applied', 'a new acquire of the same process does');

select pg_temp.step(1, 6, 'renew', '{A1}', lent => true) \gset
select pg_temp.step(2, 9, 'renew', loans => '{A1}') \gset
select is(pg_temp.parked(), 'A1', 'another process cannot end a loan');
select pg_temp.step(1, 5, 'renew', loans => '{A1}') \gset
select is(pg_temp.parked(), 'A1', 'nor can a step from before the loan');
select pg_temp.step(1, 7, 'renew', loans => '{A1}') \gset
select is(pg_temp.parked(), '', 'the lender can');

select pg_temp.step(1, 8, 'renew', '{A1}'), pg_temp.step(1, 9, 'renew', '{A2}') \gset
select pg_temp.round(10, 1, wanted => 0);
select is(pg_temp.round(10, 3), 'dead', 'a round applies only if its number is next');
select is(pg_temp.round(10, 2), 'A1', 'the next one does');
select * from siding._plan(pg_temp.route(), 10, 60000, null, false, null, null) \gset
select is(round, 2::bigint, 'a late plan does not set a drain back') from siding._drains where token = 10;

update siding._drains set free_at = clock_timestamp() - interval '1 second';
select is(pg_temp.round(10, 3, '{A1}'), 'dead', 'a drain whose lease has lapsed loses its claims');
select is(pg_temp.parked(), 'A2', 'but what it delivered is recorded');
select is_empty('select from siding._groups where claim is not null', 'and it marks nothing more');
