-- When notices are made, and what they say. tests/system/test_notices.py sends them.
begin;
select no_plan();

-- One look by a process. Groups are stale after an hour, and a drain is overdue after a day.
create function pg_temp.look(at_once boolean default true) returns void
language sql return siding._make_notices(pg_temp.route(), '{webhook}', 3600000, 86400000, at_once);

-- Sends what is waiting. Returns the subjects, or the whole texts.
create function pg_temp.send(whole boolean default false) returns text
language plpgsql as $$
declare
    v_notice record;
    v_sent   text;
begin
    loop
        select * into v_notice from siding._claim_notice(pg_temp.route(), 'webhook', 60000);
        exit when not found;
        perform siding._settle_notice(v_notice.id, true);
        v_sent := concat_ws('; ', v_sent, case when whole then v_notice.body else split_part(v_notice.subject, ': ', 2) end);
    end loop;
    return v_sent;
end $$;

create function pg_temp.told(at_once boolean default true) returns text
language sql begin atomic select pg_temp.look(at_once); select pg_temp.send(); end;

select pg_temp.park('A1');
select is(pg_temp.told(false), null, 'a notice waits for a lull');
update siding._group_states set alert_at = now() - interval '4 seconds';
select is(pg_temp.told(false), '1 group is blocked', 'of three seconds');
select is(pg_temp.told(), null, 'and comes once');
select pg_temp.park('B1 C1');
update siding._group_states set alert_at = now() - interval '9 seconds' where group_id = pg_temp.group_of('B');
select is(pg_temp.told(false), '2 groups are blocked', 'without a lull it waits eight');

select pg_temp.park('D1');
select siding.release('orders', 'D');
select is(pg_temp.told(), null, 'a group that was released first is not told of');

select pg_temp.park('E1');
select pg_temp.look();
update siding._group_states set alert = 'blocked' where group_id = pg_temp.group_of('E');
select pg_temp.park('F1');
select is(pg_temp.told(), '2 groups are blocked', 'notices that wait are merged, and count a group once');

select pg_temp.park('G1');
select pg_temp.look();
select id as claimed from siding._claim_notice(pg_temp.route(), 'webhook', 60000) \gset
select is(pg_temp.send(), null, 'a notice that one process is sending goes to no other');
select siding._settle_notice(:claimed, false);
select ok(due_at between now() and clock_timestamp() + interval '1 second', 'a refused one is due again soon') from siding._notices;
update siding._notices set tries = 1000000;
select siding._settle_notice(:claimed, false);
select ok(due_at <= clock_timestamp() + interval '1 minute', 'and never after more than a minute') from siding._notices;
update siding._notices set due_at = now();
select is(pg_temp.send(), '1 group is blocked', 'it is not given up');

select pg_temp.park_all('{O''Brien}', '{x}', array['HTTP 422: ``` <!channel> <http://x|y>']);
select pg_temp.look();
select pg_temp.send(true) as text \gset
select alike(:'text'::text, '%SELECT siding.release(''orders'', ''O''''Brien'');%', 'a notice gives the statement to run');
select alike(:'text'::text, e'%```\nO''Brien: HTTP 422: ˋˋˋ &lt;!channel&gt; &lt;http://x|y&gt;\n```%', 'an error stays text in a chat');

update siding._groups set head_at = now() - interval '61 minutes' where key = 'A';
update siding._noticed set stale_at = '-infinity';
select is(pg_temp.told(), '1 group is stale', 'a group is stale after the time given');
update siding._noticed set stale_at = '-infinity';
select is(pg_temp.told(), null, 'once');

select siding._report(pg_temp.route(), 1, 'outage', 0, 60000, null, 'HTTP 503');
select is(pg_temp.told(), null, 'a blip is no outage');
update siding._processes set state_since = now() - interval '4 seconds';
select is(pg_temp.told(), 'the target is away', 'a longer one is');
select siding._report(pg_temp.route(), 1, 'running', 0, 60000, null, null);
select is(pg_temp.told(), null, 'a restart does not end it');
select siding._report(pg_temp.route(), 1, 'running', 0, 60000, 0, null);
select is(pg_temp.told(), 'the outage is over', 'a delivery does');

select siding._report(pg_temp.route(), 1, 'full', 0, 60000, null, null);
select is(pg_temp.told(), 'the error table is full', 'a full table is told of');
select is(pg_temp.told(), null, 'but not again within the hour');

update siding._routes set registered_at = now() - interval '2 days';
select is(pg_temp.told(), null, 'a continuous route needs no drain');
update siding._routes set scheduled_drain = true;
select siding._begin_run(pg_temp.route(), true);
select is(pg_temp.told(), 'the scheduled drain has not run', 'a scheduled one does, and a run for one group will not do');
select is(pg_temp.told(), null, 'that comes once a day');
update siding._noticed set overdue_at = now() - interval '25 hours';
select siding._begin_run(pg_temp.route(), false) as run \gset
select is(pg_temp.told(), null, 'until a drain has run');

update siding._drain_runs set seen_at = now() - interval '31 seconds' where id <> :run;
select is((select array_agg(outcome order by started_at) from siding.drain_runs), '{died,running}', 'a silent run has died');
