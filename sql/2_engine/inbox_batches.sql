-- Keeps the order of an inbox's batches. They are split side by side, each under its own key, but any two of them may contain the
-- same group. So their records wait in the inbox until every batch that could be split has been, and leave it in the order of
-- their batches. refused_batches.sql says what a batch that cannot be split does to the later ones.

create or replace function siding._has_batches(route siding._routes) returns boolean
language sql immutable
return coalesce((route).traits.type = 'table' and (route).splits, false);

-- Since when a batch has been waiting to be split, or null. One that is blocked or held does not count.
create or replace function siding._splitting_since(p_route integer) returns timestamptz
language plpgsql as $$
begin
    return (select min(due_at) from siding._group_states where route_id + 0 = p_route and backlog = 0);
end $$;

-- A record's place in the inbox is negative, which puts it ahead of the batches that have yet to leave. The low 17 bits, enough for
-- the 100,000 records that a batch may have, are its number, and the bits above them its batch's id.
create or replace function siding._place_of_part(batch_id bigint, number bigint) returns bigint
language sql immutable
return -(1::bigint << 62) + (batch_id << 17) + number;

-- How many records of the same batch follow the first `p_count` rows of the inbox.
create or replace function siding._rest_of_batch(p_route integer, p_count integer) returns bigint
language plpgsql as $$
declare
    v_last bigint := (select place from siding._inbox where route_id = p_route order by place offset p_count - 1 limit 1);
begin
    return (select count(*) from siding._inbox
            where v_last < 0 and route_id = p_route and place > v_last and place < (v_last >> 17) + 1 << 17);
end $$;
