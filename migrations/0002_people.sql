-- Who may do what, what was done, and who has to be told.

create table siding._grants (
    route_id integer not null references siding._routes,
    login    regrole not null,
    level    text not null constraint level_is_known check (level in ('viewer', 'operator')),
    primary key (route_id, login)
);

-- Appended to by people's actions and by the engine; changed only by retention and erase.
create table siding._history (
    id             bigint generated always as identity primary key,
    occurred_at    timestamptz not null default clock_timestamp(),
    actor          text not null default session_user,
    action         text not null,
    route          text not null,
    group_key      text,
    message_id     bigint,
    note           text,
    detail         text,
    payload_before bytea,
    payload_after  bytea,
    -- The rest of the message.
    origin         text,
    key            bytea,
    headers        bytea,
    constraint payloads_are_found_by_headers
        check (headers is not null or (payload_before is null and payload_after is null and key is null))
);
create index _history_by_time on siding._history (route, occurred_at);
create index _history_with_payloads on siding._history (route, occurred_at) where headers is not null;
-- A B-tree refuses long keys, and a hash index slows down with many rows of one key.
create index _history_by_group on siding._history using spgist (group_key);

-- The engine's.
create table siding._drain_runs (
    id         bigint generated always as identity primary key,
    route_id   integer not null references siding._routes,
    one_group  boolean not null,
    started_at timestamptz not null default clock_timestamp(),
    seen_at    timestamptz not null default clock_timestamp(),
    ended_at   timestamptz,
    delivered  bigint not null default 0,
    failed     bigint not null default 0,
    remaining  bigint,
    outcome    text,
    constraint ended_run_has_an_outcome check ((ended_at is null) = (outcome is null))
);
create index on siding._drain_runs (route_id, started_at);

-- The engine's: what people have been told about a route. Its lock lets one process at a time make notices.
create table siding._noticed (
    route_id   integer primary key references siding._routes,
    outage_at  timestamptz, -- when the outage began; null once its end has been noticed
    full_at    timestamptz not null default '-infinity',
    overdue_at timestamptz not null default '-infinity',
    stale_at   timestamptz not null default '-infinity' -- the last search for stale groups
);

-- The engine's: notices that a channel has yet to accept. They hold no key and no error, which are read as a notice
-- is sent, so erase has nothing to do here.
create table siding._notices (
    id          bigint generated always as identity primary key,
    identity    uuid not null default gen_random_uuid(),
    route_id    integer not null references siding._routes,
    channel     text not null constraint channel_is_known check (channel in ('webhook', 'email')),
    kind        text not null constraint kind_is_known
                check (kind in ('blocked', 'attempts', 'stale', 'outage', 'outage_ended', 'full', 'drain_overdue')),
    since       timestamptz not null,
    group_count bigint not null,
    group_ids   bigint[] not null,
    tries       integer not null default 0,
    due_at      timestamptz not null default clock_timestamp()
);

-- A page of a large group, `where route = .. and group_key = .. order by position limit ..`, can be read in order only
-- from an index on those very columns. So that small groups pay nothing for it, only messages past this position carry
-- their route and key. A key that might not fit a B-tree is never carried.
create function siding._last_unlisted(spelling text) returns bigint
language sql immutable
return case when octet_length(spelling) <= 256 then 1000 else 9223372036854775807 end;

-- Its cost is a fiction. The planner need not call it for rows from the index below, so it never prefers to sort them,
-- as it otherwise might inside a security barrier, where it cannot see the reader's LIMIT.
create function siding._is_listed(listed_key text) returns boolean
language plpgsql immutable strict cost 10000 as 'begin return listed_key is not null; end';

alter table siding._messages add listed_route text, add listed_key text;
create index _messages_listed on siding._messages (listed_key, listed_route, position) where siding._is_listed(listed_key);
