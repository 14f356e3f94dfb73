-- The engine's: which records `siding import` has taken, so that it takes none twice. Only digests of their
-- identities, which name no group, so erase has nothing to do here, and an erased record does not come back.
create table siding._imported (
    route_id integer not null references siding._routes,
    digest   uuid not null,
    primary key (route_id, digest)
);
