-- What the console's charts and `siding status` show of a route's recent past.

-- The engine's. A day is kept.
create table siding._minutes (
    route_id  integer not null,
    minute    timestamptz not null,
    delivered bigint not null,
    failed    bigint not null,
    lag       bigint,
    parked    bigint not null,
    primary key (route_id, minute)
) with (fillfactor = 70);

-- The engine's: where each process's latest messages came from.
create table siding._traffic (
    route_id   integer not null,
    token      bigint not null,
    kind       text not null constraint kind_is_known check (kind in ('total', 'group', 'stream')),
    name       bytea,   -- the group's key, the topic or the queue
    partition  integer, -- -1 for a queue
    per_second double precision not null,
    seen_at    timestamptz not null,
    foreign key (route_id, token) references siding._processes on delete cascade
);
create index on siding._traffic (route_id, token);

alter table siding._routes add erased_at timestamptz; -- of any group
