-- What holds a group's next message back, besides its own earlier messages.

drop function if exists siding._step, siding._look_up, siding._round, siding._advance, siding._hand_in, siding._pass_on;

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
    add held_back_by       bigint,      -- the keyless message that it waits for
    add spread_released_at timestamptz; -- what was parked by then may go although it is spread
create index _group_states_held_back on siding._group_states (held_back_by) where held_back_by is not null;

alter table siding._drains add takes_all boolean not null default false; -- its plan is not for one group only

alter table siding._messages
    add holds_back   bytea,       -- of a keyless message: see siding._tie
    add fixed_at     timestamptz, -- its body has changed, and its group has yet to be read from the new one
    add moved_from   bigint,      -- it came from another group: its own id, or that of the message that it was split from
    add is_regrouped boolean not null default false; -- a person chose its group

alter table siding._inbox
    add holds_back   bytea,
    add moved_from   bigint,
    add is_regrouped boolean not null default false;

-- Messages that are parked already follow the same rules as new ones.
update siding._messages m
set holds_back = int4send(r.id) || case when r.group_by = 'none' then ''::bytea when m.key <> '' then sha256(m.key) end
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

create index _messages_keyless on siding._messages (holds_back, id) where holds_back is not null;
-- The sum keeps other indexes from serving this probe, as in _messages_staged.
create index _messages_fixed on siding._messages ((group_id - 0), id) where fixed_at is not null;
create index _inbox_keyless on siding._inbox (holds_back, id) where holds_back is not null;
create index _inbox_moved on siding._inbox ((route_id + 0)) where moved_from is not null;
