-- A doubt is a request whose outcome is unknown. The target may still apply it, so until the doubt ends, its group sends no
-- other message than that one. See docs/groups.md. A doubt arises in one of five ways:
--
--   Cause                                                   Noted by
--   A request got no answer.                                _step, or _doubt_failures for a parked message.
--   A message was parked while its request was open.        _step. _return_loans removes it when the outcome comes.
--   A drain died while it had claimed the group.            _doubt_claims
--   A subscriber died while it was cleared to send.         _doubt_cleared
--   The database has gone back in time.                     _verify
--
-- In the last case nothing says any longer which groups had requests open. That doubt has an empty group tag, which stands
-- for every group of the route.

-- Groups, messages and topics are named by tags, which are the first bytes of a hash. That keeps the list that every step writes short.
create or replace function siding._group_tag(key_hash bytea) returns bytea
language sql immutable
return substr(key_hash, 1, 8);

create or replace function siding._identity_tag(identity uuid) returns bytea
language sql immutable
return substr(uuid_send(identity), 1, 4);

create or replace function siding._topic_tag(topic bytea) returns bytea
language sql immutable
return substr(sha256(topic), 1, 4);

-- Records doubts, with one element of each array for each. A null identity tag means that the message is not known, so all
-- messages of the group wait. A doubt that is already recorded can only become longer.
create or replace function siding._note_doubts(p_route integer, p_group_tags bytea[], p_identity_tags bytea[], p_ends_at timestamptz[])
returns void
language plpgsql as $$
begin
    insert into siding._doubts as d
    select p_route, u.group_tag, coalesce(u.identity_tag, ''), max(u.ends_at)
    from unnest(p_group_tags, p_identity_tags, p_ends_at) u (group_tag, identity_tag, ends_at)
    where u.group_tag is not null and u.ends_at > clock_timestamp()
    group by 2, 3 order by 2, 3
    on conflict (route_id, group_tag, identity_tag) do update set ends_at = greatest(d.ends_at, excluded.ends_at);
end $$;

-- Records a doubt for each failure that has a `doubt_ms`. It does so even if the sender has lost its claim and the outcome is
-- ignored, because the target may apply the request all the same.
create or replace function siding._doubt_failures(p_route integer, p_groups bigint[], p_identities uuid[], p_failures jsonb[])
returns void
language plpgsql as $$
begin
    perform siding._note_doubts(
        p_route, array_agg((select siding._group_tag(key_hash) from siding._groups where id = o.group_id)),
        array_agg(siding._identity_tag(o.identity)), array_agg(clock_timestamp() + siding._ms((o.failure ->> 'doubt_ms')::bigint)))
    from unnest(p_groups, p_identities, p_failures) o (group_id, identity, failure)
    where o.failure ? 'doubt_ms'
    having count(*) > 0;
end $$;

-- Records a doubt for each claim that a dead drain has left on these groups. The caller has locked the groups, and no live
-- drain has claimed them. If a person has edited the marked message, it may differ from what was sent, so it has to wait too.
create or replace function siding._doubt_claims(p_route integer, p_groups bigint[]) returns void
language plpgsql as $$
begin
    perform siding._note_doubts(
        p_route, array_agg(siding._group_tag(g.key_hash)),
        array_agg((select siding._identity_tag(identity) from siding._messages where id = g.marked_id and not edited)),
        array_agg(g.doubt_until))
    from unnest(p_groups) l (id),
         lateral (select key_hash, claim, marked_id, doubt_until from siding._groups where id = l.id limit 1) g
    where g.claim is not null
    having count(*) > 0;
    update siding._messages set is_unanswered = true
    where id = any (array(
        select m.id
        from unnest(p_groups) l (id),
             lateral (select marked_id from siding._groups where id = l.id and claim is not null and doubt_until is not null limit 1) g,
             lateral (select id from siding._messages where id = g.marked_id for no key update skip locked) m));
end $$;

-- Returns the time until which this message must wait because a request for another message of its group is in doubt, or null.
create or replace function siding._doubt_ends_at(p_route integer, p_key_hash bytea, p_identity uuid) returns timestamptz
language plpgsql as $$
begin
    return (select max(ends_at) from siding._doubts
            where route_id = p_route and group_tag in (siding._group_tag(p_key_hash), '')
              and identity_tag <> siding._identity_tag(p_identity) and ends_at > clock_timestamp());
