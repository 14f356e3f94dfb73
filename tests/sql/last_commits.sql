-- Which of the commits in a state directory show a rewind.
begin;
select plan(16);

create function pg_temp.ms(at timestamptz) returns bigint
language sql
return floor(1000 * extract(epoch from at));

-- A new process asks, with a file that has this commit. Gives the incident's text.
create function pg_temp.verify(token bigint, commit_count bigint, at timestamptz, intervened_ms bigint = 0, origin jsonb = '{}')
returns text
language sql
return (select description from siding._verify(
    pg_temp.route(), (random() * 1e15)::bigint, '{}', '{}', 0, 0, 0, 0,
    jsonb_build_array(jsonb_build_object('origin', siding._commit_origin(pg_temp.route()) || origin, 'token', token,
                                         'commit_count', commit_count, 'committed_ms', pg_temp.ms(at), 'intervened_ms', intervened_ms))));

create procedure pg_temp.forget_incidents()
language sql as $$
    delete from siding._incidents;
    update siding._routes set paused_at = null, halt_reason = null;
$$;

update siding._routes set history_ms = 3600000;
insert into siding._witnesses values (pg_temp.route(), 1, 5, now() - interval '40 days');

select is(pg_temp.verify(1, 5, now() - interval '40 days'), null, 'a commit that is there is no rewind, however old');
select is(pg_temp.verify(2, 1, now(), origin => '{"registered_at": "2001-01-01", "schema": "1/2/3"}'), null,
          'nor is a commit of another database');
select siding._prune(pg_temp.route(), 100);
select alike(pg_temp.verify(2, 1, now() - interval '39 days'), '%lacks commits%goes on%',
             'a restore after a stop of weeks is noticed, although another process has pruned first');
select is(pg_temp.verify(2, 1, now() - interval '39 days'), null, 'the same file makes no second incident');
select is(pg_temp.verify(3, 1, now() - interval '39 days'), null, 'nor does that of another machine');
update siding._incidents set noticed_at = now() - interval '38 days';
select siding._prune(pg_temp.route(), 100);
select is(pg_temp.verify(3, 1, now() - interval '39 days'), null, 'even once the history has forgotten the incident');

insert into siding._witnesses values (pg_temp.route(), 4, 5, now() - interval '20 days'), (pg_temp.route(), 5, 5, now());
select siding._prune(pg_temp.route(), 100);
select results_eq('select token from siding._witnesses order by 1', '{4,5}'::bigint[], 'old witnesses are pruned');
select is_empty('select from siding._incidents', 'and so are old rewinds');
select is(pg_temp.verify(1, 5, now() - interval '40 days'), null, 'a machine that was stopped for weeks misses no pruned commit');

select alike(pg_temp.verify(5, 6, now() + interval '1 day'), '%lacks commits%', 'a commit from after the database''s clock is missed');
select is(pg_temp.verify(5, 6, now() + interval '1 day'), null, 'and only once');

call pg_temp.forget_incidents();
delete from siding._witnesses;
select alike(pg_temp.verify(6, 1, now() - interval '1 minute', origin => '{"registered_at": "2001-01-01 00:00Z"}'),
             '%from 2001-01-01%', 'a schema that has lost the route''s registration is in doubt from then on');

call pg_temp.forget_incidents();
select siding.hold('orders', 'A');
select alike(pg_temp.verify(7, 1, now(), siding._last_intervention(pg_temp.route())), '%goes on%', 'a hold that has survived halts nothing');
call pg_temp.forget_incidents();
select alike(pg_temp.verify(8, 1, now(), pg_temp.ms(now() - interval '2 hours')), '%goes on%', 'nor does one that has been pruned');
select alike(pg_temp.verify(9, 1, now(), pg_temp.ms(now() - interval '1 minute')), '%a person''s hold%is halted%',
             'a lost one halts the route, although there is a later one, and an incident that has not halted it');
select is((select count(*) from siding._incidents where has_halted), 1::bigint, 'once');
