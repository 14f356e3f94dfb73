-- A body is shown in its own encoding, and a fix changes no byte but those meant.
begin;
select no_plan();

create function pg_temp.bytes(message bigint) returns bytea
language sql return (select payload_bytes from siding.parked_messages where id = message);

create function pg_temp.typed(charset text) returns bytea
language sql return pg_temp.header('Content-Type', ('text/plain; charset=' || charset)::bytea);

-- The engine stores the real code pages. This one has an o with dots at 0x94, as CP850 has, and nothing at 0xff.
select siding._register_encoding(id, null, jsonb_build_object('ibm-850', (
    select string_agg(case code when 148 then 'ö' when 246 then '÷' when 247 then '¸' when 255 then e'\uffff' else chr(code) end, '' order by code)
    from generate_series(1, 255) code)))
from siding._routes;

-- In each, "a" becomes the replacement.
create temporary table cases as
select pg_temp.park_one(before, headers) as by_piece, pg_temp.park_one(before, headers) as by_edit, * from (values
    ('UTF8', ''::bytea, '\x61c3a90d0a'::bytea, e'aé\r\n', '€', '\xe282acc3a90d0a'::bytea),
    ('UTF8-BOM', '', '\xefbbbf61c3a9', 'aé', 'ü', '\xefbbbfc3bcc3a9'),
    ('UTF16LE-BOM', '', '\xfffe6100e9003dd800de', 'aé😀', '😁', '\xfffe3dd801dee9003dd800de'),
    ('UTF16BE-BOM', '', '\xfeff006100e9005c', 'aé\', '€', '\xfeff20ac00e9005c'),
    ('UTF32LE-BOM', '', '\xfffe00006100000000f60100', 'a😀', 'é', '\xfffe0000e900000000f60100'),
    ('UTF32BE', pg_temp.typed('utf-32'), '\x00000061', 'a', '😀', '\x0001f600'),
    ('UTF16LE', pg_temp.typed('utf-16'), '\x5b002200610022005d00', '["a"]', 'ß', '\x5b002200df0022005d00'),
    ('UTF16LE', '', '\x3c003f006100', '<?a', 'ß', '\x3c003f00df00'),
    ('UTF16BE', pg_temp.typed('utf-16be'), '\x006100e9', 'aé', 'b', '\x006200e9'),
    ('LATIN1', pg_temp.typed('ISO-8859-1'), '\x61e9', 'aé', 'ü', '\xfce9'),
    ('LATIN2', pg_temp.header('content_type', 'text/xml;charset="iso-8859-2"', 'p'), '\x61b3', 'ał', 'ś', '\xb6b3'),
    ('WIN1251', pg_temp.typed('windows-1251'), '\x61e6', 'aж', 'я', '\xffe6'),
    ('WIN1252', pg_temp.typed('cp1252'), '\x6180e9', 'a€é', '„', '\x8480e9'),
    ('CP850', pg_temp.typed('IBM850'), '\x6194f6', 'aö÷', 'ö', '\x9494f6'),
    ('LATIN2', pg_temp.header('content-type', 'x/y;z="; charset=cp850";CHARSET="iso-8859-2" ;q="1"'), '\x61b3', 'ał', 'ś', '\xb6b3'),
    ('LATIN2', pg_temp.header('ce_datacontenttype', 'x/y; charset=latin2'), '\x61b3', 'ał', 'ś', '\xb6b3'),
    ('LATIN2', pg_temp.header('content_type', 'x/y; charset=latin2', 'p') || pg_temp.typed('cp1251'), '\x61b3', 'ał', 'ś', '\xb6b3'),
    ('UTF8', pg_temp.typed('utf-16'), '<?xml version="1.0" encoding="utf-16"?><b>aé</b>',
     '<?xml version="1.0" encoding="utf-16"?><b>aé</b>', 'ü', '<?xml version="1.0" encoding="utf-16"?><b>üé</b>'),
    ('SJIS', pg_temp.typed('Shift_JIS'), '\x6193fa', 'a日', '本', '\x967b93fa'),
    ('LATIN1', '', '<?xml version="1.0" encoding="ISO-8859-1"?><b>a\351</b>',
     '<?xml version="1.0" encoding="ISO-8859-1"?><b>aé</b>', 'ü', '<?xml version="1.0" encoding="ISO-8859-1"?><b>\374\351</b>')
) t (encoding, headers, before, shown, replacement, after);

select is(m.encoding || ' ' || m.payload, c.encoding || ' ' || c.shown, c.encoding || ' is shown')
from cases c join siding.parked_messages m on m.id = c.by_piece;

select siding.fix_text(by_piece, 'a', replacement) from cases;
update siding.parked_messages m set payload = replace(m.payload, 'a', c.replacement) from cases c where m.id = c.by_edit;
select is(pg_temp.bytes(by_piece), after, encoding || ' survives fix_text') from cases;
select is(pg_temp.bytes(by_edit), after, encoding || ' survives an edit') from cases;
select is_empty($$ select encoding from cases c left join siding.history h on h.message_id = c.by_edit and h.action = 'fix'
                   where (h.payload_before, h.payload_before_bytes, h.payload_after_bytes) is distinct from (shown, before, after) $$,
                'the history has both bodies');

select pg_temp.park_one('\x00ff5c6162') as binary \gset
select is((select encoding || ' ' || payload from siding.parked_messages where id = :binary), 'binary \000\377\\ab', 'bytes are escaped');
select siding.fix_text(:binary, 'ab', 'c\001');
select is(pg_temp.bytes(:binary), '\x00ff5c6301', 'and fix_text leaves the others alone');
select siding.fix(:binary, '\xfe00'::bytea);
select is(pg_temp.bytes(:binary), '\xfe00', 'bytes can be replaced by bytes');

-- Nothing is guessed. The route's setting settles it, for what is parked already and for its history.
select pg_temp.park_one('\x4b946c6e', pg_temp.typed('utf-8')) as unfit \gset
select pg_temp.park_one('\xefbbbfc3b6') as marked \gset
select pg_temp.park_one('ö', siding._encoding_note('UTF-8')) as noted \gset
create function pg_temp.shown(message bigint) returns text
language sql return (select encoding || ' ' || payload from siding.parked_messages where id = message);
select is(pg_temp.shown(:unfit), 'binary K\224ln', 'text that does not fit is escaped');
select siding._register_encoding(id, 'cp850', '{}') from siding._routes;
select is(pg_temp.shown(:unfit), 'CP850 Köln', 'the setting overrules the content type');
select is(pg_temp.shown(:marked) || pg_temp.shown(:noted), 'UTF8-BOM öUTF8 ö', 'but not a mark, nor the note on a body that Siding made');
select is((select headers from siding.parked_messages where id = :noted), '{}', 'which is not shown');
select siding.fix_text(:unfit, 'K', 'Kö');
select is(pg_temp.bytes(:unfit), '\x4b94946c6e', 'a fix is written in it');
select is((select payload_after from siding.history where message_id = :unfit and action = 'fix'), 'Kööln', 'and the history read');

select pg_temp.park_one('ö', key => 'record') as record, pg_temp.park_one('\x94', key => '(unsplit) \001') as batch \gset
update siding._routes set splits = true;
select is(pg_temp.shown(:record) || pg_temp.shown(:batch), 'UTF8 öCP850 ö', 'a split''s records are UTF-8, and its batches are not');
update siding._routes set splits = false, encoding = null;

select pg_temp.park_one('\x61f1', pg_temp.typed('x-unknown')) as unknown \gset
select is(pg_temp.outcome(format($$ select siding.fix_text(%s, 'a', 'é') $$, :unknown)), 'SD008', 'no letter is written in an unknown encoding');
select siding.fix_text(:unknown, 'a', 'b\351');
select is(pg_temp.shown(:unknown), 'binary b\351\361', 'but its bytes can be');

select pg_temp.park_one(null) as tombstone \gset
select is((select payload from siding.parked_messages where id = :tombstone), null, 'a tombstone has no payload');
select siding.fix(:tombstone, 'é');
select is(pg_temp.bytes(:tombstone), '\xc3a9', 'and can be given one');

select lives_ok($$ select count(payload), count(headers) from siding.parked_messages $$, 'any bytes can be shown')
from (select count(pg_temp.park_one(start || substr(sha256(n::text::bytea), 1, n % 9), headers))
      from generate_series(1, 9) n, unnest('{"",\\xfffe,\\xfeff,\\xefbbbf,\\xfffe00d8,\\x3c00}'::bytea[]) start,
           unnest(array['', pg_temp.typed('euc-jp'), pg_temp.typed('mule_internal'), pg_temp.typed('nonsense'),
                        pg_temp.typed('cp850'), pg_temp.typed('utf-32'), pg_temp.typed(repeat('\377', 9)), pg_temp.typed('"')]) headers) parked;

-- What is refused, unless it is forced.
select is(array[pg_temp.outcome(format('select siding.fix(%s, %s)', id, new)),
                pg_temp.outcome(format('select siding.fix(%s, %s, force => true)', id, new))], array[expected, forced], name)
from (values
    ('{"a": 1}'::bytea, ''::bytea, $$ '{"a": 1,}' $$, 'SD007', 'ok', 'JSON with a comma too many'),
    ('[1]', '', $$ '[“a”]' $$, 'SD007', 'ok', 'JSON with a word processor''s quotes'),
    ('[1]', '', $$ '' $$, 'SD007', 'ok', 'JSON emptied'),
    ('[1]', '', $$ '<a/>' $$, 'SD007', 'ok', 'JSON made XML'),
    ('[1]', '', $$ '[1'::bytea $$, 'SD007', 'ok', 'broken JSON as bytes'),
    ('\xfffe5b005d00', '', $$ '[' $$, 'SD007', 'ok', 'JSON in UTF-16 broken'),
    ('\xefbbbf5b5d', '', $$ '[' $$, 'SD007', 'ok', 'JSON with a byte-order mark broken'),
    ('<a>b</a>', '', $$ '<a>b & c</a>' $$, 'SD007', 'ok', 'XML with a bare ampersand'),
    (siding._encode('<?xml version="1.0" encoding="UTF-16"?><a>é</a>', 'UTF16LE-BOM'), '', $$ '<a>' $$, 'SD007', 'ok', 'XML in UTF-16 broken'),
    ('[1', '', $$ '[2' $$, 'ok', 'ok', 'what was broken may stay so'),
    ('[1]', '', $$ '["\u0000", 1e999]' $$, 'ok', 'ok', 'JSON that jsonb would not take'),
    ('\x61e9', pg_temp.typed('latin1'), $$ '€' $$, 'SD008', 'SD008', 'a letter that the encoding lacks'),
    ('\x00ff', '', $$ '\000\376' $$, 'SD008', 'ok', 'escapes as the text of a binary body'),
    ('<?xml version="1.0" encoding="ISO-8859-1"?><a/>', '', $$ '<?xml version="1.0" encoding="UTF-8"?><a>é</a>' $$,
     'SD008', 'SD008', 'a declaration that would be untrue'),
    ('["a"]', '', $$ '\xefbbbf5b5d'::bytea $$, 'SD008', 'ok', 'UTF-8 saved with a byte-order mark'),
    ('["a"]', '', $$ '\xfffe5b005d00'::bytea $$, 'SD008', 'ok', 'UTF-8 saved as UTF-16'),
    ('["a"]', '', $$ '["\351"]'::bytea $$, 'SD008', 'ok', 'UTF-8 saved as Windows-1252'),
    ('\x61e9', '', $$ 'é'::bytea $$, 'ok', 'ok', 'what was not UTF-8 saved as UTF-8'),
    ('["\351"]', '', $$ '["é"]' $$, 'ok', 'ok', 'or typed again'),
    ('a', pg_temp.typed('cp850'), $$ '€' $$, 'SD008', 'SD008', 'a letter that a code page lacks'),
    ('a', pg_temp.typed('cp850'), $$ chr(148) $$, 'SD008', 'SD008', 'or whose byte it uses for another'),
    ('[]', pg_temp.typed('iso-2022-jp'), $$ '["日"]' $$, 'SD008', 'SD008', 'an encoding that PostgreSQL lacks'),
    ('a', pg_temp.typed('latin1'), $$ 'é'::bytea $$, 'SD008', 'ok', 'declared Latin-1 saved as UTF-8'),
    ('\x61e9', pg_temp.typed('windows-1252'), $$ 'ae'::bytea $$, 'ok', 'ok', 'ASCII, which is Windows-1252 too')
) t (old, headers, new, expected, forced, name), pg_temp.park_one(old, headers) id;
