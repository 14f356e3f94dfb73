-- Which files a route has taken. A file is compared with the latest one of its name, since that is what the target now has.

-- The latest file of this name that was done, or of which anything was taken in. One that repeated such records and
-- was given up counts too, so that the sender's longer forms of it go on from its end.
create or replace function siding._latest_file(p_route integer, p_name bytea) returns siding._files
language sql stable
return (select f from siding._files f
        where f.route_id = p_route and f.name = p_name and f.resets = (select r.resets from siding._routes r where r.id = p_route)
          and (f.state = 'done' or f.record_count > 0 or f.state = 'skipped' and f.overlapping_count > 0)
        order by f.take_number desc limit 1);

-- What the reader needs to tell whether a file has grown. The columns up to `is_awaited` are null if no file of this name has been
-- taken. That one says that the route waits for the rest of it. The next three are about what it has gained and cannot be read.
-- `corrected_record` is the digest of its first record, if it is a correction.
create or replace function siding._feed_earlier_file(
    p_route integer, p_name bytea, p_inode text,
    out id bigint, out is_done boolean, out is_same_inode boolean, out size bigint, out record_count bigint, out digest bytea,
    out records_digest bytea, out is_growing boolean, out is_reading boolean, out is_awaited boolean, out is_stuck boolean,
    out given_up_size bigint, out given_up_digest bytea, out corrected_record bytea, out uncorrected_count bigint)
language plpgsql as $$
declare
    v_latest    siding._files := siding._latest_file(p_route, p_name);
    v_stuck  siding._files;
begin
    select * into v_stuck from siding._files f
    where f.route_id = p_route and f.name = p_name and f.resets = (select r.resets from siding._routes r where r.id = p_route)
      and f.is_stuck and not f.is_archived and f.take_number > coalesce(v_latest.take_number, 0)
    order by f.take_number desc limit 1;
    is_stuck := v_stuck.state = 'set aside';
    select v_stuck.size, v_stuck.digest into given_up_size, given_up_digest where v_stuck.state = 'skipped';

    select f.id, f.state = 'done' or f.overlapping_count > 0, f.inode = p_inode, f.size, coalesce(f.overlapping_count, f.record_count),
           f.digest, f.records_digest, f.is_growing, f.state = 'reading',
           f.record_count > 0 and (f.state = 'reading' or f.awaited_copy is not null
                                   or v_stuck.awaited_copy is not null and v_stuck.is_growing),
           case when f.corrects is not null then f.first_record_digest end, f.uncorrected_count
    into id, is_done, is_same_inode, size, record_count, digest, records_digest, is_growing, is_reading, is_awaited, corrected_record,
         uncorrected_count
    from (select (v_latest).*) f
    where not f.is_rotated;
end $$;

-- The file that must go before all others: one that is being read, or that was set aside. All is null if there is none.
-- `grows` says that it has stayed in the directory, and is known to go on from records that were taken under its name.
create or replace function siding._feed_awaited_file(
    p_route integer, out id bigint, out name bytea, out why text, out is_reading boolean, out record_count bigint, out copy_number bigint,
    out grows boolean, out was_moved boolean, out was_read boolean, out inode text, out modified_ns bigint, out size bigint, out digest bytea)
language plpgsql as $$
begin
    select f.id, f.name, case when f.state = 'set aside' then concat_ws('; ', f.error, f.whereabouts) end, f.state = 'reading',
           f.record_count, f.awaited_copy, f.is_stuck and f.is_growing, f.is_archived, f.state = 'set aside' and not f.is_missing,
           f.inode, f.modified_ns, f.size, f.digest
    into id, name, why, is_reading, record_count, copy_number, grows, was_moved, was_read, inode, modified_ns, size, digest
    from siding._files f
    where f.route_id = p_route and f.resets = (select r.resets from siding._routes r where r.id = p_route)
      and (f.state = 'reading' or f.awaited_copy is not null and f.state = 'set aside')
    order by f.take_number desc limit 1;
end $$;

-- Whether a file that was made at `p_born_ns` may have been overwritten in place since, so that its birth does not tell when its
-- present content was begun. Without an archive, any earlier file of its name may have stayed to be overwritten.
create or replace function siding._feed_file_is_rewritten(
    p_route integer, p_name bytea, p_inode text, p_modified_ns bigint, p_born_ns bigint, p_has_archive boolean)
returns boolean
language plpgsql as $$
begin
    return exists (select from siding._files f
                   where f.route_id = p_route and f.name = p_name and (not p_has_archive or f.modified_ns >= p_born_ns))
        or exists (select from siding._files f where f.route_id = p_route and f.inode = p_inode)
        or exists (select from siding._waiting_files w
                   where w.route_id = p_route and w.name = p_name and w.modified_ns >= p_born_ns and w.modified_ns <> p_modified_ns);
end $$;

