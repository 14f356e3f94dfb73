-- What is wrong with each route, by the evidence of all its processes. The view `routes` and the notices both read it here.

create or replace view siding._live_processes as
select route_id, token, state, state_since, cause, lag, has_streams, delivered_at, listed, source_fault, source_since, source_is_assigned,
       target_silent_since, source_silent_since, source_timeout
from siding._processes
where expires_at > clock_timestamp();

-- A process's fault is not the route's if another process can read all that it should have read.
create or replace view siding._source_faults as
select p.route_id, p.source_fault as cause, p.source_since as since
from siding._live_processes p
where p.source_fault is not null
  and (p.source_is_assigned or not exists (select from siding._live_processes other
                                           where other.route_id = p.route_id and other.state <> 'stopped'
                                             and other.source_fault is null and other.listed @> p.listed))
union all
select f.route_id, f.fault, f.fault_since
from siding._feeds f join siding._routes r on r.id = f.route_id
where f.fault is not null and not f.has_refused and (r.traits).type = 'feed';

-- A route has a lag only if every process knows its own part.
create or replace view siding._lags as
select p.route_id, sum(p.lag)::bigint as lag
from siding._live_processes p
where not exists (select from siding._source_faults f where f.route_id = p.route_id)
group by p.route_id
having not bool_or(p.has_streams and p.lag is null);

-- Files that were set aside and not made up for. Unless a person skips it, each counts for a day,
-- and after that until another file comes.
create or replace view siding._unsent_files as
select f.route_id, f.name,
       concat_ws('; ', f.error, f.whereabouts,
                 (select format('a later file is lost, %s: %s', siding._readable(w.name), w.why_no_copy) from siding._waiting_files w
                  where w.route_id = f.route_id and w.copy_name is null and w.has_later
                  order by w.id limit 1)) as error,
       f.ended_at, f.is_archived
from siding._routes r
join siding._files f on f.route_id = r.id and f.resets = r.resets and f.state = 'set aside'
where (r.traits).reads_files
  and f.ended_at >= least(now() - interval '24 hours', (select max(ended_at) from siding._files where route_id = r.id))
  and not exists (select from siding._files later
                  where later.route_id = r.id and later.name = f.name and later.ended_at > f.ended_at
                    and (later.state = 'done' or later.awaited_copy is not null));

-- Requests that have been open for a while, with none answered. A delivery by another process is an answer too. The wait is a little
-- over the targets' default timeout, so that what hangs there is an outage straight away.
create or replace view siding._silences as
select p.route_id, s.side, s.since, p.source_timeout,
       format('no answer for %s s from the %s', floor(extract(epoch from clock_timestamp() - s.since)), s.side) as cause
from siding._live_processes p,
     lateral (select 'source', p.source_silent_since
              union all
              select 'target', greatest(p.target_silent_since,
                                        (select max(other.delivered_at) from siding._live_processes other
                                         where other.route_id = p.route_id and other.token <> p.token))
              where p.target_silent_since is not null) s (side, since)
where s.since < clock_timestamp() - interval '12 seconds';

-- A trouble is the route's state from `shows_at`, and is worth a notice from `tells_at`. Until then it may be a blip.
create or replace view siding._troubles (route_id, subject, state, cause, since, shows_at, tells_at) as
-- No process runs the route. Unless one of them says why, there is nobody to send a notice either.
select a.route_id, 'process', 'stopped', stop.cause, coalesce(stop.state_since, a.last_seen_at, stop.noted_since),
       '-infinity'::timestamptz, stop.noted_since + interval '3 seconds'
from siding._route_activity a
left join lateral (select p.cause, p.state_since, p.state_since from siding._live_processes p where p.route_id = a.route_id
                   union all
                   select a.stop_cause, null, a.stop_since where a.stop_until > clock_timestamp()
                   order by 2 limit 1) stop (cause, state_since, noted_since) on true
