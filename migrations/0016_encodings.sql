-- The route's `encoding`, for the views and for fixes, and the count of statements that touched no row.

alter table siding._routes add encoding text; -- as the file has it

-- Single-byte encodings as iconv reads them, since PostgreSQL lacks some, such as CP850. The engine adds to it.
create table siding._code_pages (
    name       text primary key, -- as siding._encoding_name spells it
    characters text not null constraint one_for_each_byte check (length(characters) = 255) -- of 1 to 255; U+FFFF for none
);

-- An assembled document is UTF-8 whatever the route's encoding is, and from now on has a note that says so.
with noted as (
    update siding._messages m
    set headers = m.headers || '\x6e0000000008'::bytea || 'encoding'::bytea || '\x00000005'::bytea || 'UTF-8'::bytea
    from siding._groups g join siding._routes r on r.id = g.route_id
    where m.group_id = g.id and (r.ordering).kind in ('assemble', 'linked') and m.stage is null
      and m.position > g.delivered_position and g.key <> '' and substr(g.key, 1, 9) not in ('(no key) ', '(unsplit)')
    returning m.group_id
)
update siding._groups g set parked_bytes = g.parked_bytes + 23 * n.count
from (select group_id, count(*) from noted group by group_id) n where g.id = n.group_id;

alter table siding._route_activity add no_rows bigint not null default 0;
drop function if exists siding._report, siding._declared_encoding, siding._decode;
