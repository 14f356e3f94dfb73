-- Replica identities, and what tells one route from another.

-- In a database with a FOR ALL TABLES publication, PostgreSQL refuses to update or delete in a table that has neither a
-- primary key nor this setting. It does not suit a table with a generated column, which PostgreSQL 18 would then refuse.
alter table siding._schema replica identity full;
alter table siding._erasures replica identity full;
alter table siding._traffic replica identity full;

drop function if exists siding._register;

alter table siding._routes
    add identity_name text, -- the name that it had first, once it has been renamed; idempotency keys are made from it
    add former_names  text[] not null default '{}',
    add is_renaming   boolean not null default false; -- a transaction from before the rename may still write its old name

-- The engine's: what each route has been set to read. Files can list different queues for one route, so rows are added
-- and seldom removed. engine/config/footprint.h says what the values are. None of them is a secret.
create table siding._inputs (
    route_id       integer not null references siding._routes,
    name           text not null,
    address        text not null,
    consumer_group text,
    target         text, -- as it was when the input was last registered; if null, neither it nor the address is known
    is_given_up    boolean not null default false, -- another route has taken it over
    primary key (route_id, name, address)
);

-- Until now only the leases have told what a route reads. A partition's is named TOPIC/NUMBER.
insert into siding._inputs (route_id, name, address, consumer_group)
select distinct r.id, case r.source when 'kafka' then split_part(s.name, '/', 1) else s.name end, '', r.consumer_group
from siding._routes r join siding._streams s on s.route_id = r.id
where r.source in ('kafka', 'rabbitmq') and not r.dropped;
