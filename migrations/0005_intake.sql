-- Sources without a broker, and `split`.

alter table siding._routes
    add source text,
    add splits boolean not null default false;

-- The parts of a message that the drain has split come this way too.
alter table siding._inbox
    add failure jsonb,
    add reading jsonb;

-- The engine's: the lease and the progress of a route that pulls or reads files.
create table siding._feeds (
    route_id    integer primary key references siding._routes,
    resets      integer not null,
    token       bigint,
    version     bigint, -- changes with each commit, so that none applies twice
    free_at     timestamptz not null default '-infinity',
    started_at  timestamptz, -- of the last pull
    ended_count bigint not null default 0,
    -- Of a pull that has not ended.
    run         bigint,
    page        bigint not null default 0,
    cursor      text,
    retry_at    timestamptz,
    watermark   text
) with (fillfactor = 30);

-- The engine's. A row is what keeps a file from being sent twice, so retention leaves it.
create table siding._files (
    id            bigint generated always as identity primary key,
    route_id      integer not null references siding._routes,
    resets        integer not null,
    name          bytea not null,
    digest        bytea not null,
    size          bigint not null,
    state         text not null constraint state_is_known check (state in ('reading', 'done', 'set aside')),
    record_count  bigint not null default 0,
    dropped_count bigint not null default 0,
    repeat_count  bigint not null default 0,
    error         text,
    started_at    timestamptz not null default clock_timestamp(),
    ended_at      timestamptz,
    unique (route_id, digest, resets, name)
);
create index on siding._files (route_id) where state = 'reading';

-- The engine's: the Idempotency-Keys of pushes, and their bodies, as digests.
create table siding._pushes (
    route_id   integer not null,
    key        bytea not null,
    body       bytea not null,
    expires_at timestamptz not null,
    primary key (route_id, key)
);
create index on siding._pushes (route_id, expires_at) where expires_at is not null;
