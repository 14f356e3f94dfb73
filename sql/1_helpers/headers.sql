-- Writes the format of engine/message/headers.h.

-- Returns one entry, or nothing for a null value.
create or replace function siding._header(name text, value bytea) returns bytea
language sql immutable
return coalesce('\x6800'::bytea || int4send(octet_length(name)) || convert_to(name, 'UTF8')
                || int4send(octet_length(value)) || value, '');

create or replace function siding._header(name text, value text) returns bytea
language sql immutable
return siding._header(name, convert_to(value, 'UTF8'));

-- Leaves out the headers ('h') or properties ('p') with these names, which are in lower case.
create or replace function siding._headers_without(headers bytea, unwanted_kind text, names text[]) returns bytea
language plpgsql immutable as $$
begin
    return (
        select coalesce(string_agg(substr(headers, e.start + 1, e.size), '' order by e.start), '')
        from (select kind, name, size, (sum(size) over (order by ordinality) - size)::integer as start
              from siding._header_entries(headers) with ordinality,
                   lateral (select 10 + length(name) + coalesce(length(value), 0)) s (size)) e
        where not (e.kind = unwanted_kind and lower(encode(e.name, 'escape')) = any (names)));
end $$;
