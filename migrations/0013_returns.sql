alter table siding._streams
    add awaits_returns_since timestamptz; -- see siding._awaits_returns_since
create index on siding._streams (route_id) where awaits_returns_since is not null;
