-- Private objects get the names that the field uses for them. Nothing that is stored changes its meaning.

-- These have a new name, or their parameters do.
drop function if exists
    siding._step, siding._round, siding._advance, siding._hand_in, siding._obstacle, siding._take_due, siding._take_in_turn,
    siding._plan, siding._verify, siding._census, siding._closure, siding._set_aside(bytea),
    siding._feed_acquire, siding._feed_keep, siding._feed, siding._feed_basis;

alter table siding._streams rename tenure to epoch;
alter table siding._receipts rename tenure to epoch;
alter table siding._former_holders rename to _former_owners;
alter index siding._former_holders_pkey rename to _former_owners_pkey;
alter table siding._feeds rename turn_at to polled_at;
alter table siding._processes rename source_is_held to source_is_assigned;
alter view if exists siding._live_processes rename source_is_held to source_is_assigned;

alter table siding._sightings rename to _dedupe_ids;
alter index siding._sightings_pkey rename to _dedupe_ids_pkey;
alter index siding._sightings_route_id_expires_at_idx rename to _dedupe_ids_route_id_expires_at_idx;
alter type siding._reading rename attribute sighting to dedupe_id;
update siding._inbox set reading = reading - 'sighting' || jsonb_build_object('dedupe_id', reading -> 'sighting')
where reading ? 'sighting';
