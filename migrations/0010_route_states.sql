-- The evidence from which a route's state is told (see sql/2_engine/troubles.sql), and the signs that messages were lost or
-- reordered outside Siding, such as a database that has gone back in time.

-- The engine's. An incident is kept for as long as its row in the history.
create table siding._incidents (
    route_id    integer not null references siding._routes,
    token       bigint not null, -- of the call that reported it, which may be sent twice
    kind        text not null constraint kind_is_known
                check (kind in ('database_rewound', 'records_removed', 'broker_reordered', 'reading_fails')),
    noticed_at  timestamptz not null,
    description text not null,
    has_halted  boolean not null,
    is_told     boolean not null default false, -- a notice has been made of it
    primary key (route_id, token)
);

-- The engine's. Each connection counts its commits here and in its own memory, so it can tell when some are gone.
create table siding._witnesses (
    route_id     integer not null,
    token        bigint not null,
    commit_count bigint not null,
    seen_at      timestamptz not null,
    primary key (route_id, token)
) with (fillfactor = 30);

-- Names this copy of the database. It changes with a promotion, a recovery to a point in time, the restore of a dump and
-- pg_upgrade, and not with a restart. Until a promoted server's first checkpoint, only the recovery has its new timeline.
create function siding._lineage() returns text
language sql volatile
return concat_ws('/',
    (pg_control_system()).system_identifier,
    greatest((pg_control_checkpoint()).timeline_id, (pg_control_recovery()).min_recovery_end_timeline),
    (select oid from pg_database where datname = current_database()),
    'siding._routes'::regclass::oid);

alter table siding._processes
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('running', 'throttled', 'maintenance', 'outage', 'full', 'stopped')),
    add witness             bigint,      -- of the connection that reports
    add listed              text[],      -- the topics or queues in its file
    add read_since          timestamptz, -- with the next, the span of the whole route, as this process last worked it out
    add read_through        timestamptz,
    add read_at             timestamptz, -- when that was
    add cause               text,        -- of an outage or a stop
    add delivered_at        timestamptz, -- when it last reported a delivery
    add has_streams         boolean not null default false, -- it owns a partition or a queue, so its lag is part of the route's
    add source_fault        text,        -- why it cannot read its broker or listen for pushes
    add source_since        timestamptz,
    add source_is_assigned  boolean not null default false, -- it owns what it cannot read, so no other process can step in
    add target_silent_since timestamptz, -- since when it has had requests open, and none has ended
    add source_silent_since timestamptz, -- since when its pull has been waiting for an answer
    add source_timeout      interval;    -- for how long that pull will wait

alter table siding._route_activity
    add lineage           text not null default siding._lineage(),
    add server_started_at timestamptz not null default pg_postmaster_start_time(), -- of the server that has that lineage
    add awaited_witnesses bigint[], -- after a change of lineage: those that have yet to say whether their commits are there
    add awaited_since     timestamptz,
    add no_rows           bigint not null default 0, -- counts the statements that touched no row
    add last_error_at     timestamptz,
    add troubled_at       timestamptz, -- when a report last found the route in one of the states of siding._troubles
    -- The streak: the failures since the target last accepted a message from any process.
    add streak_at         timestamptz, -- of the latest one
    add streak_cause      text,        -- likewise
    add streak_groups     jsonb not null default '{}', -- a few of the groups, by tags, each with whether it failed for good
    add streak_state      text constraint streak_state_is_known check (streak_state in ('outage', 'failing')),
    add streak_since      timestamptz, -- since when they have pointed to the target; null while they may be the groups' own
    -- Why a process that should run the route does not.
    add stop_cause        text,
    add stop_since        timestamptz,
    add stop_until        timestamptz, -- unless it is said again
    -- The latest witnesses whose lost commits have had their incident. A process's file may still name one of them.
    add lost_witnesses    bigint[] not null default '{}';

-- The engine's: the troubles of which a notice has told, until another has told of their end.
create table siding._told_troubles (
    route_id integer not null references siding._routes,
    subject  text not null constraint subject_is_known check (subject in ('process', 'target', 'source', 'files', 'intake')),
    state    text not null,
    since    timestamptz not null,
    quiet_at timestamptz, -- since when there has been no sign of it
    primary key (route_id, subject)
);
insert into siding._told_troubles select route_id, 'target', 'outage', outage_at from siding._noticed where outage_at is not null;

alter table siding._noticed
    drop outage_at,
    add throttled_at timestamptz not null default '-infinity',
    add set_aside_at timestamptz not null default now() - interval '1 hour'; -- of the last file of which a notice has told

alter table siding._notices
    add description text, -- of an incident
    drop constraint kind_is_known,
    add constraint kind_is_known check (kind in (
        'blocked', 'attempts', 'stale', 'throttled', 'full', 'drain_overdue', 'file_set_aside', 'intake_failing',
        'outage', 'outage_ended', 'failing', 'failing_ended', 'source_away', 'source_away_ended', 'stopped', 'stopped_ended',
        'database_rewound', 'records_removed', 'broker_reordered', 'reading_fails'));

alter table siding._minutes
    add parked_peak bigint,      -- the highest count after the first
    add count_at    timestamptz; -- when the parked messages are next counted

-- The engine's: what has come by enqueue, until a report hands it to a process's counters. See siding._count_arrivals.
create table siding._arrivals (
    route_id integer not null,
    id       bigint generated always as identity,
    tally    bytea not null,
    primary key (route_id, id)
);
