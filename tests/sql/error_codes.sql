-- An error code has one meaning, so that a program can tell what to do.
\ir support/people.sql
begin;
select plan(1);

select is(pg_temp.outcome($$ select siding.enqueue('orders', 'A', 'text'::text) $$), 'SD030',
          'enqueue has a code of its own for a route that is no inbox');
