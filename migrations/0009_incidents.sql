-- Signs that messages were lost or reordered outside Siding, such as a database that has gone back in time.

drop function if exists siding._checkpoints;
drop function if exists siding._report;
drop function if exists siding._take_due;

alter table siding._routes
    add halt_reason text,        -- with paused_at: Siding has stopped the route, and a person must resume it
    add rewound_at  timestamptz; -- of the last rewind after which the source could not be read again

alter table siding._streams
    add stepped_at   timestamptz, -- of its last step by a holder that has written a checkpoint
    add inherited_at timestamptz; -- stepped_at, as the present holder found it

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

alter table siding._notices
    add description text, -- of an incident
    drop constraint kind_is_known,
    add constraint kind_is_known check (kind in (
        'blocked', 'attempts', 'stale', 'outage', 'outage_ended', 'throttled', 'full', 'drain_overdue',
        'database_rewound', 'records_removed', 'broker_reordered', 'reading_fails'));

alter table siding._noticed add throttled_at timestamptz not null default '-infinity';

-- The engine's. Each connection counts its commits here and in its own memory, so it can tell when some are gone.
create table siding._witnesses (
    route_id     integer not null,
    token        bigint not null,
    commit_count bigint not null,
    seen_at      timestamptz not null,
    primary key (route_id, token)
) with (fillfactor = 30);

alter table siding._processes
    add witness bigint, -- of the connection that reports
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('running', 'throttled', 'maintenance', 'outage', 'full'));

-- Names this copy of the database. It changes with a promotion, a recovery to a point in time, the restore of a dump and
-- pg_upgrade, and not with a restart. Until a promoted server's first checkpoint, only the recovery has its new timeline.
create function siding._lineage() returns text
language sql volatile
return concat_ws('/',
    (pg_control_system()).system_identifier,
    greatest((pg_control_checkpoint()).timeline_id, (pg_control_recovery()).min_recovery_end_timeline),
    (select oid from pg_database where datname = current_database()),
    'siding._routes'::regclass::oid);

alter table siding._route_activity
    add lineage           text not null default siding._lineage(),
    add server_started_at timestamptz not null default pg_postmaster_start_time(), -- of the server that has that lineage
    add awaited_witnesses bigint[], -- after a change of lineage: those that have yet to say whether their commits are there
    add awaited_since     timestamptz;

-- What people have done to keep a message from being sent as its source has it. See siding._last_intervention.
create index _history_interventions on siding._history (route, occurred_at)
where action in ('hold', 'fix', 'skip', 'erase', 'pause') and (actor <> 'siding' or note is distinct from 'retry.on_exhausted');
