-- The history, its retention, and erase.
begin;
select no_plan();

-- Delivers whatever is ready.
create temporary sequence tokens;
create function pg_temp.drain() returns void
language plpgsql as $$
declare
    v_token bigint := nextval('tokens');
begin
    for v_round in 1..6 loop
        perform siding._round(pg_temp.route(), v_token, v_round, 60000, 0, false, 10, 0, 0, 0, 1000000, 1000000, null, null, false,
                              coalesce(array_agg(group_id), '{}'), array_agg(true), array_agg(identity), array_agg(null::jsonb),
                              array_agg(false), '{}')
        from siding._marked(v_token);
    end loop;
end $$;

create role audit_ann in role siding_operator;
select pg_temp.park('A1 B1 C1');
select pg_temp.id('B1') as b1, pg_temp.id('C1') as c1 \gset
set local session authorization audit_ann;
set local role siding_operator;
select siding.release('orders', 'A', 'account opened');
select siding.fix_text(:b1, '1', '7', 'wrong number');
update siding.parked_groups set state = 'ready', note = 'try now' where group_key = 'B';
select siding.skip_message(:c1, 'cancelled');
reset session authorization;
select pg_temp.drain();

select results_eq(
    'select group_key, actor, action, note, payload_before, payload_after from siding.history order by group_key, id',
    $$ values ('A', 'siding', 'park', 'HTTP 422: refused', null, null),
              ('A', 'audit_ann', 'release', 'account opened', null, null),
              ('A', 'siding', 'resolve', null, null, null),
              ('B', 'siding', 'park', 'HTTP 422: refused', null, null),
              ('B', 'audit_ann', 'fix', 'wrong number', pg_temp.body('B1'), pg_temp.body('B7')),
              ('B', 'audit_ann', 'release', 'try now', null, null),
              ('B', 'siding', 'resolve', null, null, null),
              ('C', 'siding', 'park', 'HTTP 422: refused', null, null),
              ('C', 'audit_ann', 'skip', 'cancelled', pg_temp.body('C1'), null),
              ('C', 'siding', 'resolve', null, null, null) $$,
    'release, fix and skip each name the real login, whatever its role, and end in a resolution');
select ok(bool_and(occurred_at between now() and clock_timestamp()), 'each row has its time') from siding.history;

select unnest(array[is(pg_temp.outcome(statement), 'SD016', 'not even the owner can ' || statement),
                    is(pg_temp.outcome(statement, 'audit_ann'), '42501', 'nor an operator')])
from unnest(array['update siding.history set actor = ''bob''', 'delete from siding.history',
                  'insert into siding.history (action) values (''fix'')']) statement;

-- Retention: 365 days of history, 30 of payloads.
select pg_temp.add_route('other');
select pg_temp.park('P1');
update siding._messages set received_at = received_at - interval '999 days';
insert into siding._history (occurred_at, action, route, note, payload_before, key, headers)
select now() - age * interval '1 day' - n * interval '1 second', 'skip', route, age, 'body', 'key', ''
from unnest('{29,31,366}'::integer[]) age, unnest('{orders,other}'::text[]) route, generate_series(1, 25) n;
insert into siding._drain_runs (route_id, one_group, started_at)
values (pg_temp.route(), false, now() - interval '400 days'), (pg_temp.route(), false, now() - interval '399 days');

select is((select array_agg(siding._prune(pg_temp.route(), 10)) from generate_series(1, 5)), '{10,10,10,10,0}', 'pruning goes in batches');
select results_eq($$ select route, note, count(*), count(payload_before) from siding.history where note ~ '^\d+$' group by 1, 2 order by 1, 2 $$,
                  $$ values ('orders', '29', 25::bigint, 25::bigint), ('orders', '31', 25, 0),
                            ('other', '29', 25, 25), ('other', '31', 25, 25), ('other', '366', 25, 25) $$,
                  'bodies go first, then rows, of that route only');
select is(pg_temp.groups(), 'P:blocked:1', 'what is still parked is never pruned');
select is((select array_agg(now() - started_at) from siding.drain_runs), '{399 days}', 'the last run of the drain stays');

-- The tables in which some column holds the word, as text or as bytes, or its digest.
create function pg_temp.traces(word text) returns setof text
language plpgsql as $$
declare
    v_table regclass;
    v_found boolean;
begin
    for v_table in select oid from pg_class where relnamespace = 'siding'::regnamespace and relkind in ('r', 'm') loop
        execute format('select exists (select from %s t where t::text ~ $1)', v_table) into v_found
        using concat_ws('|', word, encode(word::bytea, 'hex'), encode(sha256(word::bytea), 'hex'));
        if v_found then
            return next (select relname::text from pg_class where oid = v_table);
        end if;
    end loop;
end $$;

-- Zelda's data gets everywhere that data can: she was parked and resolved before, and is parked again.
update siding._routes set record_deliveries = true;
select pg_temp.park('Zelda1 Zelda2', 'HTTP 422: Zelda is unknown');
select siding.fix_text(pg_temp.id('Zelda1'), '1', '9', 'Zelda rang');
select siding.skip_message(pg_temp.id('Zelda2'), 'Zelda cancelled');
select siding.release('orders', 'Zelda', 'for Zelda');
select pg_temp.drain();
select pg_temp.park((select string_agg('Zelda' || n, ' ') from generate_series(1, 1010) n), 'HTTP 422: {"name": "xZeldax"}');
select pg_temp.park_one('Zelda''s', pg_temp.header('for', 'Zelda'), '') as keyless \gset
select siding.fix(:keyless, 'Zelda''s own', 'it is Zelda''s');
select siding.regroup(:keyless, 'Zelda', 'Zelda again');
update siding.parked_groups set note = 'ask Zelda' where group_key = 'Zelda';
select siding._make_notices(pg_temp.route(), '{email}', 3600000, 3600000, true);

select set_has($$ select pg_temp.traces('Zelda') $$,
               $$ select '_' || unnest('{groups,group_states,messages,holds,inbox,history}'::text[]) $$, 'the search finds data');
select count(*) as others from siding.history where group_key in ('A', 'B', 'C', 'P') \gset

select siding.erase('orders', 'Zelda', 'request 17');
set constraints all immediate; -- as the commit would
select pg_temp.drain();
select is_empty($$ select pg_temp.traces('Zelda') $$, 'erase leaves no trace in any table');
select unalike(body, '%Zelda%', 'nor in a notice that was waiting') from siding._claim_notice(pg_temp.route(), 'email', 0);
select matches(note || ': ' || detail, '^request 17: 1,011 parked messages and 12 history rows; message ids [0-9, ]+ and more$',
               'it leaves a receipt, of a bounded size')
from siding.history where action = 'erase';
select is((select count(*) from siding.history where group_key in ('A', 'B', 'C', 'P')), :others::bigint, 'and the other groups alone');
select is(pg_temp.groups(), 'P:blocked:1', 'parked or not');

select siding.erase('orders', 'B');
select results_eq($$ select actor, group_key, note, payload_before, payload_after from siding.history where action = 'fix' and actor = 'audit_ann' $$,
                  $$ values ('audit_ann', null::text, null::text, null::text, null::text) $$,
                  'a group that is no longer parked is erased too, but not who did what');
