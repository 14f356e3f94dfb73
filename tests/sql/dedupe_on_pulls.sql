-- A pull renews the ids that it lists, and forgets one only when a whole pull has shown that it is gone.
\ir support/policies.sql
select no_plan();

select pg_temp.use('{"kind": "arrival", "dedupe_ms": 3600000}');
insert into siding._feeds (route_id, resets) select id, resets from siding._routes;

create function pg_temp.pass(span interval) returns void
language sql
begin atomic
    update siding._dedupe_ids set expires_at = expires_at - span;
    update siding._feeds set listed_at = listed_at - span;
    select siding._prune_policy(id, 100) from siding._routes;
end;

create function pg_temp.sent(bodies text) returns text
language plpgsql as $$
declare
    v_line text := split_part(pg_temp.send('ids', bodies), ' |', 1);
begin
    perform pg_temp.deliver('ids');
    return v_line;
end $$;

create function pg_temp.use_source(kind text, has_files boolean) returns void
language sql
begin atomic
    update siding._routes set traits = jsonb_populate_record(traits, jsonb_build_object('type', kind, 'reads_files', has_files));
end;

select pg_temp.use_source('queue', false), pg_temp.sent('1a'), pg_temp.pass('40 minutes');
select is(pg_temp.sent('1a'), '', 'a broker''s copy is dropped');
select pg_temp.pass('40 minutes');
select is(pg_temp.sent('1a'), '1a', 'and does not renew its id');
select pg_temp.use_source('feed', true), pg_temp.pass('2 hours');
select is(pg_temp.sent('1a'), '1a', 'the ids of files expire by time alone too');

select pg_temp.use_source('feed', false), pg_temp.sent('2a'), pg_temp.pass('1 week');
select is(pg_temp.sent('1a 3a'), '3a', 'a pull that was stopped for longer than the span still knows its ids');
update siding._feeds set listed_at = now();
select pg_temp.pass('50 minutes');
select is((select count(*) from siding._dedupe_ids), 2::bigint, 'an expired id that a whole pull has not listed is removed');

create temporary view id_row as select ctid::text || xmax::text as state from siding._dedupe_ids where digest = md5('ids1')::uuid;
create temporary table id_row_before as table id_row;
select is(pg_temp.sent('1a 2a 3a'), '2a', 'and is new if it comes back');
select results_eq('table id_row', 'table id_row_before', 'an id that was renewed within the span is neither written nor locked');

select pg_temp.pass('59 minutes');
update siding._feeds set listed_at = now();
select is(pg_temp.sent('1a 3a'), '', 'an id lasts for the span after its last sighting');
update siding._routes set resets = resets + 1;
select is(pg_temp.sent('1a'), '1a', 'a reset forgets it');
