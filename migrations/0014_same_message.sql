-- What tells a copy of a message from another message with the same number, version or id. See sql/2_engine/fingerprints.sql.

drop function if exists siding._fate, siding._discard, siding._duplicates, siding._set_aside(siding._routes, bigint[], text[]);

-- `start` is now null for `start: first`.
alter type siding._ordering
    add attribute ignores_content        boolean, -- `same_by` of the order
    add attribute dedupe_ignores_content boolean,
    add attribute has_plain_versions     boolean; -- no version is a time

alter table siding._messages
    add fingerprint bigint, -- of the body that its policy has read
    -- It has the number, version or id of another message. One that dedupe has 'found' is 'kept' when its group is arranged.
    add conflict    text constraint conflict_is_known check (conflict in ('found', 'kept'));
-- The expressions keep other indexes from serving this probe, as in _messages_staged.
create index _messages_conflicts on siding._messages ((group_id * 1), conflict, (id + 0)) where conflict is not null;

update siding._messages
set fingerprint = coalesce(('x' || encode(substr(sha256(body), 1, 8), 'hex'))::bit(64)::bigint, 1)
where stage is not null;

alter table siding._group_states add is_restarting boolean not null default false; -- a person has called restart_order

-- Under `assemble`, `mark` is how many of the last fingerprints are those of the newest document.
alter table siding._marks
    add run          bigint,   -- differs each time that the group starts afresh
    add fingerprints bigint[]; -- of the newest messages that were lined up

-- The engine's: the fingerprints that no longer fit into a mark, in pages.
create table siding._older_fingerprints (
    route_id     integer not null,
    key_hash     bytea not null,
    run          bigint not null,
    through      numeric not null, -- the highest number or version of the page
    fingerprints bigint[] not null,
    expires_at   timestamptz not null,
    primary key (route_id, key_hash, run, through)
);
create index on siding._older_fingerprints (route_id, expires_at) where expires_at is not null;

alter table siding._sightings add fingerprint bigint; -- null for an id that 0.1.0 saw, which counts with any content

-- People's: groups whose mark is forgotten when the transaction commits. No row outlives that.
create table siding._restarts (
    route_id integer not null,
    key_hash bytea not null
);
alter table siding._restarts replica identity full;
