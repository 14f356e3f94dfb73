-- The level `sender`, for an application that only calls enqueue.
alter table siding._grants
    drop constraint level_is_known,
    add constraint level_is_known check (level in ('viewer', 'operator', 'sender'));

drop function if exists siding._give_rights(regrole, text);
drop function if exists siding._find_route(text, integer, boolean, boolean);
