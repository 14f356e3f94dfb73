-- Files that wait for a refused one. Each complete version has a row, so that the sender's next file cannot replace it unnoticed.

-- All of them, oldest first. With `p_name`, only those that such a file may be a longer form of: the latest with its name, with its
-- inode, or with `p_base`, which is its name without a rotation's number. A version with the bytes of a correction that
-- was taken since counts as read, since it is the repaired file that the correction was moved or copied from.
create or replace function siding._feed_waiting_files(p_route integer, p_name bytea, p_inode text, p_base bytea)
returns table (id bigint, name bytea, inode text, modified_ns bigint, size bigint, digest bytea, copy_name bytea, why_no_copy text,
               has_later boolean, was_read boolean)
language plpgsql set plan_cache_mode = force_custom_plan as $$
begin
    return query
    select w.id, w.name, w.inode, w.modified_ns, w.size, w.digest, w.copy_name, w.why_no_copy, w.has_later,
           exists (select from siding._files f
                   where f.route_id = p_route and f.digest = w.digest and f.name = w.name
                     and (f.modified_ns = w.modified_ns or f.corrects is not null and f.state = 'done')
                     and f.state <> 'reading' and (f.state <> 'set aside' or f.is_archived) and f.ended_at > w.noted_at)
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

-- `p_loss` says why this version will not be sent, if that is news.
create or replace function siding._feed_waiting_end(p_route integer, p_id bigint, p_loss bytea) returns void
language plpgsql as $$
declare
    v_name bytea;
begin
    delete from siding._waiting_files w where w.route_id = p_route and w.id = p_id returning w.name into v_name;
    perform siding._note_lost_file(p_route, v_name, siding._readable(p_loss)) where v_name is not null and p_loss is not null;
end $$;

-- The name of the file that was skipped, while no other has been read since. Its next form takes its place in the order.
-- That does not go for a log, whose next form holds later records.
create or replace function siding._feed_skipped_file(p_route integer) returns bytea
language plpgsql as $$
begin
    return (select case when f.state = 'skipped' and not f.is_stuck then f.name end
            from siding._files f where f.route_id = p_route order by f.take_number desc limit 1);
end $$;
