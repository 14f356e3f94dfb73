-- A process leaves its last commit in a file, and the next process asks the database for it.

drop function if exists siding._verify;
drop function if exists siding._last_intervention;

-- The latest witnesses whose lost commits have had their incident. A file may still name one of them.
alter table siding._route_activity add lost_witnesses bigint[] not null default '{}';
