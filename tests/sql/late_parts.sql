-- A part that equals one of an earlier document is never assembled unasked.
\ir support/policies.sql
select no_plan();

select pg_temp.use('{"kind": "assemble"}');
create function pg_temp.after_monday(key text, bodies text, one_by_one boolean default true) returns text
language plpgsql as $$
begin
    perform pg_temp.send(key, '1a 2a'), pg_temp.deliver(key);
    perform pg_temp.send(key, body) from string_to_table(bodies, case when one_by_one then ' ' else ';' end) body;
    return pg_temp.stands(key) || pg_temp.dropped_on_record(key);
end $$;

select is(pg_temp.after_monday(bodies || one_by_one, bodies, one_by_one), '[1b,2b] |  | ' || copies,
          format('%s gives the new document%s', bodies, case when not one_by_one then ', in one step' end))
from (values ('2a 1b 2b', '2a'), ('2a 2b 1b', '2a'), ('1b 2a 2b', '2a'), ('2a 2a 1b 2b', '2a 2a'), ('1a 2a 1b 2b', '1a 2a'))
     c (bodies, copies),
     unnest('{true,false}'::boolean[]) one_by_one;

select is(pg_temp.after_monday('behind', '2b 2a 1b 1c 2c'), '[1b,2b] [1c,2c] |  | 2a', 'a copy behind the new part is not used either');
select is(pg_temp.after_monday('older', '1b 2b 2a 1c 2c'), '[1b,2b] [1c,2c] |  | 2a', 'nor is one from an older document');

select is(pg_temp.after_monday('alone', '2a'), ' | 2a | ', 'a copy waits for a set');
select pg_temp.after('alone', '2 hours');
select is(pg_temp.stands('alone') || pg_temp.dropped_on_record('alone'), ' |  | 2a', 'and is dropped on record if none comes');

select is(pg_temp.after_monday('unchanged', '1a 2b'), ' | 1a 2b | ', 'a set that needs such a part is not sent');
select is(pg_temp.why('unchanged'), 'waiting: a new part 1', 'it waits');
select pg_temp.after('unchanged', '2 hours');
select matches(pg_temp.why('unchanged'), '^blocked: an earlier document had the same part 1;.*remember', 'and is then blocked');
update siding._messages set received_at = received_at - interval '2 hours';
select is(pg_temp.send('unchanged', '1c'), ' | 1a 2b 1c | ', 'a part of the next day does not complete it');
select siding.restart_order('orders', 'unchanged'), pg_temp.settle();
select is(pg_temp.stands('unchanged'), '[1a,2b] | 1c | ', 'a person can have it sent');

select is(pg_temp.after_monday('backlog', '1a 2b 1c 2c', false), ' | 1a 2b 1c 2c | ', 'two whole sets are not mixed');
select is(pg_temp.after_monday('return', '1b 2b 1a 2a 1c'), '[1b,2b] | 1a 2a 1c | ', 'a return to an older document is kept');

select pg_temp.use('{"kind": "assemble", "remember_ms": 0}');
select is(pg_temp.after_monday('off', '1a 2b'), '[1a,2b] |  | ', 'remember: 0s takes every part as new');

select pg_temp.use('{"kind": "linked", "parent_name": "p", "child_name": "c", "orphan_ms": 86400000}');
select pg_temp.send('linked', 'p0a c1a c2a l1 l2'), pg_temp.deliver('linked');
select count(pg_temp.send('linked', body)) from string_to_table('c1a p0a l1 p0b l1 l2 c2b', ' ') body;
select is(pg_temp.why('linked'), 'waiting: a new c linked1', 'in the linked form, a child may be a copy');
select is(pg_temp.send('linked', 'c1b'), '{p:p0b,c:[c1b,c2b]} |  | ', 'copies of a parent and a child give way, and links may repeat');
