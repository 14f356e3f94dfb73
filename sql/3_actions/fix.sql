-- Corrections of a message's body. Each locks the message first, and ends in _replace_body.

-- Whether a new body can change the message's group. It cannot where the group does not come from the body: an inbox is told
-- the group, and an assembled document has that of its parts. An inbox's batches are split in order anyway.
create or replace function siding._fix_may_move(p_message siding._messages) returns boolean
language sql stable
return (
    select case
        when siding._is_no_key(r.group_by, g.key) then true
        when siding._is_unsplit(r.splits, g.key) then g.key = '(unsplit)'
        when r.group_by in ('', 'none', 'key') or (r.traits).type = 'table' and not r.splits then false
        else (p_message).stage is not null or ((r.ordering).kind in ('assemble', 'linked')) is not true
    end
    from siding._groups g join siding._routes r on r.id = g.route_id where g.id = (p_message).group_id);

create or replace function siding._replace_body(p_message bigint, p_body bytea, p_note text, p_force boolean) returns void
language plpgsql as $$
declare
    v_place  record := siding._lock_message(p_message);
    v_before siding._messages;
    v_format text;
begin
    if p_body is null then
        raise exception 'the new payload is null'
            using errcode = 'SD006', hint = 'To drop the message, use siding.skip_message.';
    end if;
    select * into v_before from siding._messages where id = p_message;
    v_format := siding._format(siding._payload_in(v_before, v_before.body));
    if p_force is not true and v_format is not null
       and v_format is distinct from siding._format(siding._payload_in(v_before, p_body)) then
        raise exception 'message % is valid %, and the new payload is not', p_message, v_format
            using errcode = 'SD007', hint = 'Check its quotes and brackets. If this is meant, add force => true, or --force.';
    end if;

    -- The drain reads it again, since its key may be what was fixed, or in a staged message its number.
    update siding._messages
    set body = p_body, edited = true, identity = gen_random_uuid(), lent_until = null,
        is_unanswered = is_unanswered or lent_until is not null,
        fixed_at = case when siding._fix_may_move(v_before) then clock_timestamp() end,
        stage = case when stage is not null then 'unread' end::siding._stage, conflict = null,
        last_error = case when stage is distinct from 'aside' then last_error end
    where id = p_message;
    perform siding._arrange_later(v_place.group_id);
    update siding._group_states
    set removed_bytes = removed_bytes + coalesce(octet_length(v_before.body), 0) - octet_length(p_body),
        by_policy = by_policy and state <> 'blocked', fix_count = fix_count + 1
    where group_id = v_place.group_id;
    insert into siding._history (action, route, group_key, message_id, note, payload_before, payload_after, origin, headers)
    values ('fix', v_place.route, v_place.group_key, p_message, p_note, v_before.body, p_body,
            siding._origin(v_before.topic, v_before.partition, v_before."offset"), v_before.headers);
end $$;

-- Names the first character of the text that the encoding lacks, with its line.
create or replace function siding._word_misfit(p_text text, p_encoding text) returns text
language sql stable
return (
    select format('the character "%s" (U+%s) in line %s', letter, upper(lpad(to_hex(ascii(letter)), 4 + (ascii(letter) > 65535)::integer
                                                                             + (ascii(letter) > 1048575)::integer, '0')),
                  cardinality(regexp_split_to_array(left(p_text, place::integer), '\r\n?|\n')))
    from (select letter, min(place) as place from string_to_table(p_text, null) with ordinality c (letter, place)
          where ascii(letter) > 127 group by letter order by 2 offset 0) letters
    where p_encoding = 'binary' or siding._encode(letter, p_encoding) is null
    order by place limit 1);

-- The text as bytes, in the encoding that the message has, so that what was not edited stays byte for byte.
create or replace function siding._encode_like(p_message siding._messages, p_encoding text, p_text text) returns bytea
language plpgsql stable as $$
declare
    v_setting text := siding._setting_of(p_message);
    v_stated  text := siding._stated_encoding(p_message.body, p_message.headers, v_setting);
    v_body    bytea := siding._encode(p_text, p_encoding);
begin
    if p_text is null then
        return null;
    end if;
    if siding._encode('', v_stated) is null and (p_encoding <> 'binary' or octet_length(p_text) > length(p_text)) then
        raise exception 'message % is encoded as %, which PostgreSQL cannot write', p_message.id, v_stated
            using errcode = 'SD008', hint = 'Use siding.fix_text with octal escapes, or give the new payload as bytes.';
    end if;
    if v_body is null then
        raise exception 'message % is encoded as %, which cannot hold %', p_message.id, p_encoding,
            coalesce(case when p_encoding <> 'binary' then siding._word_misfit(p_text, p_encoding) end, 'the new text')
            using errcode = 'SD008', hint = 'Use other characters, or give the new payload as bytes.';
    end if;
    if p_encoding = 'binary' then
        -- What is not an escape is written as UTF-8.
        if v_stated not like 'UTF8%' and octet_length(p_text) > length(p_text) then
            raise exception 'message % is not the % that it states, so only ASCII can be typed into it, and not %',
                p_message.id, v_stated, siding._word_misfit(p_text, p_encoding)
                using errcode = 'SD008', hint = 'Use octal escapes, or give the whole new payload to siding.fix.';
        end if;
    elsif siding._encode(siding._decode(p_message.body, p_encoding, siding._pages()), p_encoding) <> p_message.body then
        raise exception 'message % would not survive being edited as % text', p_message.id, p_encoding
            using errcode = 'SD008', hint = 'Give the new payload as bytes.';
    elsif siding._payload_in(p_message, v_body) <> p_text then
        raise exception 'message % is encoded as %, and the new text would be read as %', p_message.id, p_encoding,
            siding._stated_encoding(v_body, p_message.headers, v_setting)
            using errcode = 'SD008', hint = 'Keep the declaration, or give the new payload as bytes, with force => true.';
    end if;
    return v_body;
