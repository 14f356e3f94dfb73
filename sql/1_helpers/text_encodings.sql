-- Shows a body in whatever encoding its producer used, and writes a correction back in the same one.
-- An encoding is one of PostgreSQL's names, UTF8-BOM, UTF16LE or UTF16BE (each also with -BOM), or `binary`.

create or replace function siding._mark_of(encoding text) returns bytea
language sql immutable
return case encoding
    when 'UTF8-BOM' then '\xefbbbf'::bytea when 'UTF16LE-BOM' then '\xfffe' when 'UTF16BE-BOM' then '\xfeff' else ''
end;

-- Null if the bytes are not text in that encoding.
create or replace function siding._decode(body bytea, encoding text) returns text
language plpgsql immutable strict as $$
declare
    content bytea := substr(body, length(siding._mark_of(encoding)) + 1);
begin
    if encoding = 'binary' then
        return encode(body, 'escape');
    elsif encoding not like 'UTF16%' then
        return convert_from(content, replace(encoding, '-BOM', ''));
    elsif length(content) % 2 = 0 then
        return unistr(regexp_replace(encode(content, 'hex'), '(..)(..)',
                                     case when encoding like 'UTF16LE%' then '\\\2\1' else '\\\1\2' end, 'g'));
    end if;
    return null;
exception when data_exception or syntax_error or undefined_function then
    return null;
end $$;

-- Null if the encoding lacks one of the characters.
create or replace function siding._encode(content text, encoding text) returns bytea
language plpgsql immutable strict as $$
declare
    units text;
begin
    if encoding = 'binary' then
        return decode(content, 'escape');
    elsif encoding not like 'UTF16%' then
        return siding._mark_of(encoding) || convert_to(content, replace(encoding, '-BOM', ''));
    end if;
    select coalesce(string_agg(case when code < 65536 then lpad(to_hex(code), 4, '0')
                                    else to_hex(55296 + (code - 65536) / 1024) || to_hex(56320 + code % 1024) end,
                               '' order by place), '')
    into units
    from string_to_table(content, null) with ordinality c (letter, place), ascii(letter) code;
    return siding._mark_of(encoding)
        || decode(case when encoding like 'UTF16LE%' then regexp_replace(units, '(..)(..)', '\2\1', 'g') else units end, 'hex');
exception when data_exception then
    return null;
end $$;

-- What the message says of itself: by its first bytes, its content type or its XML declaration.
create or replace function siding._declared_encoding(body bytea, headers bytea) returns text
language plpgsql immutable strict as $$
declare
    start   bytea := substr(body, 1, 200);
    charset text;
begin
    if substr(start, 1, 3) = '\xefbbbf' then
        return 'UTF8-BOM';
    elsif substr(start, 1, 2) in ('\xfffe', '\xfeff') then
        return case when get_byte(start, 0) = 255 then 'UTF16LE-BOM' else 'UTF16BE-BOM' end;
    elsif substr(start, 1, 2) in ('\x3c00', '\x7b00', '\x5b00', '\x003c', '\x007b', '\x005b') then
        return case when get_byte(start, 1) = 0 then 'UTF16LE' else 'UTF16BE' end;
    end if;
    if position('harset='::bytea in headers) > 0 then
        select substring(encode(e.value, 'escape') from '(?i)charset="?([\w-]+)') into charset
        from siding._header_entries(headers) e
        where lower(encode(e.name, 'escape')) in ('content-type', 'content_type');
    end if;
    if charset is null and substr(start, 1, 5) = '<?xml' then
        charset := substring(encode(start, 'escape') from '^[^>]*encoding\s*=\s*["'']([\w-]+)');
    end if;
    if charset ~* '^utf-?16[lb]e$' then
        return upper(replace(charset, '-', ''));
    end if;
    return nullif(nullif(pg_encoding_to_char(pg_char_to_encoding(regexp_replace(charset, '^cp-?', 'win', 'i')::name)), ''), 'SQL_ASCII');
end $$;

create or replace function siding._encoding(body bytea, headers bytea) returns text
language plpgsql immutable strict as $$
declare
    declared text := siding._declared_encoding(body, headers);
begin
    if siding._decode(body, declared) is not null then
        return declared;
    elsif siding._utf8(body) is not null then
        return 'UTF8';
    elsif siding._decode(body, 'WIN1252') !~ '[\u0001-\u0008\u000e-\u001f]' then
        return 'WIN1252'; -- a guess, and one that leaves every byte that is not edited as it was
    end if;
    return 'binary';
end $$;

create or replace function siding._payload(body bytea, headers bytea) returns text
language plpgsql immutable strict as $$
begin
    return siding._decode(body, siding._encoding(body, headers));
end $$;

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
