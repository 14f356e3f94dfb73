-- `order` and `dedupe`. A message of such a route is first staged, with no position. sql/2_engine/arrange.sql then
-- lines it up by giving it one, and from there on it is like any other.

create type siding._ordering as (
    kind        text,   -- sequence, event_time, latest, assemble, linked, or arrival for dedupe alone
    wait_ms     bigint, -- gap_timeout, window or timeout
    remember_ms bigint,
    dedupe_ms   bigint,
    start       bigint,
    step        bigint,
    skips_gaps  boolean,
    on_late     text,
    collapses   boolean,
    parent_name text,
    child_name  text,
    orphan_ms   bigint
);

-- What engine/message/ordering.c has read in a message.
create type siding._reading as (
    rank       numeric, -- its sequence number or its time; 0 where the order of arrival counts
    version    numeric,
    role       text,    -- part, or in the linked form parent, child or link
    part       text,    -- a part's id; in a child and its link, the child's
    part_count integer,
    sighting   uuid     -- a digest of its id for dedupe
);

create type siding._stage as enum (
    'unread',  -- the drain has yet to read it, or could not. Those that came after it are not arranged
    'waiting',
    'aside'    -- it cannot be sent in order, and is kept for a person
);

-- What a group is waiting for.
create type siding._wait as (
    group_id bigint,
    what     text,
    since    timestamptz,
    for_ms   bigint,
    error    text -- with which it is blocked when that time is up; null if it is only looked at again
);

alter table siding._routes
    add ordering   siding._ordering,
    add table_only boolean not null default false, -- every message passes through the table, so parking is no event
    add resumed_at timestamptz;

alter table siding._group_states
    add on_record     boolean not null default true,  -- the history has its parking, and gets its resolution
    add by_policy     boolean not null default false, -- it is waiting or blocked only for as long as the policy says so
    add waiting_for   text,
    add gap_passed_to numeric;                        -- by a person

alter table siding._messages
    alter position drop not null,
    add stage      siding._stage,
    add rank       numeric,
    add version    numeric,
    add role       text,
    add part       text,
    add part_count integer,
    add constraint is_staged_or_in_line check ((stage is null) = (position is not null));
-- On a small table the index on (group_id, position) looks as cheap as this one, and a plan that took it would go on to
-- read whole groups. The sum is something that only this one can look up; the view _staged supplies it.
create index _messages_staged on siding._messages ((group_id + 0), stage, rank, id) where stage is not null;
create index _messages_linked on siding._messages (part, role, id) where stage = 'waiting' and role in ('child', 'link');

-- The engine's: how far a group has come. It is written under the group's lock, and outlasts the group.
create table siding._marks (
    route_id   integer not null,
    key_hash   bytea not null,
    kind       text not null,    -- it counts only under the same kind of policy,
    resets     integer not null, -- and until the route is reset
    mark       numeric not null, -- the highest number, time or version that was lined up
    passed     nummultirange,    -- the gaps that were passed
    expires_at timestamptz not null,
    primary key (route_id, key_hash)
) with (fillfactor = 70);
-- The condition always holds. It keeps a look-up by key from taking this index, here and for the other tables that expire.
create index on siding._marks (route_id, expires_at) where expires_at is not null;

-- The engine's: the ids that dedupe has seen.
create table siding._sightings (
    route_id   integer not null,
    digest     uuid not null,
    resets     integer not null,
    key_hash   bytea not null, -- of the group, for erase
    expires_at timestamptz not null,
    primary key (route_id, digest)
);
create index on siding._sightings (route_id, expires_at) where expires_at is not null;

-- Groups to arrange in a later transaction. Anybody appends, and the drain takes.
create table siding._unarranged (
    route_id integer not null,
    place    bigint generated always as identity,
    group_id bigint not null,
    primary key (route_id, place)
);

-- The engine's: what the policies have dropped. Connections add to different shards, so as not to wait for each other.
create table siding._drops (
    route_id integer not null,
    reason   text not null,
    shard    integer not null,
    count    bigint not null,
    primary key (route_id, reason, shard)
) with (fillfactor = 50);

-- A row lives only until its transaction commits, when its trigger deletes the engine's rows of an erased group.
create table siding._erasures (
    route_id integer not null,
    key_hash bytea not null
);
