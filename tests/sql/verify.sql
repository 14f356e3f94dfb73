-- What a new primary does about leases and requests whose record it may have lost.
begin;
select plan(8);

-- The process with witness 7 asks, and remembers so many commits.
create function pg_temp.verify(commit_count bigint) returns text
language sql
return (select verdict from siding._verify(pg_temp.route(), 99, '{7}', array[commit_count], 0, 60000, 0, 0, '[]'));

select pg_temp.step(1, 1, 'acquire'), pg_temp.step(1, 2, 'renew', '{A1}', takeover_ms => -1);
insert into siding._processes (route_id, token, state, state_since, expires_at, witness)
values (pg_temp.route(), 1, 'running', now(), now() + '1 hour', 7);
update siding._route_activity set lineage = 'the old primary';

select is(pg_temp.verify(0), 'sound', 'a failover that has lost no counted commit is no rewind');
select is(pg_temp.step(2, 1, 'acquire'), 'not_owned', 'a lease that seems to have lapsed may have lost its renewal, and is not taken');
select is(pg_temp.step(1, 3, 'renew'), 'applied', 'its owner goes on');

select is(pg_temp.verify(1), 'rewound', 'a missing commit is a rewind');
select is(pg_temp.step(1, 4, 'renew'), 'not_owned', 'which ends the lease');
select is(pg_temp.round(10, 1), '', 'and makes the parked groups wait too');

-- Kafka's stamp shows the same rewind to each owner, until one of them has written a checkpoint.
create function pg_temp.count_after_stamp(token bigint) returns bigint
language plpgsql as $$
begin
    update siding._streams set free_at = null;
    perform pg_temp.step(token, 1, 'acquire'), siding._note_incident(pg_temp.route(), token, 'database_rewound', 'q', 'a stamp');
    return (select count(*) from siding._incidents);
end $$;
-- now() stands still in a transaction, so the earlier events are moved back.
update siding._incidents set noticed_at = now() - interval '1 minute';
update siding._streams set stepped_at = now() - interval '2 minutes', free_at = null;
select pg_temp.step(2, 2, 'acquire'), pg_temp.step(2, 3, 'renew');
select is(pg_temp.count_after_stamp(3), 1::bigint, 'an owner that leaves before its first checkpoint makes no second incident');
select pg_temp.step(3, 2, 'renew', checkpoint => 'new');
select is(pg_temp.count_after_stamp(4), 2::bigint, 'a stamp that is ahead of a later checkpoint is a new rewind');
