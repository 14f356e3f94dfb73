-- A reason is what many groups' errors have in common, with # for the rest. A variant is a reason in which some of
-- the # have their value back.

-- Matches, in either case, the empty place before a code that names a kind of fault: ERR_4012, ORA-00001, error 17,
-- "errorCode": "X9". After a bare "code" only a short value counts, since a postal code is no kind of fault.
create or replace function siding._code_pattern() returns text
language sql immutable
return '\m(?=(?:[a-z]+[_-])*(?:err|error|ora|pls|sql)[_-]?[a-z]{0,3}\d{1,6}\M(?!-))'
    '|(?:\m(?:err|error|fault|status|return|result|reason)[ _-]?code|\merrno|\msqlstate|"code"|\mfault: code)["'' :=>]+'
    '(?=[[:alnum:]_-]{1,24}\M(?!-))'
    '|\merror (?=\d{1,5}\M(?!-))'
    '|\mcode["'' :=]+(?=(?:[[:alnum:]]{1,3}|[a-z][[:alnum:]]{3})\M(?!-))';

-- This quick test spares most errors the slow pattern above.
create or replace function siding._may_have_code(words text) returns boolean
language sql immutable
return words ~* '(?:err|code|ora|pls|sql)\S*["'' :=>]*\S*\d';

-- The error without the group's key, ids, numbers, times and addresses. An answer is cut only after that, or ids of
-- different lengths would move the cut.
create or replace function siding._reason(error text, response text, group_key text) returns text
language plpgsql immutable as $$
declare
    -- The status includes the code that engine/net/fault.c has found, however that is written.
    status text := coalesce(substring(error from '^HTTP \d{3}(?: fault: code \S{1,24}(?=: ))?'), '');
    words  text := substr(error, length(status) + 1);
begin
    if error is null then
        return null;
    end if;
    if error like 'HTTP ___: %' and status <> '' and response is not null then
        words := ': ' || left(response, 1500);
    end if;
    if strpos(words, '@') > 0 then
        words := regexp_replace(words, '[[:alnum:]._%+-]+@[[:alnum:].-]*[[:alnum:]]', '#', 'g');
    end if;
    -- A shorter key would match ordinary words. A pattern is compiled only for a key that occurs.
    if length(group_key) between 3 and 200 and strpos(words, group_key) > 0 then
        words := regexp_replace(words, '(?<![[:alnum:]])' || regexp_replace(group_key, '[][\\^$.|?*+(){}]', '\\\&', 'g')
                                       || '(?![[:alnum:]])', '#', 'g');
    end if;
    -- A control character, which no stored error has, marks each code for the next pattern to pass over.
    if siding._may_have_code(words) then
        words := regexp_replace(words, siding._code_pattern(), '\&' || chr(1), 'gi');
    end if;
    words := regexp_replace(words, '(?<![[:alnum:]_\u0001-])[[:alnum:]_-]*\d[[:alnum:]_-]*|(?<!\u0001)\m[0-9a-fA-F]{8,}\M', '#', 'g');
    words := regexp_replace(replace(words, chr(1), ''),
        '\m((Mon|Tues?|Wed(nes)?|Thu(rs)?|Fri|Sat(ur)?|Sun)(day)?|Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?'
        '|Aug(ust)?|Sep(tember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?)\M(?=[ ,.]+(#|[A-Z][a-z]+ +#))', '#', 'g');
    words := regexp_replace(regexp_replace(words, '\s+', ' ', 'g'), '#([ ,.:/+-]{0,2}#)+( [AP]M\M)?', '#', 'g');
    return status || rtrim(left(words, 160));
end $$;

-- The LIKE pattern for the errors of a variant. One that is long may have been cut.
create or replace function siding._variant_pattern(variant text) returns text
language sql immutable
return replace(regexp_replace(variant, '[\\%_]', '\\\&', 'g'), '#', '%') || case when length(variant) >= 160 then '%' else '' end;

-- Whether a failure with that reason and error is meant by `wanted`, which is a reason or a variant.
create or replace function siding._has_reason(reason text, error text, wanted text) returns boolean
language sql immutable
return reason = wanted or reason = siding._reason(wanted, null, null) and error like siding._variant_pattern(wanted);

-- What each # of a reason stands for in one of its errors, as far as the error goes.
create or replace function siding._masked_values(reason text, error text) returns text[]
language plpgsql immutable strict as $$
declare
    pieces text[] := string_to_array(reason, '#');
    rest   text := substr(error, length(pieces[1]) + 1);
    masked text[] := array[]::text[];
    piece  text;
    size   integer;
begin
    foreach piece in array pieces[2:] loop
        size := case when piece = '' then length(rest) else strpos(substr(rest, 2), piece) end;
        exit when size = 0;
        masked := masked || left(rest, size);
        rest := substr(rest, size + length(piece) + 1);
    end loop;
    return masked;
end $$;

-- Returns a variant for each value that at least three errors, and a fifth of all, share. It also has whatever else those agree on.
create or replace function siding._variants(reason text, errors text[]) returns setof text
language sql immutable rows 2
begin atomic
    with masked as materialized (
        select e.number, v.place, v.value collate "C"
        from unnest(errors) with ordinality e (error, number),
             unnest(siding._masked_values(reason, e.error)) with ordinality v (value, place)
    ), sharing as (
        select distinct array_agg(number order by number) as numbers from masked
        group by place, value having count(*) >= greatest(3, cardinality(errors) / 5.0)
    )
    select filled.variant
    from sharing, lateral (
        select left(string_agg(p.piece || coalesce(agreed.value collate "default", '#'), '' order by p.place), -1)
        from string_to_table(reason, '#') with ordinality p (piece, place)
        left join (select place, min(value) as value from masked where number = any (numbers)
                   group by place having min(value) = max(value) and count(*) = cardinality(numbers)) agreed using (place)
        offset 0) filled (variant)
    where filled.variant <> reason and siding._reason(filled.variant, null, null) = reason;
end;

-- An action finds a group by its stored reason and the message by its error, so the two must follow the same rule.
update siding._group_states s set reason = siding._reason(s.last_error, s.last_response, g.spelling)
from siding._groups g
where g.id = s.group_id and s.reason like '%#%' and siding._may_have_code(concat(s.last_error, left(s.last_response, 1500)))
  and s.reason <> siding._reason(s.last_error, s.last_response, g.spelling);
