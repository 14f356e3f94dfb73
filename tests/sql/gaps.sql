-- pass_gap gives up on exactly the numbers that the view shows.
\ir support/policies.sql
begin;
select plan(5);

select pg_temp.use('{"kind": "sequence", "start": 1}');
select pg_temp.send('A', '1a 5a 6a'), pg_temp.deliver('A');
select is((select gap from siding.parked_groups), 'numbers 2 to 4', 'the gap reaches to the next number that is there');

select version as saw from siding.parked_groups \gset
select pg_temp.send('A', '3a');
select throws_like(format($$ select siding.pass_gap('orders', 'A', seen => %L) $$, :'saw'), '%: it now lacks number 2',
                   'a gap that has changed is not passed');

select version as saw from siding.parked_groups \gset
select pg_temp.send('A', '9a');
select lives_ok(format($$ select siding.pass_gap('orders', 'A', seen => %L) $$, :'saw'), 'a later number changes nothing');
select pg_temp.settle();
select is((select detail from siding.history where action = 'pass_gap'), 'number 2', 'the history has the same numbers');
select is(pg_temp.stands('A'), '3a | 5a 6a 9a | ', 'and the next gap stays');
