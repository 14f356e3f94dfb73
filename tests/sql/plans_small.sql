-- A plan that was made for an empty inbox stays a probe for each message once a large batch has filled it.
-- It commits, because VACUUM cannot run in a transaction.
\ir support/reads.sql
select plan(2);

create procedure pg_temp.fill_inbox(count integer)
language sql
begin atomic
    insert into siding._inbox (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, headers, edited)
    select pg_temp.route(), 'A', sha256('A'), nextval('siding._messages_id_seq'), gen_random_uuid(), -1, -1, -1, '', '', false
    from generate_series(1, count);
end;

vacuum analyze siding._inbox;
call pg_temp.fill_inbox(1);
select siding._take_inbox(r) from siding._routes r;
call pg_temp.fill_inbox(30000);

begin;
select pg_temp.tuples_read() as before \gset
select is(siding._take_inbox(r), 1000::bigint, 'a move takes a thousand messages') from siding._routes r;
select cmp_ok(pg_temp.tuples_read() - :before, '<', 20000::numeric, 'and does not read the rest');
commit;
