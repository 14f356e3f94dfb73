-- Files that change their place: those that their writer rotates, and those that Siding moves out of the directory.

-- `first_name` is set if this file is known to have been rotated. The rest is the row of another name that it may go on from:
-- one with its inode, or else the latest of `p_base`, which is its name without a rotation's number. The caller compares the bytes.
create or replace function siding._feed_file_origin(
    p_route integer, p_name bytea, p_inode text, p_modified_ns bigint, p_base bytea,
    out first_name bytea, out id bigint, out name bytea, out inode text, out size bigint, out digest bytea)
language plpgsql as $$
declare
    v_own    siding._files := siding._latest_file(p_route, p_name);
    v_origin siding._files;
begin
    first_name := case when not v_own.is_rotated and not v_own.is_archived then v_own.first_name end;
    if not v_own.is_rotated and v_own.inode = p_inode and v_own.modified_ns = p_modified_ns then
        return;
    end if;
    select * into v_origin from siding._files f
    where f.route_id = p_route and f.inode = p_inode and f.resets = (select r.resets from siding._routes r where r.id = p_route)
      and (f.state = 'done' or f.record_count > 0) and not f.is_rotated
    order by f.take_number desc limit 1;
    if v_origin.id is null or v_origin.name = p_name then
        select * into v_origin from siding._latest_file(p_route, p_base) f where f.size > 0 and not f.is_rotated;
    end if;
    if not v_origin.is_archived then
        select v_origin.id, v_origin.name, v_origin.inode, v_origin.size, v_origin.digest into id, name, inode, size, digest;
    end if;
end $$;

-- The file of the row `p_origin` goes on under `p_name`. That row remains the latest of its name, with nothing to compare.
create or replace function siding._feed_file_rotated(
    p_route integer, p_token bigint, p_version bigint, p_fence_ms bigint, p_origin bigint, p_name bytea, p_inode text,
    p_modified_ns bigint, out first_name bytea, out is_ours boolean)
language plpgsql as $$
declare
    v_origin siding._files;
begin
    is_ours := siding._feed_keep(p_route, p_token, p_version, p_fence_ms);
    if not is_ours then
        return;
    end if;
    select * into strict v_origin from siding._files f where f.id = p_origin and f.route_id = p_route;
    first_name := coalesce(v_origin.first_name, v_origin.name);
    insert into siding._files (route_id, resets, name, digest, size, state, record_count, error, ended_at, take_number, first_digest,
                               occurrence, records_digest, first_name, inode, modified_ns, is_growing, passed_count)
    values (p_route, v_origin.resets, p_name, v_origin.digest, v_origin.size, v_origin.state, v_origin.record_count, v_origin.error,
            v_origin.ended_at, nextval('siding._files_id_seq'), v_origin.first_digest, v_origin.occurrence, v_origin.records_digest,
            first_name, p_inode, p_modified_ns, true, v_origin.passed_count);
    update siding._files f
    set is_rotated = true, state = 'done', error = null, ended_at = coalesce(f.ended_at, clock_timestamp())
    where f.id = p_origin;
    -- What was given up stays so under the new name.
    update siding._files f set name = p_name, take_number = nextval('siding._files_id_seq')
    where f.route_id = p_route and f.name = v_origin.name and f.resets = v_origin.resets and f.is_stuck and f.state = 'skipped'
      and f.take_number > v_origin.take_number;
    delete from siding._files f where f.route_id = p_route and f.name = v_origin.name and f.resets = v_origin.resets and f.is_stuck;
end $$;

-- The file `p_name` has left the directory. With `p_watched`, its present name, it is watched for `p_watch_ms`.
create or replace function siding._feed_file_moved(
    p_route integer, p_file bigint, p_name bytea, p_watched bytea, p_is_kept boolean, p_inode bigint, p_size bigint, p_watch_ms bigint)
returns void
language plpgsql as $$
begin
    update siding._files f set is_archived = true, is_growing = false
    where f.id = p_file and f.route_id = p_route and f.name = p_name and (f.state = 'done' or f.record_count = 0);
    insert into siding._watched_files (route_id, is_kept, name, file_id, inode, size, until)
    select p_route, p_is_kept, p_watched, p_file, p_inode, p_size, clock_timestamp() + siding._ms(p_watch_ms)
    where p_watched is not null
    on conflict (route_id, is_kept, name) do update
    set file_id = excluded.file_id, inode = excluded.inode, size = excluded.size, until = excluded.until;
end $$;

-- Says what has become of a refused file that was not moved aside, or what has come under its name. Returns whether that is news.
create or replace function siding._feed_file_stayed(p_route integer, p_file bigint, p_whereabouts bytea) returns boolean
language plpgsql as $$
begin
    update siding._files f set whereabouts = siding._readable(p_whereabouts)
    where f.id = p_file and f.route_id = p_route and f.whereabouts is distinct from siding._readable(p_whereabouts);
    return found;
end $$;

-- The oldest first, so that each is looked at at least once, at the end of its time. `home` is the name under which a file can
-- go on in the directory, which it cannot once a newer file of that name has been taken.
create or replace function siding._feed_watched_files(p_route integer)
returns table (name bytea, is_kept boolean, inode bigint, size bigint, is_over boolean, home bytea)
language plpgsql as $$
begin
    return query
    select w.name, w.is_kept, w.inode, w.size, w.until < clock_timestamp(),
           (select f.name from siding._files f
            where f.id = w.file_id and ((siding._latest_file(p_route, f.name)).take_number > f.take_number) is not true)
    from siding._watched_files w
    where w.route_id = p_route
    order by w.until limit 10000;
end $$;

-- With `p_returns`, the file is about to be moved back. Its watch ends only once that is done.
create or replace function siding._feed_watch_ended(p_route integer, p_name bytea, p_is_kept boolean, p_returns boolean) returns void
language plpgsql as $$
begin
    update siding._files f set is_growing = true
    from siding._watched_files w
    where p_returns and (w.route_id, w.is_kept, w.name) = (p_route, p_is_kept, p_name) and f.id = w.file_id and f.route_id = p_route;
    delete from siding._watched_files w where not p_returns and (w.route_id, w.is_kept, w.name) = (p_route, p_is_kept, p_name);
end $$;
