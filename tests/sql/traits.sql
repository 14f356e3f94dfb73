-- SQL goes by the traits of a route's source, so kinds whose names it has never heard behave rightly.
begin;
select plan(15);

create function pg_temp.read_from(source text, traits jsonb) returns integer
language sql return pg_temp.add_route('orders', source => source, traits => traits);
create function pg_temp.row() returns siding._routes
language sql return (select r from siding._routes r where name = 'orders');
create function pg_temp.rewind() returns text
language sql return siding._record_incident(pg_temp.route(), 1, 'database_rewound', 'a sign', now(), now());

savepoint fresh;
select pg_temp.read_from('new_queue', '{"type": "queue", "can_read_again": false}');
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'release', checkpoint => '\x02aa', is_in_use => true);
select is(siding._queue_left_open(pg_temp.row()), 'q', 'a queue that was released with a subscription is left open');
select matches(siding.reset('orders'), 'keeps no message that has been taken', 'a reset says that it replays nothing');
select pg_temp.step(1, 3, 'acquire'), pg_temp.step(1, 4, 'release');
select is(checkpoint, '\x02aa', 'and keeps the queue''s checkpoint') from siding._streams;
select is(siding._queue_left_open(pg_temp.row()), 'q', 'an owner that writes no checkpoint leaves the queue open');
select pg_temp.step(1, 5, 'acquire'), pg_temp.step(1, 6, 'release', checkpoint => '\x02bb');
select is(siding._queue_left_open(pg_temp.row()), null, 'an orderly release closes it');
select ok(not may_be_stale, 'its checkpoint is the latest') from siding._checkpoints(pg_temp.route(), '{q}', 0);
select matches(pg_temp.rewind(), 'halted', 'a rewind halts a route that cannot read again');
select ok(may_be_stale, 'and may have lost later checkpoints') from siding._checkpoints(pg_temp.route(), '{q}', 0);
select throws_ok($$select siding.enqueue('orders', 'A', 'text')$$, 'SD030', null, 'a queue takes nothing from SQL');

rollback to fresh;
select pg_temp.read_from('new_log', '{"type": "log", "can_read_again": true, "reset_note": "Seek %s to the start."}');
select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'release', checkpoint => '\x02aa');
select siding._report(pg_temp.route(), 99, 'running', null, 60000, null, null);
update siding._streams set name = 'events/0';
select siding._note_reading(pg_temp.route(), 99, '{events}', '{events/0}', '{1000}', '{1000}');
select isnt(siding._span_of_streams(pg_temp.row()), null, 'a log''s partitions count for their topic, even without a consumer group');
update siding._streams set name = 'q';
update siding._routes set consumer_group = 'our group';
select is(siding.reset('orders'), $$Seek 'our group' to the start.$$, 'a reset answers in the source''s own words');
select pg_temp.step(1, 3, 'acquire');
select is(checkpoint, '\x0302aa', 'and sets the log''s checkpoint aside') from siding._streams;
select is(siding._queue_left_open(pg_temp.row()), null, 'a log is never left open');
select matches(pg_temp.rewind(), 'goes on', 'a rewind does not halt a route that can read again');

select pg_temp.read_from('new_table', '{"type": "table"}');
select lives_ok($$select siding.enqueue('orders', 'A', 'text')$$, 'a source that is a table takes messages from SQL');
