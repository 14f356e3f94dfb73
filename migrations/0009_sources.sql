-- What Siding remembers of streams, pulls and files, and the evidence that a route's source is being read.

alter table siding._streams rename tenure to epoch;
alter table siding._receipts rename tenure to epoch;
alter table siding._former_holders rename to _former_owners;
alter index siding._former_holders_pkey rename to _former_owners_pkey;

alter table siding._streams
    add stepped_at   timestamptz, -- of its last step by an owner that has written a checkpoint
    add inherited_at timestamptz, -- stepped_at, as the present owner found it
    add is_in_use    boolean not null default false; -- the broker may have had a subscription to the queue at its checkpoint
update siding._streams s set is_in_use = true
from siding._routes r where r.id = s.route_id and r.source = 'rabbitmq' and substr(s.checkpoint, 8, 1) = '\x01';

-- The source has answered without a break since `since`, and all that it had at `through` is in the table. No timeout or window
-- of `order` runs without such a span.
create type siding._read_span as (
    since   timestamptz,
    through timestamptz
);

-- The engine's: the span of each partition or queue, as its owner last reported it.
create table siding._read_marks (
    stream_id integer primary key references siding._streams on delete cascade,
    since     timestamptz not null,
    through   timestamptz not null
) with (fillfactor = 30);

-- The engine's: the latest spans in which a route's whole source was being read. Long timeouts count them across breaks.
create table siding._read_times (
    route_id integer primary key references siding._routes on delete cascade,
    spans    tstzmultirange not null
) with (fillfactor = 30);

alter table siding._feeds
    add last_page       text,        -- a digest of the records of an unfinished pull's last page
    add watermark_basis jsonb,       -- the column, type and start that the watermark belongs to
    add recheck_below   bigint,      -- the position of the range at which the last pull stopped comparing
    add polled_at       timestamptz, -- when the latest poll began
    add fault           text,        -- why the latest poll failed, unless one has succeeded since
    add fault_since     timestamptz,
    add has_refused     boolean not null default false, -- `fault` is about what the source holds
    add restart_at      timestamptz,                    -- when a pull whose pages have shifted starts anew
    add restart_count   integer not null default 0;     -- since the last pull that began at its time

-- The engine's: the rows that a SQL pull has taken, in ranges of their watermark. See sql/2_engine/pulled_ranges.sql.
create table siding._pulled_ranges (
    id         bigint generated always as identity primary key,
    route_id   integer not null references siding._routes,
    position   bigint not null,
    through    text not null, -- its highest watermark. It starts after that of the range before
    row_count  integer not null default 0, -- that the source had in it when it was last read
    checksum   bigint, -- of those rows; null if it has to be read
    taken      bytea,  -- digests of each row; null if every row that it turns out to have counts as taken
    changed_at timestamptz not null default clock_timestamp()
);
alter table siding._pulled_ranges alter taken set storage external; -- digests do not compress
create index on siding._pulled_ranges (route_id, position);

-- A file is compared with the latest one of its name, so the same content can have several rows. A file that grows keeps its row.
alter table siding._files
    drop constraint _files_route_id_digest_resets_name_key,
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('reading', 'done', 'set aside', 'skipped')),
    add take_number    bigint,                    -- higher for a file that was taken later
    -- The next two go into the idempotency keys of its records.
    add first_digest   bytea,                     -- of its content before it grew
    add occurrence     bigint not null default 1, -- counts the files of its name that started with that content
    add records_digest bytea,                     -- of the records that have been taken in, if known
    add first_name     bytea,                     -- from before it was rotated; its messages keep that
    add inode          text,                      -- its number and time of birth, if known
    add modified_ns    bigint,                    -- the time of its last change, if known
    add is_growing     boolean not null default false, -- it is in the directory, and more may be appended to it
    add is_archived    boolean not null default false,
    add is_rotated     boolean not null default false, -- it goes on in a row of another name
    add is_stuck       boolean not null default false, -- this row only says why a growing file cannot be read on
    -- Set while the route waits for this file. It lies aside as NAME if this is 1, and otherwise as NAME.2 and so on.
    add awaited_copy   integer,
    add is_missing     boolean not null default false; -- it was set aside because it had gone while it was being read

update siding._files f
set take_number = ordered.take_number, first_digest = f.digest
from (select id, row_number() over (order by ended_at nulls last, id) as take_number from siding._files) ordered
where f.id = ordered.id;

create index _files_route_id_name_resets_turn_idx on siding._files (route_id, name, resets, take_number);
create index on siding._files (route_id, first_digest);
create index on siding._files (route_id, digest);
create index on siding._files (route_id, inode);
create index _files_ended on siding._files (route_id, ended_at) where ended_at is not null;
create index _files_set_aside on siding._files (route_id, ended_at) where state = 'set aside';
create index _files_awaited on siding._files (route_id) where awaited_copy is not null;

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
