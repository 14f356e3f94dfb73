-- The spelling of keys is written in SQL, where libFuzzer cannot reach, so seeded random input stands in for it.
begin;
select plan(5);
select setseed(0.5);

create temp table pieces as
select array['\x00', '\x0a', '\x1b', '\x20', '\x27', '\x5c', '\x5c78', '\x30', '\x41', '\x66', '\x7f', '\xff', '\xc3', '\xc3a9',
             '\xc285', '\xc2a0', '\xeda080', '\xf09f9880', '\x286e6f206b657929']::bytea[] as list;

create temp table keys as
select key, siding._spelling(key) as spelling
from (select distinct (select coalesce(string_agg(list[1 + floor(random() * cardinality(list))::integer + 0 * i], ''), '')
                       from generate_series(1, n % 6) i) as key
      from pieces, generate_series(1, 20000) n) drawn;

select cmp_ok(count(*), '>', 5000::bigint, 'the keys are varied') from keys;
select is_empty($$select key from keys where siding._key(spelling) is distinct from key$$, 'every key comes back');
select is(count(distinct spelling), count(*), 'no two keys share a spelling') from keys;
select is_empty($$select key from keys where spelling ~ '[\u0001-\u001f\u007f-\u009f]|^ | $|^$'$$,
                'a spelling is one visible line');
select is_empty($$select key from keys where siding._utf8(key) is not null and siding._key(siding._utf8(key)) is null$$,
                'any text that a person types names some key');
