-- What came after a refused file or batch waits for it.

-- on_refused_batch: wait. A route that is there already turns it on when it next starts, which ties its parked batches to their streams.
alter table siding._routes add waits_for_refused boolean not null default false;
alter table siding._routes alter waits_for_refused set default true;

alter table siding._files
    drop constraint state_is_known,
    add constraint state_is_known check (state in ('reading', 'done', 'set aside', 'skipped')),
    -- Set while the route waits for this file. It lies aside as NAME if this is 1, and otherwise as NAME.2 and so on.
    add awaited_copy integer;

create index _files_awaited on siding._files (route_id) where awaited_copy is not null;

-- The groups of an inbox's batches that are blocked or held.
create index _group_states_stuck_batches on siding._group_states ((route_id * 1)) where backlog = 0 and due_at is null;
