-- What a pull remembers, so that it misses no late row and takes no page twice.

drop function if exists siding._feed_acquire;

alter table siding._feeds
    add last_page text,       -- a digest of the records of an unfinished pull's last page
    add watermark_basis jsonb, -- the column, type and start that the watermark belongs to
    add recheck_below bigint;  -- the position of the range at which the last pull stopped comparing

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
