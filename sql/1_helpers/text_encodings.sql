-- Shows a body in the encoding that the engine reads it in, and writes a correction back in the same one.
-- An encoding is one of PostgreSQL's names, a code page's, UTF16LE, UTF16BE, UTF32LE or UTF32BE, or `binary`. The name of
-- a form of Unicode ends in -BOM if the body has a byte-order mark.

create or replace function siding._mark_of(encoding text) returns bytea
language sql immutable
return case encoding
    when 'UTF8-BOM' then '\xefbbbf'::bytea when 'UTF16LE-BOM' then '\xfffe' when 'UTF16BE-BOM' then '\xfeff'
    when 'UTF32LE-BOM' then '\xfffe0000' when 'UTF32BE-BOM' then '\x0000feff' else ''
end;

-- One spelling for all the names of an encoding: PostgreSQL's, if it has one.
create or replace function siding._encoding_name(label text) returns text
language plpgsql immutable strict as $$
declare
    plain text := regexp_replace(upper(regexp_replace(label, '[^A-Za-z0-9]', '', 'g')), '^(CP|IBM|MS|WINDOWS)0*(\d+)$', 'CP\2');
    alias text := case plain when 'WINDOWS31J' then 'SJIS' when 'GB2312' then 'EUC_CN' else regexp_replace(plain, '^CP', 'WIN') end;
begin
    return coalesce(nullif(nullif(pg_encoding_to_char(pg_char_to_encoding(alias::name)), ''), 'SQL_ASCII'), plain);
end $$;

-- The code pages, by name. The functions that views call read no table, since they run as the reader, and get this as `pages`.
create or replace view siding._all_code_pages as
select coalesce(jsonb_object_agg(name, characters), '{}') as pages from siding._code_pages;

create or replace function siding._pages() returns jsonb
language sql stable
return (select pages from siding._all_code_pages);

-- What translate() needs to convert a code page's bytes, read as Latin-1, into its characters. Null without a page.
create or replace function siding._translation(page text, out bytes text, out characters text)
language plpgsql immutable strict as $$
begin
    select string_agg(chr(code::integer), '' order by code), string_agg(letter, '' order by code) into bytes, characters
    from string_to_table(page, null) with ordinality c (letter, code)
    where letter <> chr(code::integer) or code = 255; -- Code 255 keeps the result from being empty.
end $$;

-- Null if the bytes are not text in that encoding, or if it is unknown here.
create or replace function siding._decode(body bytea, encoding text, pages jsonb) returns text
language plpgsql immutable strict as $$
declare
    content bytea := substr(body, length(siding._mark_of(encoding)) + 1);
    form    text := replace(encoding, '-BOM', '');
    letters text;
begin
    if encoding = 'binary' then
        return encode(body, 'escape');
    elsif pg_char_to_encoding(form::name) >= 0 then
        return convert_from(content, form);
    elsif form in ('UTF16LE', 'UTF16BE') and length(content) % 2 = 0 then
        return unistr(regexp_replace(encode(content, 'hex'), '(..)(..)',
                                     case form when 'UTF16LE' then '\\\2\1' else '\\\1\2' end, 'g'));
    elsif form in ('UTF32LE', 'UTF32BE') and length(content) % 4 = 0 then
        return unistr(regexp_replace(encode(content, 'hex'), '(..)(..)(..)(..)',
                                     case form when 'UTF32LE' then '\\U\4\3\2\1' else '\\U\1\2\3\4' end, 'g'));
    end if;
    select translate(convert_from(content, 'LATIN1'), p.bytes, p.characters) into letters from siding._translation(pages ->> form) p;
    return case when strpos(letters, e'\uffff') = 0 then letters end;
exception when data_exception or syntax_error or undefined_function then
    return null;
end $$;

-- Null if the encoding lacks one of the characters, or is unknown here.
create or replace function siding._encode(content text, encoding text) returns bytea
language plpgsql stable strict as $$
declare
    form  text := replace(encoding, '-BOM', '');
    units text;
    body  bytea;
begin
    if encoding = 'binary' then
        return decode(content, 'escape');
    elsif pg_char_to_encoding(form::name) >= 0 then
        return siding._mark_of(encoding) || convert_to(content, form);
    elsif form !~ '^UTF(16|32)[LB]E$' then
        select convert_to(translate(content, p.characters, p.bytes), 'LATIN1') into body
        from siding._translation(siding._pages() ->> form) p;
        return case when siding._decode(body, form, siding._pages()) = content then body end;
    end if;
    select coalesce(string_agg(case when form like 'UTF32%' then lpad(to_hex(code), 8, '0')
                                    when code < 65536 then lpad(to_hex(code), 4, '0')
                                    else to_hex(55296 + (code - 65536) / 1024) || to_hex(56320 + code % 1024) end,
                               '' order by place), '')
    into units
    from string_to_table(content, null) with ordinality c (letter, place), ascii(letter) code;
    return siding._mark_of(encoding) || decode(case form
        when 'UTF16LE' then regexp_replace(units, '(..)(..)', '\2\1', 'g')
        when 'UTF32LE' then regexp_replace(units, '(..)(..)(..)(..)', '\4\3\2\1', 'g')
        else units end, 'hex');
exception when data_exception then
    return null;
end $$;

