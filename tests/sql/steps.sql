-- A step applies once, in order, and only for the owner of the lease.
begin;
select plan(22);

select is(pg_temp.step(1, 1, 'acquire'), 'applied', 'a free stream is acquired');
select is(pg_temp.step(1, 1, 'acquire'), 'repeated', 'an acquire sent twice has already applied');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'applied', 'the owner parks');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'repeated', 'a step sent twice has already applied');
select is(pg_temp.step(1, 3, 'renew', '{A3}', 'three'), 'applied', 'the next step applies');
select is(pg_temp.step(1, 2, 'renew', '{A1,A2}', 'two'), 'not_owned', 'a late copy of an earlier step does not');
select is(pg_temp.parked(), 'A1 A2 A3', 'each message was parked once');
select is(checkpoint, 'three', 'the checkpoint did not go back') from siding._streams;

select is(pg_temp.step(2, 1, 'acquire'), 'not_owned', 'a stream cannot be taken during the wait');
select is(pg_temp.step(2, 2, 'renew', '{B1}', 'other'), 'not_owned', 'nor written by a process that does not own it');

select is(pg_temp.step(1, 4, 'renew', takeover_ms => -1), 'applied', 'the wait runs out');
select is(pg_temp.step(2, 3, 'acquire'), 'applied', 'and then the stream can be taken');
select is(pg_temp.step(1, 5, 'renew', '{A4}', 'stale'), 'not_owned', 'the former owner is fenced off');
select is(pg_temp.step(1, 6, 'release', '{A4}', 'stale'), 'not_owned', 'and cannot release its successor''s lease');
select is(pg_temp.parked(), 'A1 A2 A3', 'neither process parked anything without the lease');
select is(checkpoint, 'three', 'the successor inherits the last checkpoint that applied')
from siding._checkpoints(pg_temp.route(), '{q}', 0);

select is(pg_temp.step(2, 4, 'release', checkpoint => 'four'), 'applied', 'a release applies');
select is(pg_temp.step(1, 1, 'acquire'), 'not_owned', 'a late copy of an old acquire does not take the free stream');
select is(pg_temp.step(1, 7, 'acquire'), 'applied', 'a new one takes it with no wait');

update siding._routes set resets = resets + 1;
select is(pg_temp.step(1, 8, 'renew'), 'reset', 'the owner is told of a reset');
update siding._streams set halt_reason = 'its log was cut short', resets = resets + 1, free_at = null;
select is(pg_temp.step(2, 5, 'acquire'), 'halted', 'a halted stream cannot be acquired');
update siding._routes set resets = resets + 1;
select is(pg_temp.step(2, 6, 'acquire'), 'applied', 'until the next reset');
