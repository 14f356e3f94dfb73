-- The evidence from which a route's state is told. See sql/2_engine/troubles.sql.

drop function if exists siding._report, siding._feed_release, siding._add_notice;

alter table siding._processes
    add cause          text,        -- of an outage or a stop
    add delivered_at   timestamptz, -- when it last reported a delivery
    add has_streams    boolean not null default false, -- it holds a partition or a queue, so its lag is part of the route's
    add source_fault   text,        -- why it cannot read its broker or listen for pushes
    add source_since   timestamptz,
    add source_is_held boolean not null default false, -- it holds what it cannot read, so no other process can step in
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('running', 'throttled', 'maintenance', 'outage', 'full', 'stopped'));

alter table siding._route_activity
    add last_error_at timestamptz,
    add troubled_at   timestamptz, -- when a report last found the route in one of the states of siding._troubles
    -- The streak: the failures since the target last accepted a message from any process.
    add streak_at     timestamptz, -- of the latest one
    add streak_cause  text,        -- likewise
    add streak_groups jsonb not null default '{}', -- a few of the groups, by tags, each with whether it failed for good
    add streak_state  text constraint streak_state_is_known check (streak_state in ('outage', 'failing')),
    add streak_since  timestamptz, -- since when they have pointed to the target; null while they may be the groups' own
    -- Why a process that should run the route does not.
    add stop_cause    text,
    add stop_since    timestamptz,
    add stop_until    timestamptz; -- unless it is said again

alter table siding._feeds
    add turn_at       timestamptz, -- when the latest turn began
    add fault         text,        -- why the latest turn failed, unless one has succeeded since
    add fault_since   timestamptz;

create index _files_ended on siding._files (route_id, ended_at) where ended_at is not null;
create index _files_set_aside on siding._files (route_id, ended_at) where state = 'set aside';

-- The engine's: the troubles of which a notice has told, until another has told of their end.
create table siding._told_troubles (
    route_id integer not null references siding._routes,
    subject  text not null constraint subject_is_known check (subject in ('process', 'target', 'source', 'files')),
    state    text not null,
    since    timestamptz not null,
    quiet_at timestamptz, -- since when there has been no sign of it
    primary key (route_id, subject)
);
insert into siding._told_troubles select route_id, 'target', 'outage', outage_at from siding._noticed where outage_at is not null;

alter table siding._noticed
    drop outage_at,
    add set_aside_at timestamptz not null default now() - interval '1 hour'; -- of the last file of which a notice has told

alter table siding._notices
    drop constraint kind_is_known,
    add constraint kind_is_known check (kind in (
        'blocked', 'attempts', 'stale', 'throttled', 'full', 'drain_overdue', 'file_set_aside',
        'outage', 'outage_ended', 'failing', 'failing_ended', 'source_away', 'source_away_ended', 'stopped', 'stopped_ended',
        'database_rewound', 'records_removed', 'broker_reordered', 'reading_fails'));

-- The engine's: what has come by enqueue, until a report hands it to a process's counters. See siding._count_arrivals.
create table siding._arrivals (
    route_id integer not null,
    id       bigint generated always as identity,
    tally    bytea not null,
    primary key (route_id, id)
);
