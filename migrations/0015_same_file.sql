-- A file is compared with the latest one of its name, so the same content can have several rows. A file that grows keeps its row.

drop function if exists siding._feed_file;

alter table siding._files
    drop constraint _files_route_id_digest_resets_name_key,
    add turn           bigint,                    -- higher for a file that was taken later
    -- These two go into the idempotency keys of its records.
    add first_digest   bytea,                     -- of its content before it grew
    add occurrence     bigint not null default 1, -- counts the files of its name that started with that content
    add records_digest bytea,                     -- of the records that have been taken in, if known
    add inode          text;                      -- its number and time of birth, if known

update siding._files f
set turn = ordered.turn, first_digest = f.digest
from (select id, row_number() over (order by ended_at nulls last, id) as turn from siding._files) ordered
where f.id = ordered.id;

create index on siding._files (route_id, name, resets, turn);
create index on siding._files (route_id, first_digest);
create index on siding._files (route_id, digest);
