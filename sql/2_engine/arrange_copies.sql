-- Under `assemble`, a part may equal one of an earlier document. It is either a late copy or a part that its sender uses again, so it
-- is never assembled unless a person asks. A link has no content of its own, and is not compared.

-- Remembers the parts of a document, behind the last 200 of earlier ones. `dedupe` knows better which messages are copies.
create or replace function siding._remember_parts(p_route siding._routes, p_key_hash bytea, p_members bigint[]) returns void
language plpgsql as $$
declare
    v_policy siding._ordering := p_route.ordering;
begin
    if v_policy.remember_ms = 0 or v_policy.dedupe_ms is not null then
        return;
    end if;
    insert into siding._marks as k (route_id, key_hash, kind, resets, mark, fingerprints, expires_at)
    select p_route.id, p_key_hash, v_policy.kind, p_route.resets, count(*),
           array_agg(siding._part_fingerprint(role, part, fingerprint)), clock_timestamp() + siding._ms(v_policy.remember_ms)
    from siding._messages where id = any (p_members) and role <> 'link'
    on conflict (route_id, key_hash) do update
    set kind = excluded.kind, resets = excluded.resets, mark = excluded.mark, passed = null, expires_at = excluded.expires_at,
        fingerprints = case when (k.kind, k.resets) = (excluded.kind, excluded.resets)
                            then k.fingerprints[cardinality(k.fingerprints) - 199:] end || excluded.fingerprints;
end $$;

-- Looks for copies among the members of a group's oldest set. Returns those that are to be dropped now, or else the ids of
-- those that stay in doubt. `new_since` is when the first member came that is no copy.
create or replace function siding._copies_in_set(
    p_route siding._routes, p_key_hash bytea, p_members bigint[], p_is_whole boolean, p_overdue timestamptz,
    out dropped bigint[], out in_doubt text[], out new_since timestamptz)
language plpgsql as $$
declare
    v_policy siding._ordering := p_route.ordering;
    v_mark   siding._marks;
    v_copies bigint[];
    v_groups bigint[];
    v_is_repeat boolean;
begin
    select * into v_mark from siding._marks
    where route_id = p_route.id and key_hash = p_key_hash and kind = v_policy.kind and resets = p_route.resets
      and v_policy.remember_ms > 0 and v_policy.dedupe_ms is null;
    if not found then
        return;
    end if;
    select array_agg(id) filter (where is_copy), array_agg(distinct group_id), min(received_at) filter (where not is_copy),
           array_agg(case role when 'parent' then v_policy.parent_name when 'child' then v_policy.child_name || ' ' || part
                               else 'part ' || part end order by id) filter (where is_copy),
           count(*) = v_mark.mark and every(own in (
               select unnest(v_mark.fingerprints[cardinality(v_mark.fingerprints) - v_mark.mark::integer + 1:])))
    into v_copies, v_groups, new_since, in_doubt, v_is_repeat
    from (select m.id, m.group_id, m.role, m.part, m.received_at, f.own, f.own in (select unnest(v_mark.fingerprints)) as is_copy
          from siding._messages m, siding._part_fingerprint(m.role, m.part, m.fingerprint) f (own)
          where m.id = any (p_members) and m.role <> 'link') members;
    if v_copies is null then
        return;
    elsif new_since is null and p_is_whole then
        -- A set that equals the newest document is a repeat. One that equals an older document may be a real change back.
        dropped := case when v_is_repeat then p_members end;
        return;
    end if;

    -- A copy gives way to a later part with its id. If the set was whole before that came, it may instead have begun the next set.
    -- That is assumed if it came after the timeout, or if a new member has a successor too.
    with waiting as (
        select t.id, t.received_at, t.fingerprint <> first_value(t.fingerprint) over by_id as differs,
               first_value(t.id) over by_id as first
        from unnest(v_groups) g (id),
             lateral (select id, role, part, fingerprint, received_at from siding._staged
                      where of_group = g.id and stage = 'waiting' order by rank, id limit 30000) t
        window by_id as (partition by t.role, t.part order by t.id)
    ), succeeded as materialized (
        select first as id, first in (select unnest(v_copies)) as is_copy, min(id) as successor, min(received_at) as succeeded_at
        from waiting where differs and first in (select unnest(p_members)) group by first
    )
    select array_agg(id) into dropped
    from succeeded
    where is_copy and (not p_is_whole or successor < (select max(id) from unnest(p_members) id)
                       or succeeded_at <= new_since + siding._ms(v_policy.wait_ms)
                          and not exists (select from succeeded where not is_copy));
    -- Copies that no new part has joined in time belong to no set.
    if dropped is null and new_since is null then
        select array_agg(id) into dropped from siding._messages where id = any (v_copies) and received_at <= p_overdue;
    end if;
end $$;
