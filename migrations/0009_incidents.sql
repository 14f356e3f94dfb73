-- Signs that messages were lost or reordered outside Siding, such as a database that has gone back in time.

drop function if exists siding._checkpoints;

alter table siding._routes add halt_reason text; -- with paused_at: Siding has stopped the route, and a person must resume it

alter table siding._streams
    add stepped_at   timestamptz, -- of its last step
    add inherited_at timestamptz; -- of the last step before the present holder's

-- The engine's. An incident is kept until its notice has been made and its history row has expired.
create table siding._incidents (
    route_id    integer not null references siding._routes,
    token       bigint not null, -- of the call that reported it, which may be sent twice
    kind        text not null constraint kind_is_known
                check (kind in ('database_rewound', 'records_removed', 'broker_reordered')),
    since       timestamptz not null, -- the span of time in doubt ends at noticed_at
    noticed_at  timestamptz not null,
    description text not null,
    is_told     boolean not null default false, -- a notice has been made of it
    primary key (route_id, token)
);