end $$;

-- Takes apart a list of cleared messages, which are those that a subscriber may be sending. Each entry has 20 bytes, and
-- engine/store/step_store.c writes them.
create or replace function siding._clearance_entries(entries bytea)
returns table (group_tag bytea, topic_tag bytea, partition bytea, identity_tag bytea)
language sql immutable as $$
    select substr(entries, place, 8), substr(entries, place + 8, 4), substr(entries, place + 12, 4), substr(entries, place + 16, 4)
    from generate_series(1, octet_length(entries), 20) place
$$;

-- Replaces the subscriber's list of cleared messages, unless a later step has done so. The list is stored in pieces of 96
-- entries, because PostgreSQL would compress a longer row or move it out of line. Pieces that are no longer needed are emptied.
create or replace function siding._note_cleared(
    p_route integer, p_token bigint, p_step bigint, p_entries bytea, p_doubt_until timestamptz)
returns void
language plpgsql as $$
declare
    v_piece_bytes constant integer := 96 * 20;
begin
    insert into siding._clearances as c
    select p_route, p_token, n, p_step, p_doubt_until, substr(p_entries, n * v_piece_bytes + 1, v_piece_bytes)
    from generate_series(0, greatest((octet_length(p_entries) - 1) / v_piece_bytes,
                                     (select max(piece) from siding._clearances
                                      where route_id = p_route and token = p_token and entries <> ''))) n
    on conflict (route_id, token, piece) do update
    set step = excluded.step, doubt_until = excluded.doubt_until, entries = excluded.entries
    where c.step <= excluded.step;
end $$;

-- Remembers for a week that a dead subscriber may have sent these messages. Unlike a doubt, that holds nothing up: _park only
-- notes it on the message, for the person who comes to skip or fix it.
create or replace function siding._note_lost_answers(p_route integer, p_entries bytea) returns void
language plpgsql as $$
begin
    insert into siding._lost_answers (route_id, group_tag, identity_tag)
    select p_route, e.group_tag, e.identity_tag from siding._clearance_entries(p_entries) e order by 2, 3
    on conflict do nothing;
end $$;

-- Runs when a stream loses its owner without having been released, which means that the owner has died or is frozen. Every
-- message that the owner was cleared to send becomes a doubt.
create or replace function siding._doubt_cleared() returns trigger
language plpgsql as $$
declare
    v_group_tags    bytea[];
    v_identity_tags bytea[];
    v_ends_at       timestamptz[];
begin
    perform siding._note_lost_answers(old.route_id, entries) from siding._clearances where route_id = old.route_id and token = old.token;
    with left_behind as (
        delete from siding._clearances where route_id = old.route_id and token = old.token returning entries, doubt_until
    )
    select array_agg(e.group_tag), array_agg(e.identity_tag), array_agg(c.doubt_until)
    into v_group_tags, v_identity_tags, v_ends_at
    from left_behind c, siding._clearance_entries(c.entries) e;
    perform siding._note_doubts(old.route_id, v_group_tags, v_identity_tags, v_ends_at);
    return null;
end $$;
create or replace trigger doubt_cleared after update of token on siding._streams
for each row when (old.token is distinct from new.token and old.free_at is not null)
execute function siding._doubt_cleared();

-- Deletes at most `p_limit` doubts that have ended, and returns how many. It also deletes the lists of cleared messages that
-- are too old to give rise to a doubt.
create or replace function siding._prune_doubts(p_route integer, p_limit integer) returns bigint
language plpgsql as $$
declare
    v_count bigint;
begin
    perform siding._note_lost_answers(p_route, c.entries) from siding._clearances c
    where c.route_id = p_route and c.doubt_until < now()
      and exists (select from siding._streams s where s.route_id = p_route and s.token = c.token and s.free_at is not null);
    delete from siding._lost_answers
    where ctid = any (array(select ctid from siding._lost_answers where noted_at < now() - interval '7 days'
                            limit p_limit for update skip locked));
    delete from siding._clearances
    where ctid = any (array(select ctid from siding._clearances where route_id = p_route and doubt_until < now()
                            for update skip locked));
    delete from siding._doubts
    where ctid = any (array(select ctid from siding._doubts where route_id = p_route and ends_at < now()
                            limit p_limit for update skip locked));
    get diagnostics v_count = row_count;
    return v_count;
end $$;
