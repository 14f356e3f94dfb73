-- The witnesses of people's actions: who may make one, and which records show a rewind.
begin;
select plan(11);

create function pg_temp.witness(token bigint, records jsonb = '[]', out record text, out loss text)
language sql
return siding._witness_action(pg_temp.route(), token, records);

select pg_temp.add_route('other');
create role actions_viewer in role siding_viewer;
create role actions_elsewhere;
create role actions_engine in role siding_engine;
select siding.grant_route('other', 'actions_elsewhere', 'operator'), siding.grant_route('orders', 'actions_elsewhere', 'viewer');
select is(pg_temp.answer(format('select loss from siding._witness_action(%s, 1, null)', pg_temp.route()), name), '42501',
          name || ' cannot make a witness')
from unnest('{actions_viewer,actions_elsewhere}'::text[]) name;
select is(pg_temp.answer($$ select count(*) from siding._routes_acted_on('orders', null) $$, 'actions_elsewhere'), '0',
          'nor learn of a route that it may not change');
select is(pg_temp.answer(format('select record is not null from siding._witness_action(%s, 1, null)', pg_temp.route()), 'actions_engine'),
          'true', 'the engine can, for an import');

select pg_temp.add_route('orders/dead-letter');
select siding.hold('orders/dead-letter', 'A'), siding.hold('orders', 'A');
select is((select count(*) from siding._routes_acted_on('orders', null)), 1::bigint, 'a hold changes one route');
select siding.erase('orders', 'A');
select is((select count(*) from siding._routes_acted_on('orders', null)), 2::bigint, 'an erase changes its dead letters too');

select jsonb_build_array(record::jsonb || jsonb_build_object('committed_ms', floor(1000 * extract(epoch from now() - interval '30 days'))))
       as old from pg_temp.witness(2) \gset
update siding._witnesses set seen_at = now() - interval '30 days' where token = 2;
select is(siding._last_witnessed(pg_temp.route(), clock_timestamp()), (select registered_at from siding._routes where name = 'orders'),
          'an action does not shorten the time in doubt');

insert into siding._witnesses values (pg_temp.route(), 3, 5, now() - interval '10 days');
select siding._prune(pg_temp.route(), 100);
select is_empty('select from siding._witnesses where token = 2', 'an old action''s witness is pruned');
select is((pg_temp.witness(4, :'old')).loss, null, 'and is not missed');

select jsonb_build_array(record::jsonb) as recent from pg_temp.witness(5) \gset
delete from siding._witnesses where token = 5;
select is((pg_temp.witness(6, jsonb_build_array(jsonb_build_object('elsewhere', :'recent'::jsonb -> 0 || '{"ends": "other"}')))).loss, null,
          'nor is an action on a copy with another address and other ends');
select alike((pg_temp.witness(7, :'recent')).loss, '%is halted%', 'a recent one is');