where not exists (select from siding._live_processes p where p.route_id = a.route_id and p.state <> 'stopped')
union all
-- A breaker is open. It stays so in a process that has nothing left to try, so another's delivery then overrules it.
select p.route_id, 'target', 'outage', p.cause, p.state_since, '-infinity', p.state_since + interval '3 seconds'
from siding._live_processes p
where p.state = 'outage'
  and (p.lag > 0 or not exists (select from siding._live_processes other
                                where other.route_id = p.route_id and other.state <> 'outage' and other.delivered_at > p.state_since))
union all
-- Nothing is accepted. See siding._note_answers.
select a.route_id, 'target', a.streak_state, a.streak_cause, a.streak_since,
       a.streak_since + interval '8 seconds', a.streak_since + interval '8 seconds'
from siding._route_activity a
where a.streak_state is not null
union all
-- The route's only group is blocked, of which a notice has told already.
select r.id, 'target', 'failing', coalesce(a.streak_cause, 'its only group is blocked'), coalesce(a.streak_at, t.head_at), '-infinity', null
from siding._routes r
join siding._route_activity a on a.route_id = r.id,
     lateral (select head_at from siding._group_totals where route_id = r.id and state = 'blocked' and r.group_by = 'none' limit 1) t
where r.group_by = 'none'
union all
select f.route_id, 'source', 'source_away', f.cause, f.since, f.since + interval '8 seconds', f.since + interval '8 seconds'
from siding._source_faults f
union all
-- The source can be read, but its content cannot be accepted.
select f.route_id, 'intake', 'failing', f.fault, f.fault_since, f.fault_since + interval '8 seconds', f.fault_since + interval '8 seconds'
from siding._feeds f join siding._routes r on r.id = f.route_id
where f.fault is not null and f.has_refused and (r.traits).type = 'feed'
union all
-- A timeout above its default, which for a pull is a minute, says that long waits are expected. They are then only `slow`, and
-- worth no notice.
select s.route_id, case when is_away then 'source' else 'answer' end, case when is_away then 'source_away' else 'slow' end,
       s.cause, s.since, '-infinity', case when is_away then s.since end
from siding._silences s, lateral (select s.side = 'source' and s.source_timeout <= interval '1 minute') verdict (is_away)
union all
-- After a rewind, every group is in doubt for a while.
select d.route_id, 'answer', 'slow',
       format('the target may still apply requests of which the database has lost the record, so nothing is sent until %s',
              siding._word_time(d.ends_at)), rewind.noticed_at, '-infinity', null
from siding._routes r,
     lateral (select * from siding._doubts where route_id = r.id and group_tag = '' and ends_at > clock_timestamp() limit 1) d,
     lateral (select noticed_at from siding._incidents where route_id = r.id and kind = 'database_rewound'
              order by noticed_at desc limit 1) rewind
union all
-- Later batches wait for one that cannot be split, of which a notice has told already.
select r.id, 'batches', 'failing', s.last_error, (select head_at from siding._groups where id = s.group_id), '-infinity', null
from siding._routes r,
     lateral (select id from siding._groups where route_id = r.id and key_hash = sha256('(unsplit)')
              union all
              (select group_id from siding._group_states where route_id * 1 = r.id and backlog = 0 and due_at is null limit 100)) b (id),
     lateral (select * from siding._group_states where group_id = b.id and state = 'blocked' limit 1) s
where r.splits and r.waits_for_refused
union all
select f.route_id, 'files', 'failing',
       format('the file %s was %s: %s', siding._readable(f.name), case when f.is_archived then 'set aside' else 'refused' end, f.error),
       f.ended_at, '-infinity', f.ended_at
from siding._unsent_files f;

-- Notes the time for `state_since`, because a route has been running only since its last trouble.
create or replace function siding._note_troubled(p_route integer) returns void
language plpgsql as $$
begin
    update siding._route_activity set troubled_at = clock_timestamp()
    where route_id = p_route and exists (select from siding._troubles t where t.route_id = p_route and t.shows_at <= clock_timestamp());
end $$;