end $$;

create or replace function siding._is_utf8_beyond_ascii(p_body bytea) returns boolean
language sql immutable
return coalesce(length(siding._utf8(p_body)) < length(p_body), false);

-- An editor that saves in an encoding of its own choice would have the target read other letters.
create or replace function siding._refuse_other_encoding(p_message siding._messages, p_body bytea) returns void
language plpgsql stable as $$
declare
    v_old text := siding._encoding_in(p_message, p_message.body);
    v_new text := siding._encoding_in(p_message, p_body);
begin
    -- Any bytes are text in a declared single-byte encoding, but such text is hardly ever valid UTF-8 by chance.
    if v_new not like 'UTF%' and siding._is_utf8_beyond_ascii(p_body) and not siding._is_utf8_beyond_ascii(p_message.body) then
        v_new := 'UTF8';
    end if;
    if v_old not in ('binary', v_new)
       and siding._decode(p_body, v_old, siding._pages()) is distinct from siding._decode(p_body, v_new, siding._pages()) then
        raise exception 'message % is encoded as %, and the new payload as %', p_message.id, v_old, v_new
            using errcode = 'SD008',
                  hint = 'Save it in the message''s encoding. If the change is meant, add force => true, or --force.';
    end if;
end $$;

create or replace function siding.fix(
    message_id bigint, payload bytea, note text default null, force boolean default false, seen text default null)
returns void
language plpgsql as $$
begin
    perform siding._lock_message(message_id, seen);
    perform siding._refuse_other_encoding(m, payload) from siding._messages m
    where m.id = message_id and payload is not null and force is not true;
    perform siding._replace_body(message_id, payload, note, force);
end $$;
comment on function siding.fix(bigint, bytea, text, boolean, text) is
    'Replaces the body of a message with these bytes. The group keeps its state. The message keeps its place, unless it now '
    'names another group, whose end it joins on release. Another encoding, or valid JSON or XML turned into something else, needs force => true.';

create or replace function siding.fix(
    message_id bigint, payload text, note text default null, force boolean default false, seen text default null)
returns void
language plpgsql as $$
declare
    v_message  siding._messages;
    v_encoding text;
begin
    perform siding._lock_message(message_id, seen);
    select * into v_message from siding._messages m where m.id = message_id;
    v_encoding := siding._stated_encoding(v_message.body, v_message.headers, siding._setting_of(v_message));
    -- Text that came from the view has escapes in place of bytes, and would be sent that way.
    if v_message.body is not null and siding._decode(v_message.body, v_encoding, siding._pages()) is null and force is not true
       and (siding._format(payload) is null or payload ~ '\\[0-3][0-7][0-7]') then
        raise exception 'message % is not text in %', message_id, v_encoding
            using errcode = 'SD008',
                  hint = 'If it is in another encoding, set the route''s encoding. Otherwise use siding.fix_text, or give the '
                         'new payload as bytes. To replace it with text, add force => true.';
    end if;
    perform siding._replace_body(message_id, siding._encode_like(v_message, v_encoding, payload), note, force);
end $$;
comment on function siding.fix(bigint, text, text, boolean, text) is
    'Replaces the body of a message with this text, in the message''s own encoding. The group keeps its state. The message '
    'keeps its place, unless it now names another group, whose end it joins on release. '
    'Turning valid JSON or XML into something else needs force => true.';

create or replace function siding.fix_text(
    message_id bigint, old text, new text, note text default null, force boolean default false, seen text default null)
returns void
language plpgsql as $$
declare
    v_message  siding._messages;
    v_encoding text;
    v_payload  text;
    v_place    integer;
begin
    if coalesce(old, '') = '' or new is null then
        raise exception 'the text to replace is empty, or its replacement is null' using errcode = 'SD006';
    end if;
    perform siding._lock_message(message_id, seen);
    select * into v_message from siding._messages m where m.id = message_id;
    v_encoding := siding._encoding_in(v_message, v_message.body);
    v_payload := coalesce(siding._decode(v_message.body, v_encoding, siding._pages()), '');
    v_place := strpos(v_payload, old);
    if v_place = 0 then
        raise exception 'the text to replace does not occur in message %', message_id
            using errcode = 'SD009', hint = 'Capitals and spaces must match. Copy it from the payload column.';
    elsif strpos(substr(v_payload, v_place + 1), old) > 0 then
        raise exception 'the text to replace occurs more than once in message %', message_id
            using errcode = 'SD010', hint = 'Include more of the text around it, such as the field''s name.';
    end if;
    perform siding._replace_body(
        message_id, siding._encode_like(v_message, v_encoding, replace(v_payload, old, new)), note, force);
end $$;
comment on function siding.fix_text is
    'Replaces one piece of text that occurs exactly once in the body of a message. Otherwise like fix.';
