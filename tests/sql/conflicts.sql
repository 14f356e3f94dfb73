-- Only what is known to be the same message is dropped without a record.
\ir support/policies.sql
select no_plan();

select pg_temp.use('{"kind": "sequence", "start": 1}');
select pg_temp.send('copy', '1a 2a 2a');
select pg_temp.send('copy', '1a 3a');
select is(pg_temp.stands('copy') || pg_temp.dropped_on_record('copy'), '1a 2a 3a |  | ', 'a copy is dropped');
select is((select dropped_count from siding.routes), 2::bigint, 'and counted');

select pg_temp.send('again', '1a 2a 3a');
select pg_temp.deliver('again');
select pg_temp.send('again', '1b 2b');
select is(pg_temp.send('again', '3b 4b'), ' | 4b | 1b 2b 3b', 'a new count is kept, and its higher numbers do not overtake it');
select matches(pg_temp.why('again'), '^blocked: number 1 has come before.*restart_order', 'its group says why');
select siding.restart_order('orders', 'again'), pg_temp.settle();
select is(pg_temp.stands('again'), '1b 2b 3b 4b |  | ', 'a restart sends it in order');
select is(pg_temp.send('again', '2b 5b 2a'), '1b 2b 3b 4b 5b |  | 2a', 'and only its own copies are then dropped');
select throws_ok($$ select siding.restart_order('orders', 'copy') $$, 'SD017', null, 'there must be something to restart with');

select is(pg_temp.send('at once', '1a 2a 3a 1b 2a 3b 4b'), '1a 2a 3a | 4b | 1b 3b', 'two counts in one step are told apart');
select is(pg_temp.dropped_on_record('at once'), '2a', 'what may be of either is on record');
select siding.skip_message(id) from siding.parked_messages where group_key = 'at once' and last_error is not null;
select pg_temp.deliver('at once');
select is(pg_temp.stands('at once'), '4b |  | ', 'a skip lets the group go on');

select pg_temp.send('gap', '1a 2a 4a');
select is(pg_temp.send('gap', '1b 2b 3b'), '1a 2a | 4a 3b | 1b 2b', 'a new count does not fill an old gap');
select siding.restart_order('orders', 'gap'), pg_temp.settle();
select is(pg_temp.stands('gap'), '1a 2a 4a 1b 2b 3b |  | ', 'and goes behind what waited there');

select count(pg_temp.send('long', (select string_agg(n || 'a', ' ') from generate_series(first, first + 19) n)))
from generate_series(1, 181, 20) first;
select pg_temp.deliver('long');
select pg_temp.send('long', (select string_agg(n || 'a', ' ') from generate_series(1, 200) n) || ' 40b');
select is(pg_temp.stands('long'), ' |  | 40b', 'a replay is known however far back it goes');
select is((select count(*) from siding._older_fingerprints), 4::bigint, 'from pages of fingerprints');
update siding._older_fingerprints set expires_at = now() where through = 40;
select siding._prune(pg_temp.route(), 10);
select is((select min(through) from siding._older_fingerprints), 80::numeric, 'which expire');
select siding.erase('orders', 'long');
select is_empty('select from siding._older_fingerprints', 'and are erased with their group');

insert into siding._marks (route_id, key_hash, kind, resets, mark, expires_at)
values (pg_temp.route(), sha256('upgraded'), 'sequence', 0, 7, 'infinity');
select is(pg_temp.send('upgraded', '8a 8a 7a'), '8a |  | 7a', 'a position without fingerprints goes on, and drops nothing unseen');

select pg_temp.use('{"kind": "sequence", "start": 1, "ignores_content": true}');
select is(pg_temp.send('by number', '1a 1b 2a'), '1a 2a |  | ', 'same_by: number drops any body');

select pg_temp.use('{"kind": "sequence", "step": 10}');
select pg_temp.send('first', '75a');
select pg_temp.send('first', '95a 65a 80a');
select is(pg_temp.send('first', '85a 75a'), '75a 85a 95a |  | 65a 80a', 'start: first counts from the first number that comes');
select is((select last_error from siding.parked_messages where payload = '65a'),
          'number 65 came after its group had started with a higher one', 'and keeps a lower one');

