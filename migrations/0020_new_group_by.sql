-- A change of group_by. See sql/2_engine/new_group_by.sql.

drop function if exists siding._attest;

-- What `siding apply-group-by` has read in each parked message. A row lasts only as long as that command's transaction.
create table siding._new_keys (
    message_id   bigint primary key,
    old_group_id bigint not null,
    key          bytea, -- null if it has none, and had one before
    has_changed  boolean not null,
    apparent_key bytea, -- of a message that has none: see siding._group_tie
    error        text   -- why it has none
);
