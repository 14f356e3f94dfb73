-- Parks messages as the engine would, and acts as other logins.

-- One element for each message. An error blocks the group if its message is the first.
create function pg_temp.park_all(
    keys bytea[], bodies bytea[], errors text[] default null, route text default 'orders', headers bytea default '',
    verdict text default 'blocked')
returns void
language sql set jit = off -- as _park's callers have it
begin atomic
    select siding._park(
        (select r from siding._routes r where r.name = route), null, null, array[1], null,
        array_agg(key order by lane) filter (where is_first), array_agg(lane), array_agg(1), array_agg(gen_random_uuid()),
        array_agg('q'::bytea), array_agg(0), array_agg(place), array_agg(0::bigint), array_agg(key), array_agg(headers),
        array_agg(body),
        array_agg(case when error is not null then jsonb_build_object(
            'verdict', verdict, 'tries', 1, 'attempts', 1, 'retry_ms', 3600000, 'error', error,
            'response', substring(error from '^HTTP \d+: (.*)')) end),
        null)
    from (select *, dense_rank() over (order by first_place)::integer as lane, place = first_place as is_first
          from (select *, min(place) over (partition by key) as first_place
                from unnest(keys, bodies, errors) with ordinality m (key, body, error, place)) m
          order by place) m;
end;

create function pg_temp.body(label text) returns text
language sql
return format('{"customer": "%s", "n": %s}', rtrim(label, '0123456789'), substring(label from '\d+$'));

-- Labels such as 'A1 A2 B1': A2 is group A's second message. Each first message gets the error.
create function pg_temp.park(
    labels text, error text default 'HTTP 422: refused', route text default 'orders', verdict text default 'blocked')
returns void
language sql
begin atomic
    select pg_temp.park_all(array_agg(rtrim(label, '0123456789')::bytea), array_agg(pg_temp.body(label)::bytea),
                            array_agg(case when label ~ '\D1$' then error end), route, '', verdict)
    from string_to_table(labels, ' ') label;
end;

create function pg_temp.header(name text, value bytea, kind text default 'h') returns bytea
language sql
return kind::bytea || '\x00'::bytea || int4send(octet_length(name)) || name::bytea || int4send(length(value)) || value;

-- Parks one message, blocked, in a group of its own unless one is given. Returns its id.
create function pg_temp.park_one(body bytea, headers bytea default '', key bytea default null) returns bigint
language plpgsql as $$
begin
    perform pg_temp.park_all(array[coalesce(key, gen_random_uuid()::text::bytea)], array[body], '{refused}', 'orders', headers);
    return (select max(id) from siding._messages);
end $$;

create function pg_temp.id(label text) returns bigint
language sql stable
return (select id from siding._messages where body = pg_temp.body(label)::bytea);

-- As 'A:blocked:2 B:held:0'.
create function pg_temp.groups() returns text
language sql
return (select coalesce(string_agg(concat_ws(':', group_key, state, message_count), ' ' order by group_key collate "C"), '')
        from siding.parked_groups where route = 'orders');

-- Runs a statement as a login, and undoes it. Returns 'ok', or its SQLSTATE.
create function pg_temp.outcome(statement text, login text default session_user) returns text
language plpgsql as $$
begin
    perform set_config('session_authorization', login, true);
    execute statement;
    raise sqlstate 'ZZ000';
exception when others then
    return case sqlstate when 'ZZ000' then 'ok' else sqlstate end;
end $$;

-- The same for a query of one value. Returns that, or the SQLSTATE.
create function pg_temp.answer(query text, login text) returns text
language plpgsql as $$
declare
    v_answer text;
begin
    perform set_config('session_authorization', login, true);
    execute query into v_answer;
    raise sqlstate 'ZZ000';
exception when others then
    return case sqlstate when 'ZZ000' then v_answer else sqlstate end;
end $$;

-- What users see of the schema, from the catalog, so that no test can forget a new object.
create temporary view public_views as
select oid, relname::text as name from pg_class
where relnamespace = 'siding'::regnamespace and relkind in ('r', 'v', 'm', 'p') and relname !~ '^_';

create temporary view public_columns as
select v.name as view_name, a.attname::text as name, a.attrelid, a.attnum, a.atttypid::regtype as type
from public_views v join pg_attribute a on a.attrelid = v.oid and a.attnum > 0;

create temporary view public_functions as
select p.oid, p.proname::text as name, p.proargnames, p.proargtypes, p.pronargs - p.pronargdefaults as required
from pg_proc p where p.pronamespace = 'siding'::regnamespace and p.proname !~ '^_';
