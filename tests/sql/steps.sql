-- A step applies once, in order, and only for the owner of the lease.
begin;
\ir support/engine.sql
select plan(19);

select is(pg_temp.step(1, 1, 'acquire'), 'a', 'a free stream is acquired');
select is(pg_temp.step(1, 1, 'acquire'), 'd', 'an acquire sent twice has already applied');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'a', 'the owner parks');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'd', 'a step sent twice has already applied');
select is(pg_temp.step(1, 3, 'renew', '{A3}', 'three'), 'a', 'the next step applies');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'n', 'a late copy of an earlier step does not');
select is(pg_temp.parked(), 'A1 A2 A3', 'each message was parked once');
select is(checkpoint, 'three', 'the checkpoint did not go back') from siding._streams;

select is(pg_temp.step(2, 1, 'acquire'), 'n', 'a stream cannot be taken during the wait');
select is(pg_temp.step(2, 2, 'renew', '{B1}', 'other'), 'n', 'nor written by a process that does not own it');

select is(pg_temp.step(1, 4, 'renew', takeover_ms => -1), 'a', 'the wait runs out');
select is(pg_temp.step(2, 3, 'acquire'), 'a', 'and then the stream can be taken');
select is(pg_temp.step(1, 5, 'renew', '{A4}', 'stale'), 'n', 'the former owner is fenced off');
select is(pg_temp.step(1, 6, 'release', '{A4}', 'stale'), 'n', 'and cannot release its successor''s lease');
select is(pg_temp.parked(), 'A1 A2 A3', 'neither process parked anything without the lease');
select is(checkpoint, 'three', 'the successor inherits the last checkpoint that applied')
from siding._checkpoints(pg_temp.route(), '{q}', 0);

select is(pg_temp.step(2, 4, 'release', checkpoint => 'four'), 'a', 'a release applies');
select is(pg_temp.step(1, 1, 'acquire'), 'n', 'a late copy of an old acquire does not take the free stream');
select is(pg_temp.step(1, 7, 'acquire'), 'a', 'a new one takes it with no wait');

select * from finish();
rollback;
