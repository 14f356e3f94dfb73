-- The engine's: each version of a file that was seen complete while its route waited for a refused one.
create table siding._waiting_files (
    id          bigint generated always as identity primary key,
    route_id    integer not null references siding._routes,
    name        bytea not null,
    inode       text,
    modified_ns bigint not null,
    size        bigint not null,
    digest      bytea not null,
    copy_name   bytea, -- in the folder `waiting`, among the files that lie aside
    why_no_copy text,
    has_later   boolean not null default false, -- another version of its name was noted since, even if that one is forgotten
    noted_at    timestamptz not null default clock_timestamp()
);
create index on siding._waiting_files (route_id, name, id);
create index on siding._waiting_files (route_id, inode);
create index on siding._waiting_files (route_id) where copy_name is not null;

alter table siding._files
    add passed_count bigint not null default 0; -- how many of record_count were not taken, since a shorter form of it was skipped
create index on siding._files (route_id, take_number);