select pg_temp.use('{"kind": "latest"}');
select pg_temp.send('latest', '1a 3a 3a 2a 1a');
select pg_temp.send('latest', '2a');
select is(pg_temp.stands('latest') || pg_temp.dropped_on_record('latest'), '1a 3a |  | 2a', 'an older version is on record, once');
select pg_temp.send('versions', '1a 3a');
select pg_temp.send('versions', '1b 2b 3b');
select is(pg_temp.send('versions', '1b'), '1a 3a |  | 1b 2b 3b', 'versions that start again are kept, once');
select siding.restart_order('orders', 'versions'), pg_temp.settle();
select is(pg_temp.stands('versions'), '1a 3a | 1b 2b 3b | ', 'and are read anew after a restart');
select is(pg_temp.send('tie', '5a 5b 6a'), '5a 6a |  | 5b', 'a higher version passes a conflict');
set constraints all immediate;
select siding.restart_order('orders', 'tie'), pg_temp.settle();
select is(pg_temp.stands('tie'), '5a 6a |  | 5b', 'which no restart then sends after it');
select pg_temp.send('typo', '90a');
select pg_temp.deliver('typo');
select pg_temp.send('typo', '2a');
select siding.restart_order('orders', 'typo');
select is(pg_temp.send('typo', '3a'), '3a |  | ', 'a restart frees a group that has nothing parked from a version in the future');
select throws_ok($$ select siding.restart_order('orders', 'unknown') $$, 'SD017', null, 'but not one that it has never seen');

create temporary table forms (value text);
insert into forms values ('20260304'), ('202603041000'), ('20260304100000'), ('20260304100000123'), ('1772618400'),
    ('1772618400000'), ('1772618400000000'), ('1772618400000000000');
select count(pg_temp.send(a.value || '/' || b.value, a.value || ' ' || b.value)) from forms a, forms b where a <> b;
select is_empty($$ select a.value, b.value from forms a, forms b
                   where a <> b and pg_temp.stands(a.value || '/' || b.value) <> a.value || ' |  | ' || b.value $$,
                'a time in another form is neither sent nor dropped');
select pg_temp.send('one form', '0 20260304100000 20260304090000 20260304110000');
select is(pg_temp.stands('one form'), '0 20260304100000 20260304110000 |  | ', 'times in one form compare');
select pg_temp.use('{"kind": "latest", "has_plain_versions": true}');
select is(pg_temp.send('plain', '20260304 1772618400'), '20260304 1772618400 |  | ', 'format: number compares any two');

select pg_temp.use('{"kind": "event_time", "on_late": "drop"}');
insert into siding._marks (route_id, key_hash, kind, resets, mark, expires_at)
select pg_temp.route(), sha256(key), 'event_time', 0, 100, 'infinity' from unnest('{late,future}'::bytea[]) key;
select pg_temp.send('late', '5a');
select is(pg_temp.dropped_on_record('late'), '5a', 'a latecomer is dropped on record');
select pg_temp.use('{"kind": "event_time", "on_late": "block"}');
select pg_temp.send('future', '5a');
select siding.restart_order('orders', 'future'), pg_temp.settle();
select is(pg_temp.why('future'), 'waiting: its window', 'a restart forgets the newest time');

select pg_temp.use('{"kind": "arrival", "dedupe_ms": 3600000}');
select pg_temp.send('ids', '1a 2a 1a');
select pg_temp.deliver('ids');
select pg_temp.send('ids', '2a 3a 1b 1b 4a');
select is(pg_temp.send('ids', '1b 2b'), '3a | 4a | 1b 2b', 'dedupe keeps a known id with other content, once, and nothing overtakes it');
select pg_temp.deliver('ids');
select matches(pg_temp.why('ids'), '^blocked: its id has come before.*dedupe.same_by', 'its group says why');
select siding.restart_order('orders', 'ids'), pg_temp.settle();
select is(pg_temp.stands('ids'), '1b 4a 2b |  | ', 'a restart sends them as they came');
update siding._dedupe_ids set fingerprint = null;
select is(pg_temp.send('ids', '3b'), '1b 4a 2b |  | ', 'an id that was stored without a fingerprint still counts');
select pg_temp.use('{"kind": "arrival", "dedupe_ms": 3600000, "dedupe_ignores_content": true}');
select is(pg_temp.send('by id', '1a 1b'), '1a |  | ', 'same_by: id drops any body');

select pg_temp.use('{"kind": "assemble", "dedupe_ms": 3600000}');
select is(pg_temp.send('parts', '1a 2a 1b 2b'), '[1a,2a] |  | 1b 2b', 'dedupe keeps parts too');
