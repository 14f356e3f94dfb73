alter table siding._streams
    add awaits_returns_since timestamptz; -- see siding._awaits_returns_since
create index on siding._streams (route_id) where awaits_returns_since is not null;

alter table siding._waiting_files
    add file_id           bigint, -- its row in _files, once its reading has begun
    add equals_correction boolean not null default false; -- one of its name that was taken while it waited

alter table siding._files
    add was_in_doubt boolean not null default false, -- it was set aside only since it equals a correction
    add is_outdated  boolean not null default false; -- it was skipped, and an older file of its name has been repeated since

alter table siding._feeds
    add listed_at timestamptz; -- when the last pull that came to its end had started

alter table siding._messages
    add is_unanswered boolean not null default false; -- a request for it got no answer, in this try or an earlier one
alter table siding._inbox
    add is_unanswered boolean not null default false;

-- The engine's: what a subscriber was cleared to send when it died, in case it is parked when the source gives it again.
create table siding._lost_answers (
    route_id     integer not null,
    group_tag    bytea not null,
    identity_tag bytea not null,
    noted_at     timestamptz not null default now(),
    primary key (route_id, group_tag, identity_tag)
);
create index on siding._lost_answers (noted_at);

alter table siding._group_states
    add former_error  text, -- these count only while last_error is siding._gone_error()
    add former_reason text;

-- These have other parameters or results now.
drop function if exists siding._feed_file, siding._note_correction, siding.skip_file, siding._set_note, siding._step, siding._keep_stream,
    siding._spread_error;
drop function if exists siding.skip_message, siding.skip_by_reason, siding._lock_failed, siding._lock_reason, siding._is_corrected;
