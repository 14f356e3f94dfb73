-- A "hold" is only a person's, and a "turn" only a fair share. Nothing that is stored changes its meaning.

-- Their parameters have new names.
drop function if exists siding._obstacle, siding._feed_file, siding._feed_file_rotated;

alter table siding._messages rename holds_back to tie;
alter table siding._messages rename once_held_back to former_tie;
alter table siding._inbox rename holds_back to tie;
alter view if exists siding._keyless_messages rename holds_back to tie;
alter table siding._group_states rename held_back_by to waits_behind;
alter index siding._group_states_held_back rename to _group_states_waits_behind;
alter table siding._files rename turn to take_number;