-- This must agree with media_type_of in engine/message/media_type.h.
create or replace function siding._media_type(headers bytea) returns text
language plpgsql immutable strict as $$
begin
    return (
        select convert_from(value, 'LATIN1')
        from (select distinct on (rank) rank, e.value
              from siding._header_entries(headers) with ordinality e, lower(encode(e.name, 'escape')) lower_name,
                   lateral (select case when (e.kind, lower_name) = ('p', 'content_type') then 1
                                        when (e.kind, lower_name) = ('h', 'content-type') then 2
                                        when lower_name = 'ce_datacontenttype' then 3 end) r (rank)
              where rank is not null
              order by rank, e.ordinality desc) last_of_each
        where length(value) <= 512 and position('/' in value) > 0 and encode(value, 'hex') ~ '^([2-6].|7[^f])*$'
        order by rank limit 1);
end $$;

-- This must agree with engine/message/encoding.h. `setting` is what siding._setting_for gives.
create or replace function siding._stated_encoding(body bytea, headers bytea, setting text) returns text
language plpgsql immutable as $$
declare
    head   bytea := substr(body, 1, 200);
    label  text;
    stated text;
begin
    foreach stated in array array['UTF32LE-BOM', 'UTF32BE-BOM', 'UTF8-BOM', 'UTF16LE-BOM', 'UTF16BE-BOM'] loop
        if position(siding._mark_of(stated) in head) = 1 then
            return stated;
        end if;
    end loop;
    -- Most messages have no note and no charset, and their headers need not be taken apart.
    if position('\x6e0000000008'::bytea in headers) > 0 then
        select encode(e.value, 'escape') into label from siding._header_entries(headers) with ordinality e
        where e.kind = 'n' and e.name = 'encoding' order by e.ordinality desc limit 1;
    end if;
    label := coalesce(label, setting);
    if label is null and strpos(lower(encode(headers, 'escape')), 'charset') > 0 then
        label := substring(regexp_replace(siding._media_type(headers), '"(?:[^"\\]|\\.)*;(?:[^"\\]|\\.)*"(?= *(;|$))', '""', 'g')
                           from '(?i); *charset *= *"?([^";]*)');
    end if;

    foreach stated in array array[
        label,
        case when substr(head, 1, 4) in ('\x3c003f00', '\x003c003f') then 'UTF-16'
             when substr(head, 1, 5) = '<?xml'
             then substring(encode(head, 'escape') from '^<\?xml\s[^>]*encoding\s*=\s*["'']([A-Za-z0-9._:-]+)') end]
    loop
        stated := siding._encoding_name(stated);
        -- .NET labels XML as UTF-16 when it writes it to a string, which is then saved or sent as UTF-8.
        continue when coalesce(stated, '') = ''
                   or stated like 'UTF16%' and substr(head, 1, 1) = '<' and position('\x00' in head) = 0;
        return stated || case when stated not in ('UTF16', 'UTF32') then '' when substr(head, 1, 1) = '\x00' then 'BE' else 'LE' end;
    end loop;
    return 'UTF8';
end $$;

-- The route's setting, for a message of this group. The records of a split are UTF-8, whatever their batch was.
create or replace function siding._setting_for(route_encoding text, route_splits boolean, spelling text) returns text
language sql immutable
return case when route_splits and spelling !~ '^(\(unsplit\)|\\x28756e73706c697429)' then 'UTF-8' else route_encoding end;

-- The stated encoding if the body fits it, and otherwise `binary`.
create or replace function siding._encoding(body bytea, headers bytea, setting text, pages jsonb) returns text
language plpgsql immutable as $$
declare
    stated text := siding._stated_encoding(body, headers, setting);
begin
    return case when siding._decode(body, stated, pages) is not null then stated when body is not null then 'binary' end;
end $$;

create or replace function siding._payload(body bytea, headers bytea, setting text, pages jsonb) returns text
language plpgsql immutable as $$
begin
    if body is null then
        return null;
    end if;
    return coalesce(siding._decode(body, siding._stated_encoding(body, headers, setting), pages), encode(body, 'escape'));
end $$;

create or replace function siding._setting_of(p_message siding._messages) returns text
language sql stable
return (select siding._setting_for(r.encoding, r.splits, g.spelling)
        from siding._groups g join siding._routes r on r.id = g.route_id where g.id = (p_message).group_id);

-- These two find the encoding and the text of a message in the table, with its own body or a new one.
create or replace function siding._encoding_in(p_message siding._messages, p_body bytea) returns text
language sql stable
return siding._encoding(p_body, (p_message).headers, siding._setting_of(p_message), siding._pages());

create or replace function siding._payload_in(p_message siding._messages, p_body bytea) returns text
language sql stable
return siding._payload(p_body, (p_message).headers, siding._setting_of(p_message), siding._pages());

-- The entry that encoding_note in engine/message/encoding.h writes, or nothing for a null name.
create or replace function siding._encoding_note(name text) returns bytea
language sql immutable
return case when name is null then ''::bytea else 'n'::bytea || substr(siding._header('encoding', name), 2) end;

-- 'JSON' or 'XML' if the text is a sound document of that kind, or else null.
create or replace function siding._format(content text) returns text
language plpgsql immutable strict as $$
declare
    first text := left(ltrim(content, e' \t\r\n'), 1);
begin
    if first in ('{', '[') and json_typeof(content::json) is not null then
        return 'JSON';
    end if;
    return case when first = '<' and xml_is_well_formed_document(content) then 'XML' end;
exception when data_exception or statement_too_complex or feature_not_supported then
    return null;
end $$;
