-- What UPDATE and DELETE do on the views, for people with a grid editor. An edit is a call of the same functions.

-- Raises if a column other than those named was changed.
create or replace function siding._only_change(p_old jsonb, p_new jsonb, p_editable text[]) returns void
language plpgsql immutable as $$
declare
    v_column text := (select min(key) from jsonb_each(p_new - p_editable) where value is distinct from p_old -> key);
begin
    if v_column is not null then
        raise exception 'column "%" cannot be edited', v_column
            using errcode = 'SD016', hint = format('You can edit %s.', array_to_string(p_editable, ' and '));
    end if;
end $$;

create or replace function siding._set_note(p_route text, p_group_key text, p_note text, p_seen text) returns void
language plpgsql as $$
declare
    v_route    siding._routes := siding._find_route(p_route);
    v_key_hash bytea := siding._key_hash(p_group_key);
    v_was_held boolean;
    v_group    siding._groups;
begin
    perform siding._lock_group(v_route.id, v_key_hash);
    update siding._holds set note = p_note where route_id = v_route.id and key_hash = v_key_hash;
    v_was_held := found;
    v_group := siding._lock_group(v_route.id, v_key_hash);
    perform siding._check_group(p_route, p_group_key, p_seen, '{}');
    update siding._group_states set note = p_note where group_id = v_group.id;
    if not (found or v_was_held) then
        raise exception 'group "%" of route "%" is neither parked nor held', p_group_key, p_route using errcode = 'SD002';
    end if;
    insert into siding._history (action, route, group_key, note) values ('note', p_route, p_group_key, p_note);
end $$;

create or replace function siding._update_group() returns trigger
language plpgsql as $$
declare
    v_note text := case when new.note is distinct from old.note then new.note end;
    -- An edit may also set `version`, to the one that its author saw. Otherwise it is the one that the statement has read.
    v_seen text := coalesce(new.version, old.version);
begin
    perform siding._only_change(to_jsonb(old), to_jsonb(new) - 'version', array['state', 'note']);
    if new.state is not distinct from old.state then
        if new.note is distinct from old.note then
            perform siding._set_note(old.route, old.group_key, new.note, v_seen);
        else
            perform siding._only_change(to_jsonb(old), to_jsonb(new), array['state', 'note']); -- `version` alone is no edit
            perform siding._find_route(old.route);
        end if;
    elsif lower(trim(new.state)) = 'ready' then
        perform siding.release(old.route, old.group_key, v_note, seen => v_seen);
    elsif lower(trim(new.state)) = 'held' then
        perform siding.hold(old.route, old.group_key, v_note, seen => v_seen);
    else
        raise exception 'a group cannot be set to "%"', new.state
            using errcode = 'SD006', hint = 'Write ready to release it, or held to pause it.';
    end if;
    return new;
end $$;
create or replace trigger edit instead of update on siding.parked_groups
for each row execute function siding._update_group();

create or replace function siding._update_message() returns trigger
language plpgsql as $$
begin
    perform siding._only_change(to_jsonb(old), to_jsonb(new), array['payload', 'payload_bytes']);
    perform siding._lock_message(old.id);
    if (select identity from siding._messages where id = old.id) <> old.idempotency_key then
        raise exception 'somebody else has just changed message %', old.id
            using errcode = 'SD011', hint = 'Look at it again, and repeat the edit if it is still needed.';
    end if;
    if new.payload_bytes is distinct from old.payload_bytes and new.payload is distinct from old.payload then
        raise exception 'payload and payload_bytes were both changed' using errcode = 'SD006', hint = 'Change one of them.';
    elsif new.payload_bytes is distinct from old.payload_bytes then
        perform siding.fix(old.id, new.payload_bytes);
    elsif new.payload is distinct from old.payload then
        perform siding.fix(old.id, new.payload);
    end if;
    return new;
end $$;
create or replace trigger edit instead of update on siding.parked_messages
for each row execute function siding._update_message();

create or replace function siding._refuse_change() returns trigger
language plpgsql as $$
begin
    raise exception '% is not possible on siding.%', tg_op, tg_table_name using errcode = 'SD016', hint = tg_argv[0];
end $$;
create or replace trigger refuse instead of insert or delete on siding.parked_groups for each row
execute function siding._refuse_change('To drop a group''s messages on record, use siding.skip_group. To end a hold, use siding.release.');
create or replace trigger refuse instead of insert or delete on siding.parked_messages for each row
execute function siding._refuse_change('To drop a message on record, use siding.skip_message.');
create or replace trigger refuse instead of insert or update or delete on siding.history for each row
execute function siding._refuse_change('Only retention and siding.erase remove anything from the history.');
