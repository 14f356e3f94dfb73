-- Evidence that a route's source is being read, without which no timeout or window of `order` runs.

drop function if exists siding._reading_since, siding._stand, siding._arrange_ranks, siding._arrange_sets, siding._tend_orphans;

-- The source has answered without a break since `since`, and all that it had at `through` is in the table.
create type siding._read_span as (
    since   timestamptz,
    through timestamptz
);

-- The engine's: the span of each partition or queue, as its holder last reported it.
create table siding._read_marks (
    stream_id integer primary key references siding._streams on delete cascade,
    since     timestamptz not null,
    through   timestamptz not null
) with (fillfactor = 30);

alter table siding._processes
    add listed       text[],      -- the topics or queues in its file
    add read_since   timestamptz, -- with the next, the span of the whole route, as this process last worked it out
    add read_through timestamptz,
    add read_at      timestamptz; -- when that was

alter table siding._feeds add is_failing boolean not null default false; -- its last turn ended in trouble

-- The engine's: the latest spans in which a route's whole source was being read. Long timeouts count them across breaks.
create table siding._read_times (
    route_id integer primary key references siding._routes on delete cascade,
    spans    tstzmultirange not null
) with (fillfactor = 30);
