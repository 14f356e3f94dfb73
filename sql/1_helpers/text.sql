-- Bytes as text for people, and back.

-- Null unless the bytes are UTF-8 without a NUL.
create or replace function siding._utf8(value bytea) returns text
language plpgsql immutable strict as $$
begin
    return pg_catalog.convert_from(value, 'UTF8');
exception when character_not_in_repertoire or untranslatable_character then
    return null;
end $$;

-- Makes any bytes readable. What is not UTF-8 appears with octal escapes.
create or replace function siding._readable(value bytea) returns text
language sql immutable
return coalesce(siding._utf8(value), encode(value, 'escape'));

-- Removes accents for a search, so that Müller becomes Muller. ASCII text is spared the work.
create or replace function siding._unaccented(words text) returns text
language sql immutable
return case when octet_length(words) = length(words) then words
            else regexp_replace(normalize(words, nfd), '[\u0300-\u036f]', '', 'g') end;

-- A key is spelled as itself if it is plain text, and otherwise as \x and hex digits.
create or replace function siding._spelling(key bytea) returns text
language plpgsql immutable strict as $$
declare
    plain text := siding._utf8(key);
begin
    if key = '' then
        return '(no key)';
    end if;
    if plain is null or plain = '(no key)' or plain ~ '[\u0001-\u001f\u007f-\u009f]|^ | $|^\\x' then
        return '\x' || encode(key, 'hex');
    end if;
    return plain;
end $$;

create or replace function siding._key(spelling text) returns bytea
language sql immutable
return case
    when spelling = '(no key)' then ''::bytea
    when spelling ~ '^\\x[0-9a-fA-F]+$' and length(spelling) % 2 = 0 then decode(substr(spelling, 3), 'hex')
    else convert_to(spelling, 'UTF8')
end;

create or replace function siding._origin(topic bytea, partition integer, "offset" bigint) returns text
language sql immutable
return siding._readable(topic) || case when partition >= 0 then '/' || partition::text || '@' || "offset"::text
                                       when "offset" > 0 then '#' || "offset"::text else '' end;

create or replace function siding._int32_at(value bytea, place integer) returns integer
language sql immutable
return (get_byte(value, place) << 24) | (get_byte(value, place + 1) << 16)
     | (get_byte(value, place + 2) << 8) | get_byte(value, place + 3);

-- The entries of the format in engine/message/headers.h.
create or replace function siding._header_entries(headers bytea)
returns table (kind text, name bytea, value bytea)
language plpgsql immutable strict as $$
declare
    whole bytea := headers || ''::bytea; -- Concatenation decompresses the value once, and not at each use.
    place integer := 0;
    size  integer;
begin
    while place < length(whole) loop
        kind := chr(get_byte(whole, place));
        size := siding._int32_at(whole, place + 2);
        name := substr(whole, place + 7, size);
        place := place + 6 + size;
        size := siding._int32_at(whole, place);
        value := case when size >= 0 then substr(whole, place + 5, size) end;
        place := place + 4 + greatest(size, 0);
        return next;
    end loop;
end $$;

-- Headers ('h') or properties ('p') as an object. A repeated name gets an array of its values, in order.
create or replace function siding._headers_json(headers bytea, wanted_kind text) returns jsonb
language plpgsql immutable as $$
begin
    return (
        select coalesce(jsonb_object_agg(name, case when jsonb_array_length(list) = 1 then list -> 0 else list end), '{}')
        from (select siding._readable(e.name) as name, jsonb_agg(siding._readable(e.value) order by e.ordinality) as list
              from siding._header_entries(headers) with ordinality e
              where e.kind = wanted_kind
              group by 1) names);
end $$;
