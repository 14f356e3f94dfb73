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

-- These have other parameters or results now.
drop function if exists siding._feed_file, siding._note_correction, siding.skip_file, siding._set_note, siding._step, siding._keep_stream,
    siding._spread_error;
