-- What tells one route from another, what its source is like, who may use it, and the search of its history.

-- In a database with a FOR ALL TABLES publication, PostgreSQL refuses to update or delete in a table that has neither a
-- primary key nor this setting. It does not suit a table with a generated column, which PostgreSQL 18 would then refuse.
alter table siding._schema replica identity full;
alter table siding._erasures replica identity full;
alter table siding._traffic replica identity full;

-- These functions are gone, or their parameters or results have changed. The actions gain the argument `seen`.
drop function if exists
    siding.release(text, text, text), siding.release_by_reason(text, text, text), siding.release_all(text, text),
    siding.hold(text, text, text), siding.fix(bigint, bytea, text, boolean), siding.fix(bigint, text, text, boolean),
    siding.fix_text(bigint, text, text, text, boolean), siding.skip_message(bigint, text), siding.skip_group(text, text, text),
    siding.skip_by_reason(text, text, text, bigint), siding.pass_gap(text, text, text), siding.regroup(bigint, text, text),
    siding.pause(text, text), siding.resume(text, text), siding.erase(text, text, text), siding.reset(text, text),
    siding.drop_route(text, text),
    siding._add_notice, siding._advance, siding._arrange_ranks, siding._arrange_sets, siding._census, siding._checkpoints,
    siding._closure, siding._declared_encoding, siding._decode, siding._discard, siding._duplicates, siding._erase, siding._fate,
    siding._feed, siding._feed_acquire, siding._feed_file, siding._feed_keep, siding._feed_release, siding._find_route,
    siding._give_rights, siding._hand_in, siding._keep_stream, siding._lock_message, siding._lock_reason, siding._look_up,
    siding._pass_on, siding._plan, siding._push, siding._reading_since, siding._record_parts, siding._register, siding._report,
    siding._round, siding._set_aside, siding._stand, siding._step, siding._take_due, siding._take_inbox, siding._tend_orphans;

-- Each process writes these from the source's descriptor, which engine/config/connector.h explains.
create type siding._source_traits as (
    type           text, -- log, queue, feed, server or table
    can_read_again boolean,
    reads_files    boolean,
    reset_note     text
);

alter table siding._routes
    add identity_name     text, -- the name that it had first, once it has been renamed; idempotency keys are made from it
    add former_names      text[] not null default '{}',
    add is_renaming       boolean not null default false, -- a transaction from before the rename may still write its old name
    add halt_reason       text,        -- with paused_at: Siding has stopped the route, and a person must resume it
    add rewound_at        timestamptz, -- of the last rewind after which the source could not be read again
    add encoding          text,        -- as the file has it
    add waits_for_refused boolean not null default false, -- on_refused_batch: wait
    add traits            siding._source_traits;          -- null for a dead-letter route
-- A route that is there already turns this on when it next starts, which ties its parked batches to their streams.
alter table siding._routes alter waits_for_refused set default true;

update siding._routes r set traits = (k.type, k.can_read_again, k.name = 'files', k.reset_note)::siding._source_traits
from (values ('kafka', 'log', true,
              'Nothing is replayed: Kafka is read on from the consumer group''s offsets, and only a halted partition from its start. '
              'To replay, stop every process of the route, run the following, and start them again: '
              'kafka-consumer-groups.sh --bootstrap-server HOST:PORT --group %s --all-topics --reset-offsets --to-earliest --execute'),
             ('rabbitmq', 'queue', false, null),
             ('pull', 'feed', true, 'The next pull starts from the beginning.'),
             ('files', 'feed', false, 'Every file in the directory is new again, and will be sent.'),
             ('http', 'server', false, null),
             ('inbox', 'table', true, null)) k (name, type, can_read_again, reset_note)
where r.source = k.name;

-- The engine's: what each route has been set to read. Files can list different queues for one route, so rows are added
-- and seldom removed. engine/config/footprint.h says what the values are. None of them is a secret.
create table siding._inputs (
    route_id       integer not null references siding._routes,
    name           text not null,
    address        text not null,
    consumer_group text,
    target         text, -- as it was when the input was last registered; if null, neither it nor the address is known
    is_given_up    boolean not null default false, -- another route has taken it over
    primary key (route_id, name, address)
);

-- Until now only the leases have told what a route reads. A partition's is named TOPIC/NUMBER.
insert into siding._inputs (route_id, name, address, consumer_group)
select distinct r.id, case r.source when 'kafka' then split_part(s.name, '/', 1) else s.name end, '', r.consumer_group
from siding._routes r join siding._streams s on s.route_id = r.id
where r.source in ('kafka', 'rabbitmq') and not r.dropped;

-- Single-byte encodings as iconv reads them, since PostgreSQL lacks some, such as CP850. The engine adds to it.
create table siding._code_pages (
    name       text primary key, -- as siding._encoding_name spells it
    characters text not null constraint one_for_each_byte check (length(characters) = 255) -- of 1 to 255; U+FFFF for none
);

-- What `siding apply-group-by` has read in each parked message. A row lasts only as long as that command's transaction.
create table siding._new_keys (
    message_id   bigint primary key,
    old_group_id bigint not null,
    key          bytea, -- null if it has none, and had one before
    has_changed  boolean not null,
    apparent_key bytea, -- of a message that has none: see siding._group_tie
    error        text   -- why it has none
);

alter table siding._grants
    drop constraint level_is_known,
    add constraint level_is_known check (level in ('viewer', 'operator', 'sender'));

-- What people have done to keep a message from being sent as its source has it. See siding._last_intervention.
create index _history_interventions on siding._history (route, occurred_at)
where action in ('hold', 'fix', 'skip', 'erase', 'pause') and (actor <> 'siding' or note is distinct from 'retry.on_exhausted');
-- For the views _decisions and _route_decisions. The sums keep the primary key from serving a search for the newest row.
create index _history_decisions on siding._history (left(group_key, 200), route, (id + 0))
where action in ('hold', 'release', 'note', 'fix', 'skip', 'regroup', 'pass_gap', 'restart_order');
create index _history_route_decisions on siding._history (route, (id + 0))
where action in ('pause', 'resume', 'reset', 'drop_route');
-- For history.search_key. A B-tree refuses long keys.
create index _history_by_search_key on siding._history (lower(left(group_key, 200)));
-- These two leave out what the engine writes for every group, which a scan from the newest row soon finds.
create index _history_by_actor on siding._history (actor, id) where actor <> 'siding';
create index _history_by_action on siding._history (action, id) where action not in ('park', 'resolve', 'deliver');
