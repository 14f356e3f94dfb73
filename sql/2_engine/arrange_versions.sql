-- Decides what becomes of the messages that are not the newest, under `latest`.

-- Drops or keeps messages whose version is not above their group's mark. A copy is only counted. A version that has come
-- with other content is kept, and so are the lower ones behind it, since the sender may have started again. The rest are
-- older, and are dropped on record.
create or replace function siding._judge_stale(p_route siding._routes, p_messages bigint[]) returns void
language plpgsql as $$
declare
    v_copies bigint[];
    v_older  bigint[];
    v_kept   bigint[];
    v_errors text[];
begin
    with stale as materialized (
        select m.*, g.key_hash, g.first_conflict,
               siding._remembers(p_route, g.key_hash, m.version,
                                 case when (p_route.ordering).ignores_content then 0 else m.fingerprint end) as is_copy
        from unnest(p_messages) l (id),
             lateral (select id, group_id, version, fingerprint from siding._messages where id = l.id limit 1) m,
             lateral (select * from siding._staging where id = m.group_id limit 1) g
    ), others as materialized (
        select *, siding._remembers(p_route, key_hash, version, 0) as is_known from stale where not is_copy
    ), judged as (
        select *, coalesce(first_conflict < id, false) or bool_or(is_known) over (partition by group_id order by id) as is_kept
        from others
    ), remembered as (
        -- A source that repeats itself, as a pull does, must not add a row each time.
        update siding._marks k set fingerprints = k.fingerprints || n.fingerprints
        from (select key_hash, array_agg(siding._value_fingerprint(version, fingerprint))
                               || array_agg(siding._value_fingerprint(version, 0)) as fingerprints
              from others group by key_hash) n
        where k.route_id = p_route.id and k.key_hash = n.key_hash and coalesce(cardinality(k.fingerprints), 0) < 200
    )
    select array(select id from stale where is_copy), array_agg(id) filter (where not is_kept), array_agg(id) filter (where is_kept),
           array_agg(format('version %s %s; skip it, call restart_order, or set order.latest.same_by', trim_scale(version),
                            case when is_known then 'has come before with other content'
                                 else 'is lower, and follows one that was used twice' end)) filter (where is_kept)
    into v_copies, v_older, v_kept, v_errors
    from judged;

    perform siding._discard(p_route, v_copies, 'stale');
    perform siding._discard(p_route, v_older, 'stale', p_on_record => true);
    perform siding._set_aside(p_route, v_kept, v_errors, array_fill(true, array[cardinality(v_kept)])) where v_kept is not null;
end $$;

-- Kept messages that a newer version has passed stay for a person, but restart_order must no longer send them.
create or replace function siding._end_conflicts(p_groups bigint[], p_lined_up bigint[]) returns void
language plpgsql as $$
begin
    update siding._messages set conflict = null, last_error = split_part(last_error, ';', 1) || '; a higher one has come since, so skip it'
    where id = any (array(
        select m.id
        from (select group_id, max(id) as id from unnest(p_groups, p_lined_up) u (group_id, id) group by group_id) newest,
             lateral (select id from siding._messages
                      where group_id * 1 = newest.group_id and conflict = 'kept' and id + 0 < newest.id offset 0) m));
end $$;
