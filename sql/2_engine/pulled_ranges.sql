-- Remembers what a SQL pull has read. No watermark can promise that nothing will commit behind it, so the values that a pull has
-- passed are cut into ranges, each with a checksum and with digests of its rows. Later pulls have the source compute the checksums
-- again, and read a range that differs. Only the source can compare two watermarks, so `position` keeps their order here.

-- Returns what the watermark belongs to. That is `p_basis` until the first row has been taken, and for a watermark that
-- was stored without one. `p_basis` has column, type, start as it is configured, and origin, which is the value of start.
create or replace function siding._feed_basis(
    p_route integer, p_token bigint, p_version bigint, p_lease_ms bigint, p_basis jsonb, p_rechecks boolean,
    out column_name text, out type_name text, out origin text, out is_ours boolean)
language plpgsql as $$
declare
    v_feed siding._feeds;
begin
    is_ours := siding._feed_keep(p_route, p_token, p_version, p_lease_ms);
    if not is_ours then
        return;
    end if;
    update siding._feeds set watermark_basis = p_basis
    where route_id = p_route and (watermark_basis is null or (watermark is null and watermark_basis - 'origin' <> p_basis - 'origin'));
    select * into strict v_feed from siding._feeds where route_id = p_route;
    column_name := v_feed.watermark_basis ->> 'column';
    type_name := v_feed.watermark_basis ->> 'type';
    origin := v_feed.watermark_basis ->> 'origin';

    if v_feed.watermark is null or not p_rechecks then
        delete from siding._pulled_ranges where route_id = p_route;
    elsif not exists (select from siding._pulled_ranges where route_id = p_route) then
        -- Nothing says which rows this watermark stands for, and sending all of them again would flood the target.
        insert into siding._pulled_ranges (route_id, position, through) values (p_route, 1, v_feed.watermark);
    end if;
end $$;

-- The ranges that this pull compares, lowest first. If they do not all fit into `p_rows`, half of that goes to the newest,
-- where late rows mostly are, and half to a stretch of older ones. The stretch moves down with each pull, so that it comes
-- round however fast the table grows. A range `may_forget` if rows have been gone from it for 30 days.
create or replace function siding._feed_ranges(p_route integer, p_rows bigint)
returns table (id bigint, place bigint, after text, through text, checksum bigint, is_newest boolean, may_forget boolean)
language sql stable
begin atomic
    with ranges as (
        select r.id, r.position, lag(r.through) over (order by r.position) as after, r.through, r.checksum, w.weight,
               sum(w.weight) over () <= p_rows or sum(w.weight) over (order by r.position desc) - w.weight < p_rows / 2 as is_newest,
               r.position < f.recheck_below as is_below,
               r.changed_at < now() - interval '30 days' and (r.row_count = 0 or length(r.taken) > r.row_count * 25) as may_forget
        from siding._pulled_ranges r join siding._feeds f on f.route_id = r.route_id,
             lateral (select greatest(r.row_count, 1000)) w (weight) -- The least weight bounds the number of ranges too.
        where r.route_id = p_route
    ), older as (
        select r.id, sum(r.weight) over (order by r.position desc) - r.weight as rows_above
        from ranges r
        where not r.is_newest and (r.is_below or not exists (select from ranges b where b.is_below and not b.is_newest))
    )
    select r.id, r.position, r.after, r.through, r.checksum, r.is_newest, r.may_forget
    from ranges r
    where r.is_newest or r.id in (select o.id from older o where o.rows_above < p_rows / 2)
    order by r.position;
end;

-- It has 25 bytes for each row, as engine/connectors/pull/taken_rows.c writes them.
create or replace function siding._feed_taken(p_route integer, p_range bigint) returns bytea
language sql stable
return (select taken from siding._pulled_ranges where id = p_range and route_id = p_route);

-- Records what a pull has read. `p_range` has count, checksum and taken, and says which of three things that was:
--   id               the whole of that range;
--   id and through   its lower part, which becomes a range of its own. `rest` is what stays in `taken`;
--   through          rows beyond the last range.
create or replace function siding._keep_range(p_route integer, p_range jsonb) returns void
language plpgsql strict as $$
declare
    v_id       bigint := (p_range ->> 'id')::bigint;
    v_through  text := p_range ->> 'through';
    v_count    integer := (p_range ->> 'count')::integer;
    v_checksum bigint := (p_range ->> 'checksum')::bigint;
    v_taken    bytea := decode(p_range ->> 'taken', 'base64');
    v_last     record;
    v_position bigint;
begin
    select id, position, length(taken) < 2000 * 25 as has_room into v_last
    from siding._pulled_ranges where route_id = p_route order by position desc limit 1;

    if v_through is null and v_taken = '' and v_id <> v_last.id then
        delete from siding._pulled_ranges where id = v_id;
    elsif v_through is null then
        update siding._pulled_ranges
        set row_count = v_count, checksum = v_checksum, changed_at = clock_timestamp(),
            taken = case when taken = v_taken then taken else v_taken end -- an equal value is not written again
        where id = v_id;
    elsif v_id is not null then
        select position into strict v_position from siding._pulled_ranges where id = v_id;
        update siding._pulled_ranges set position = position + 1 where route_id = p_route and position >= v_position;
        update siding._pulled_ranges set checksum = null, taken = decode(p_range ->> 'rest', 'base64') where id = v_id;
        insert into siding._pulled_ranges (route_id, position, through, row_count, checksum, taken)
        values (p_route, v_position, v_through, v_count, v_checksum, v_taken);
    elsif v_last.has_room then
        update siding._pulled_ranges
        set through = v_through, row_count = row_count + v_count, checksum = (checksum + v_checksum) % (1::bigint << 62),
            taken = taken || v_taken, changed_at = clock_timestamp()
        where id = v_last.id;
    else
        insert into siding._pulled_ranges (route_id, position, through, row_count, checksum, taken)
        values (p_route, coalesce(v_last.position, 0) + 1, v_through, v_count, v_checksum, v_taken);
    end if;
end $$;