-- Records that a correction has been taken in to its end. `p_corrects` is as in _files.
create or replace function siding._note_correction(p_route integer, p_name bytea, p_digest bytea, p_corrects bigint) returns void
language plpgsql as $$
begin
    update siding._waiting_files w set equals_correction = true where w.route_id = p_route and w.name = p_name and w.digest = p_digest;
    update siding._files f set state = 'corrected', overlapping_count = null
    where f.route_id = p_route and f.name = p_name and f.state = 'set aside' and f.record_count = 0 and f.take_number >= p_corrects;
    if found then
        insert into siding._history (actor, action, route, detail)
        select 'siding', 'correct_file', r.name, siding._readable(p_name) from siding._routes r where r.id = p_route;
    end if;
end $$;

-- The row of a file that is about to be read, or that has been. One that was set aside is tried again. `p_grown` is the row of
-- which the reader has found this file to be a longer form, with `p_taken` records that must not be taken again.
-- `p_is_stuck` says that it cannot be read and must stay in the directory; `p_taken` is then 0 unless it has grown in place from the
-- latest file of its name. `p_is_followed` says that it is still being written.
-- `p_was_cut` says that the record after those was taken too, before its line was whole.
-- `is_in_doubt` says that it may be a repaired file that was sent again, or a new one with the same bytes, which only a person can tell.
create or replace function siding._feed_file(
    p_route integer, p_token bigint, p_version bigint, p_fence_ms bigint, p_name bytea, p_digest bytea, p_size bigint,
    p_inode text, p_modified_ns bigint, p_ignores_name boolean, p_by_arrival boolean, p_has_archive boolean, p_grown bigint,
    p_taken bigint, p_is_stuck boolean, p_is_followed boolean, p_was_cut boolean,
    out id bigint, out is_done boolean, out record_count bigint, out first_digest bytea, out occurrence bigint, out first_name bytea,
    out is_repeat boolean, out is_in_doubt boolean, out is_ours boolean)
language plpgsql as $$
declare
    v_resets    integer := (select r.resets from siding._routes r where r.id = p_route);
    v_latest siding._files;
    v_file      siding._files;
    v_was_stuck boolean := false;
    v_awaited   siding._files := (select f from siding._files f
                                  where f.route_id = p_route and f.awaited_copy is not null and f.resets = v_resets and f.name = p_name
                                  order by f.awaited_copy desc limit 1);
    v_corrects  bigint := coalesce(v_awaited.corrects, case when v_awaited.digest <> p_digest then v_awaited.take_number end);
