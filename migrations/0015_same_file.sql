-- A file is compared with the latest one of its name, so the same content can have several rows. A file that grows keeps its row.

drop function if exists siding._feed_file;

alter table siding._files
    drop constraint _files_route_id_digest_resets_name_key,
    add turn           bigint,                    -- higher for a file that was taken later
    -- The first two go into the idempotency keys of its records.
    add first_digest   bytea,                     -- of its content before it grew
    add occurrence     bigint not null default 1, -- counts the files of its name that started with that content
    add records_digest bytea,                     -- of the records that have been taken in, if known
    add first_name     bytea,                     -- from before it was rotated; its messages keep that
    add inode          text,                      -- its number and time of birth, if known
    add modified_ns    bigint,                    -- the time of its last change, if known
    add is_growing     boolean not null default false, -- it is in the directory, and more may be appended to it
    add is_archived    boolean not null default false,
    add is_rotated     boolean not null default false, -- it goes on in a row of another name
    add is_stuck       boolean not null default false; -- this row only says why a growing file cannot be read on

update siding._files f
set turn = ordered.turn, first_digest = f.digest
from (select id, row_number() over (order by ended_at nulls last, id) as turn from siding._files) ordered
where f.id = ordered.id;

create index on siding._files (route_id, name, resets, turn);
create index on siding._files (route_id, first_digest);
create index on siding._files (route_id, digest);
create index on siding._files (route_id, inode);

-- The engine's: files that were moved out of the directory while a program may still have had them open.
create table siding._watched_files (
    route_id integer not null references siding._routes,
    is_kept  boolean not null, -- it is an original that is kept beside the directory's files, and not in the archive
    name     bytea not null,   -- that it has there
    file_id  bigint not null,
    inode    bigint not null,
    size     bigint not null,
    until    timestamptz not null,
    primary key (route_id, is_kept, name)
);
