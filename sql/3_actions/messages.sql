create or replace function siding.fix(message_id bigint, payload bytea, note text default null) returns void
language plpgsql as $$
declare
    v_place  record := siding._lock_message(message_id);
    v_before bytea;
begin
    if payload is null then
        raise exception 'the new payload is null'
            using errcode = 'SD006', hint = 'To drop the message, use siding.skip_message.';
    end if;
    select m.body into v_before from siding._messages m where m.id = message_id;
    update siding._messages m
    set body = payload, edited = true, identity = gen_random_uuid(), lent_until = null
    where m.id = message_id;
    update siding._group_states s
    set removed_bytes = s.removed_bytes + coalesce(octet_length(v_before), 0) - octet_length(payload)
    where s.group_id = v_place.group_id;
    insert into siding._history (action, route, group_key, message_id, note, payload_before, payload_after)
    values ('fix', v_place.route, v_place.group_key, message_id, note, v_before, payload);
end $$;
comment on function siding.fix(bigint, bytea, text) is
    'Replaces the body of a message with these bytes. The message keeps its place, the group its state.';

create or replace function siding.fix(message_id bigint, payload text, note text default null) returns void
language plpgsql as $$
begin
    perform siding.fix(message_id, convert_to(payload, 'UTF8'), note);
end $$;
comment on function siding.fix(bigint, text, text) is
    'Replaces the body of a message with this text. The message keeps its place, the group its state.';

create or replace function siding.skip_message(message_id bigint, note text default null) returns void
language plpgsql as $$
declare
    v_place record := siding._lock_message(message_id);
begin
    perform siding._remove(v_place.group_id, array[message_id], 'skip', note);
end $$;
comment on function siding.skip_message is
    'Moves a message to the history, undelivered. What is left of the group keeps its state.';