begin
    is_ours := siding._feed_keep(p_route, p_token, p_version, p_fence_ms);
    if not is_ours then
        return;
    end if;
    -- The reader comes here only with the awaited file, or if it waits for none.
    update siding._files f set awaited_copy = null where f.route_id = p_route and f.awaited_copy is not null;
    -- A refused file that has stayed, because it grows or could not be moved, is passed over once it has been dealt with.
    select f.id, true, 0, f.first_digest, f.occurrence, false into id, is_done, record_count, first_digest, occurrence, is_repeat
    from siding._files f
    where f.route_id = p_route and f.digest = p_digest and f.resets = v_resets and f.name = p_name and f.state in ('skipped', 'corrected')
      and f.record_count = 0 and not f.is_archived and (f.is_stuck or f.modified_ns = p_modified_ns) and p_grown is null
      and v_awaited.id is null;
    if found then
        return;
    end if;
    -- If it arrives again while it is the sender's latest, it is a repeat. A file that could not be opened has a digest of zeros.
    update siding._files f set repeat_count = f.repeat_count + 1
    where f.route_id = p_route and f.digest = p_digest and f.resets = v_resets and f.name = p_name and f.state in ('skipped', 'corrected')
      and f.record_count = 0 and not f.is_outdated and not f.was_in_doubt and p_grown is null and not p_by_arrival
      and btrim(p_digest, '\x00') <> ''
      and not exists (select from siding._files later
                      where later.route_id = p_route and later.name = p_name and later.resets = v_resets
                        and later.take_number > f.take_number and (later.corrects <= f.take_number) is not true)
    returning f.id, true, 0, f.first_digest, f.occurrence, true into id, is_done, record_count, first_digest, occurrence, is_repeat;
    if found then
        return;
    end if;

    -- A sound file that was given up as sent again leaves the next with its bytes in the same doubt.
    select f.was_in_doubt and f.state <> 'set aside' and f.digest = p_digest and not f.is_outdated into is_in_doubt
    from siding._files f where f.route_id = p_route and f.name = p_name and f.resets = v_resets order by f.take_number desc limit 1;

    v_latest := siding._latest_file(p_route, p_name);
    if p_grown is not null then
        -- The file goes on behind records that were skipped. The skip keeps a row, and they do not count as taken.
        insert into siding._files (route_id, resets, name, digest, size, state, error, started_at, ended_at, take_number, first_digest,
                                   occurrence, is_archived)
        select f.route_id, f.resets, f.name, f.digest, f.size, f.state, f.error, f.started_at, f.ended_at, f.take_number, f.first_digest,
               f.occurrence, true
        from siding._files f where f.id = p_grown and f.route_id = p_route and f.state = 'skipped' and f.overlapping_count > 0;
        update siding._files f set passed_count = p_taken, started_at = clock_timestamp() where f.id = p_grown and found;
        update siding._files f
        set digest = p_digest, size = p_size, state = 'reading', record_count = p_taken, error = null, ended_at = null,
            overlapping_count = null, whereabouts = null,
            records_digest = case when f.record_count = p_taken then f.records_digest end, take_number = nextval('siding._files_id_seq')
        where f.id = p_grown and f.route_id = p_route
        returning * into strict v_file;
        insert into siding._history (actor, action, route, note, detail)
        select 'siding', 'cut_line', r.name, format('record %s was taken before its line was whole, and is taken again', p_taken + 1),
               siding._readable(p_name)
        from siding._routes r where r.id = p_route and p_was_cut;
    elsif p_is_stuck then
        update siding._files f set is_growing = true where f.id = v_latest.id and p_taken > 0;
    else
        select * into v_file from siding._files f
        where f.route_id = p_route and f.digest = p_digest and f.resets = v_resets and (p_ignores_name or f.name = p_name)
          and (f.take_number < v_latest.take_number) is not true and (f.state = 'done' or f.record_count > 0) and not f.is_rotated
          -- Of a file that 0.1.0 took, only the route's archive says that it has left the directory.
          and (not p_by_arrival or not f.is_archived and coalesce(f.modified_ns = p_modified_ns, not p_has_archive)
                                   and (f.inode <> p_inode) is not true)
        order by f.state <> 'done', f.record_count desc limit 1;
    end if;
    if p_is_stuck or v_file.id = v_latest.id then
        -- The awaited row is kept, as the record of what was corrected.
        update siding._files f set is_stuck = false where f.id = v_awaited.id and f.is_stuck and not p_is_stuck and f.digest <> p_digest;
        v_was_stuck := found;
        delete from siding._files f where f.route_id = p_route and f.name = p_name and f.resets = v_resets and f.is_stuck;
        v_was_stuck := v_was_stuck or found;
    end if;

    -- A row of which nothing was taken in only says why. This try takes its place.
    delete from siding._files f
    where (v_file.id is null or f.id <> p_grown) and f.route_id = p_route and f.digest = p_digest and f.resets = v_resets and f.name = p_name
      and f.state in ('reading', 'set aside') and f.record_count = 0;
    if v_file.id is null then
        insert into siding._files as f (route_id, resets, name, digest, size, state, take_number, first_digest, occurrence, is_stuck)
        select p_route, v_resets, p_name, p_digest, p_size, 'reading', nextval('siding._files_id_seq'), p_digest,
               coalesce(max(e.occurrence), 0) + 1, p_is_stuck
        from siding._files e
        where e.route_id = p_route and e.first_digest = p_digest and e.resets = v_resets and e.name = p_name
        returning * into v_file;
    end if;
    select v_file.id, v_file.state = 'done', v_file.record_count, v_file.first_digest, v_file.occurrence,
           case when v_file.name = p_name then v_file.first_name end,
           v_file.state = 'done' and not v_was_stuck
           and not (v_file.is_growing and v_file.name = p_name and v_file.modified_ns = p_modified_ns)
    into id, is_done, record_count, first_digest, occurrence, first_name, is_repeat;
    if siding._begin_waiting_file(p_route, v_file.id, p_name, p_digest, p_inode, p_modified_ns, v_awaited.id is not null) then
        is_in_doubt := true;
    end if;
    is_in_doubt := is_in_doubt is true and not is_done and v_corrects is null;
    -- A repeat gets no row, and yet a file that was skipped is no longer the sender's latest.
    update siding._files f set is_outdated = true
    where is_repeat and f.route_id = p_route and f.name = p_name and f.resets = v_resets and f.state = 'skipped' and not f.is_outdated;

    update siding._files f
    set state = 'set aside', error = 'it was changed or removed before it had been read to its end', ended_at = clock_timestamp()
    where f.route_id = p_route and f.state = 'reading' and f.id <> v_file.id;
    update siding._files f
    set repeat_count = f.repeat_count + is_repeat::integer, state = case when is_done then 'done' else 'reading' end,
        -- Whoever goes on with a correction must know where it lies.
        awaited_copy = case when not is_done then v_awaited.awaited_copy end
    where f.id = v_file.id;
    update siding._files f
    set inode = p_inode, modified_ns = p_modified_ns, is_archived = false, was_in_doubt = is_in_doubt,
        corrects = coalesce(v_corrects, case when p_grown is null then f.corrects end),
        uncorrected_count = case when v_awaited.state = 'set aside' then f.record_count else f.uncorrected_count end,
        is_growing = case when p_is_stuck then p_taken > 0 else f.is_growing or p_is_followed end
    where f.id = v_file.id and f.name = p_name;
    perform siding._note_correction(p_route, p_name, p_digest, v_corrects) where is_done and v_corrects is not null;
end $$;
