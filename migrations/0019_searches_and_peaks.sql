-- What lets people search a long history, and see a backlog that came and went within a minute.

-- For history.search_key. A B-tree refuses long keys.
create index _history_by_search_key on siding._history (lower(left(group_key, 200)));
-- These two leave out what the engine writes for every group, which a scan from the newest row soon finds.
create index _history_by_actor on siding._history (actor, id) where actor <> 'siding';
create index _history_by_action on siding._history (action, id) where action not in ('park', 'resolve', 'deliver');

alter table siding._minutes
    add parked_peak bigint,      -- the highest count after the first
    add count_at    timestamptz; -- when the parked messages are next counted
