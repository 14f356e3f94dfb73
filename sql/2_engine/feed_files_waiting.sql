-- Files that wait, for a refused one or for an upload. Each complete version has a row, so that the sender's next file cannot replace
-- it unnoticed.

-- All of them, oldest first. With `p_name`, only those that such a file may be a longer form of: the latest with its name, with its
-- inode, or with `p_base`, which is its name without a rotation's number.
create or replace function siding._feed_waiting_files(p_route integer, p_name bytea, p_inode text, p_base bytea)
returns table (id bigint, name bytea, inode text, modified_ns bigint, size bigint, digest bytea, copy_name bytea, why_no_copy text,
               has_later boolean, equals_correction boolean, was_read boolean)
language plpgsql set plan_cache_mode = force_custom_plan as $$
begin
    return query
    select w.id, w.name, w.inode, w.modified_ns, w.size, w.digest, w.copy_name, w.why_no_copy, w.has_later, w.equals_correction,
           exists (select from siding._files f where f.id = w.file_id and f.state <> 'reading' and (f.state <> 'set aside' or f.is_archived))
    from siding._waiting_files w
    where w.route_id = p_route and (p_name is null or (w.name in (p_name, p_base) or w.inode = p_inode) and not w.has_later)
    order by w.id;
end $$;

-- Whether the directory's file has been read as it is, and so does not wait; and what the route's copies amount to.
create or replace function siding._feed_waiting_check(
    p_route integer, p_name bytea, p_inode text, p_modified_ns bigint, p_size bigint,
    out was_read boolean, out copy_count bigint, out copy_bytes bigint)
language plpgsql as $$
begin
    was_read := exists (
        select from siding._files f
        where f.route_id = p_route and f.name = p_name and f.resets = (select r.resets from siding._routes r where r.id = p_route)
          and f.modified_ns = p_modified_ns and f.size = p_size and f.inode is not distinct from p_inode and not f.is_archived
          and not exists (select from siding._waiting_files w where w.route_id = p_route and w.name = p_name and w.noted_at > f.ended_at));
    select count(*), coalesce(sum(w.size), 0) into copy_count, copy_bytes
    from siding._waiting_files w where w.route_id = p_route and w.copy_name is not null and not was_read;
end $$;

create or replace function siding._note_lost_file(p_route integer, p_name bytea, p_why text) returns void
language plpgsql as $$
begin
    insert into siding._history (actor, action, route, note, detail)
    select 'siding', 'lose_file', r.name, p_why, siding._readable(p_name) from siding._routes r where r.id = p_route;
end $$;

-- The caller has first removed the row of which this file is only a longer form.
create or replace function siding._feed_waiting_add(
    p_route integer, p_name bytea, p_inode text, p_modified_ns bigint, p_size bigint, p_digest bytea, p_copy_name bytea, p_why_no_copy bytea)
returns void
language plpgsql as $$
begin
    perform siding._note_lost_file(p_route, p_name, w.why_no_copy)
    from siding._feed_waiting_files(p_route, p_name, null, null) w where w.copy_name is null;
    update siding._waiting_files w set has_later = true where w.route_id = p_route and w.name = p_name and not w.has_later;
    insert into siding._waiting_files (route_id, name, inode, modified_ns, size, digest, copy_name, why_no_copy)
    values (p_route, p_name, p_inode, p_modified_ns, p_size, p_digest, p_copy_name, siding._readable(p_why_no_copy));
end $$;

-- A version's copy is gone, and was not made again. With `p_is_lost`, the directory no longer has that version either.
create or replace function siding._feed_waiting_copy_gone(p_route integer, p_id bigint, p_why bytea, p_is_lost boolean) returns void
language plpgsql as $$
declare
    v_name bytea;
begin
    update siding._waiting_files w set copy_name = null, why_no_copy = siding._readable(p_why), has_later = w.has_later or p_is_lost
    where w.route_id = p_route and w.id = p_id returning w.name into v_name;
    perform siding._note_lost_file(p_route, v_name, siding._readable(p_why)) where v_name is not null and p_is_lost;
end $$;

-- `p_loss` says why this version will not be sent, if that is news.
create or replace function siding._feed_waiting_end(p_route integer, p_id bigint, p_loss bytea) returns void
language plpgsql as $$
declare
    v_name bytea;
begin
    delete from siding._waiting_files w where w.route_id = p_route and w.id = p_id returning w.name into v_name;
    perform siding._note_lost_file(p_route, v_name, siding._readable(p_loss)) where v_name is not null and p_loss is not null;
end $$;

-- Ties the row `p_file` to the version that is being read, and returns whether that equals a correction. Versions are read oldest
-- first, and a copy keeps its time. A file that takes the awaited one's turn is a version only if it is that very file.
create or replace function siding._begin_waiting_file(
    p_route integer, p_file bigint, p_name bytea, p_digest bytea, p_inode text, p_modified_ns bigint, p_is_awaited boolean)
returns boolean
language plpgsql as $$
declare
    v_equals_correction boolean;
begin
    update siding._waiting_files w set file_id = p_file
    where w.id = (select case when p_is_awaited then max(v.id) else min(v.id) end from siding._waiting_files v
                  where v.route_id = p_route and v.digest = p_digest and v.modified_ns = p_modified_ns
                    and (p_is_awaited and v.inode = p_inode or not p_is_awaited and v.name = p_name))
    returning w.equals_correction into v_equals_correction;
    return v_equals_correction is true;
end $$;

-- Whether a version that may be the repaired form of this refused file waits behind another, and so would be sent out of its place.
create or replace function siding._has_late_namesake(p_file siding._files) returns boolean
language plpgsql as $$
begin
    return (select max(w.id) filter (where w.name = p_file.name) > min(w.id)
            from siding._feed_waiting_files(p_file.route_id, null, null, null) w
            where not w.was_read and (w.name, w.digest) <> (p_file.name, p_file.digest)) is true;
end $$;
