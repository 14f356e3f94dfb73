-- What keeps a group's next message waiting, and what tells a copy of a message from another with the same number, version or id.

-- The engine's: tries whose fate is unknown. Until the wait ends, the group sends no other message than the one that was
-- tried. A row needs no parked group. The tags are the first 8 bytes of the key's hash and the first 4 of the identity.
create table siding._doubts (
    route_id     integer not null,
    group_tag    bytea not null,
    identity_tag bytea not null, -- empty if it is not known which message was tried
    ends_at      timestamptz not null,
    primary key (route_id, group_tag, identity_tag)
);

-- The engine's: the messages that each subscriber may be sending, as of its last step. Every step rewrites them, so the
-- list is cut into pieces that can be updated within their page.
create table siding._clearances (
    route_id    integer not null,
    token       bigint not null,
    piece       integer not null,
    step        bigint not null,
    doubt_until timestamptz not null, -- the end of the wait, should the process take no further step
    entries     bytea not null,
    primary key (route_id, token, piece)
) with (fillfactor = 10);

-- Keyless messages that have been dealt with, whose followers are to be looked at again. Anybody appends, and the drain takes.
create table siding._wake_ups (
    route_id   integer not null,
    place      bigint generated always as identity,
    message_id bigint not null,
    primary key (route_id, place)
);

alter table siding._groups
    add doubt_until timestamptz, -- the end of the wait, should the claim never be handed in
    add spread_at   timestamptz; -- when it last had messages pending in two partitions at once

alter table siding._group_states
    add waits_behind       bigint,      -- the keyless message that it waits for
    add spread_released_at timestamptz, -- what was parked by then may go although it is spread
    -- On a route that sends everything through the table: the backlog that the group's first message came with. See
    -- sql/2_engine/backlogs.sql.
    add backlog            bigint,
    add is_restarting      boolean not null default false, -- a person has called restart_order
    add fix_count          integer not null default 0;

alter table siding._drains
    add takes_all    boolean not null default false, -- its plan is not for one group only
    add last_backlog bigint not null default 0;      -- the last that had its turn

alter table siding._messages
    add tie          bytea,       -- of a keyless message: see siding._tie
    add fixed_at     timestamptz, -- its body has changed, and its group has yet to be read from the new one
    add moved_from   bigint,      -- it came from another group: its own id, or that of the message that it was split from
    add is_regrouped boolean not null default false, -- a person chose its group
    add fingerprint  bigint,      -- of the body that its policy has read; see sql/2_engine/fingerprints.sql
    -- It has the number, version or id of another message. One that dedupe has 'found' is 'kept' when its group is arranged.
    add conflict     text constraint conflict_is_known check (conflict in ('found', 'kept')),
    add former_tie   bytea;       -- what `tie` was before a person moved the message, in case it is moved again

alter table siding._inbox
    add tie          bytea,
    add moved_from   bigint,
    add is_regrouped boolean not null default false;

-- Messages that are parked already follow the same rules as new ones.
update siding._messages m
set tie = int4send(r.id) || case when r.group_by = 'none' then ''::bytea when m.key <> '' then sha256(m.key) end
from siding._groups g join siding._routes r on r.id = g.route_id
where m.group_id = g.id and r.group_by <> '' and (g.key = '' or r.splits and g.key = '(unsplit)');

update siding._messages set moved_from = id, is_regrouped = true
where id in (select message_id from siding._history where action = 'regroup');
update siding._inbox set moved_from = id, is_regrouped = true
where id in (select message_id from siding._history where action = 'regroup');

update siding._messages m set fixed_at = now()
from siding._groups g join siding._routes r on r.id = g.route_id
where m.edited and m.group_id = g.id and r.group_by not in ('', 'none', 'key') and (r.source is distinct from 'inbox' or r.splits)
  and not (r.splits and substr(g.key, 1, 10) = '(unsplit) ')
  and (m.stage is not null or g.key = '' or ((r.ordering).kind in ('assemble', 'linked')) is not true);

update siding._messages
set fingerprint = coalesce(('x' || encode(substr(sha256(body), 1, 8), 'hex'))::bit(64)::bigint, 1)
where stage is not null;

-- An assembled document is UTF-8 whatever the route's encoding is, and has a note that says so.
with noted as (
    update siding._messages m
    set headers = m.headers || '\x6e0000000008'::bytea || 'encoding'::bytea || '\x00000005'::bytea || 'UTF-8'::bytea
    from siding._groups g join siding._routes r on r.id = g.route_id
    where m.group_id = g.id and (r.ordering).kind in ('assemble', 'linked') and m.stage is null
      and m.position > g.delivered_position and g.key <> '' and substr(g.key, 1, 9) not in ('(no key) ', '(unsplit)')
    returning m.group_id
)
update siding._groups g set parked_bytes = g.parked_bytes + 23 * n.count
from (select group_id, count(*) from noted group by group_id) n where g.id = n.group_id;

update siding._group_states s
set backlog = case when r.source = 'inbox' and r.splits and substr(g.key, 1, 9) = '(unsplit)' then 0 else 1 end
from siding._groups g join siding._routes r on r.id = g.route_id
where s.group_id = g.id and r.table_only;

-- A record of an inbox's batch now has a negative place, given by siding._place_of_part. Those that are there already stay
-- ahead of all new ones.
alter table siding._inbox alter place set generated by default;
update siding._inbox i set place = i.place - 9223372036854775807
from siding._routes r
where r.id = i.route_id and r.source = 'inbox' and r.splits and substr(i.group_key, 1, 9) <> '(unsplit)';

create index _group_states_waits_behind on siding._group_states (waits_behind) where waits_behind is not null;
-- The sum keeps _group_states_due from serving these probes.
create index _group_states_backlog on siding._group_states ((route_id + 0), backlog, due_at, group_id)
where backlog is not null and due_at is not null;
-- The groups of an inbox's batches that are blocked or held.
create index _group_states_stuck_batches on siding._group_states ((route_id * 1)) where backlog = 0 and due_at is null;
create index _messages_keyless on siding._messages (tie, id) where tie is not null;
-- The sum keeps other indexes from serving this probe, as in _messages_staged.
create index _messages_fixed on siding._messages ((group_id - 0), id) where fixed_at is not null;
-- The expressions keep other indexes from serving this probe, as in _messages_staged.
create index _messages_conflicts on siding._messages ((group_id * 1), conflict, (id + 0)) where conflict is not null;
create index _inbox_keyless on siding._inbox (tie, id) where tie is not null;
create index _inbox_moved on siding._inbox ((route_id + 0)) where moved_from is not null;

-- `start` is now null for `start: first`.
alter type siding._ordering
    add attribute ignores_content        boolean, -- `same_by` of the order
    add attribute dedupe_ignores_content boolean,
    add attribute has_plain_versions     boolean; -- no version is a time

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

alter table siding._sightings rename to _dedupe_ids;
alter table siding._dedupe_ids add fingerprint bigint; -- null for an id that 0.1.0 saw, which counts with any content
alter index siding._sightings_pkey rename to _dedupe_ids_pkey;
alter index siding._sightings_route_id_expires_at_idx rename to _dedupe_ids_route_id_expires_at_idx;
alter type siding._reading rename attribute sighting to dedupe_id;
update siding._inbox set reading = reading - 'sighting' || jsonb_build_object('dedupe_id', reading -> 'sighting')
where reading ? 'sighting';

-- People's: groups whose mark is forgotten when the transaction commits. No row outlives that.
create table siding._restarts (
    route_id integer not null,
    key_hash bytea not null
);
alter table siding._restarts replica identity full;
