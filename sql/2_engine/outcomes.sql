-- Records how requests for parked messages ended: a null failure means delivered. The caller has locked the
-- groups. It touches no group's state, so a person's open transaction cannot delay it.
--
-- Nobody may change a message while it is being sent. If the sender was given up for dead and somebody has,
-- the lock or the new identity makes the outcome void.
create or replace function siding._record_outcomes(
    p_route siding._routes, p_messages bigint[], p_identities uuid[], p_failures jsonb[])
returns void
language plpgsql as $$
begin
    with outcome as materialized (
        select m.id, o.failure
        from unnest(p_messages, p_identities, p_failures) o (id, identity, failure),
             lateral (select id, identity from siding._messages where id = o.id for update skip locked) m
        where m.identity = o.identity
    ), failed as (
        update siding._messages m
        set verdict = f.verdict, failed_at = clock_timestamp(), retry_at = clock_timestamp() + siding._ms(f.retry_ms),
            tries = f.tries, attempts = f.attempts, last_error = f.error, last_response = f.response, lent_until = null,
            is_unanswered = m.is_unanswered or o.failure ? 'doubt_ms' or (m.lent_until < clock_timestamp()) is true
        from outcome o, jsonb_populate_record(null::siding._failure, o.failure) f
        where o.failure is not null and m.id = o.id
    ), delivered as (
        delete from siding._messages m
        using outcome o
        where o.failure is null and m.id = o.id
        returning m.*
    ), recorded as (
        insert into siding._history (actor, action, route, group_key, message_id, payload_before, origin, key, headers)
        select 'siding', 'deliver', p_route.name, (select spelling from siding._groups where id = m.group_id), m.id, m.body,
               siding._origin(m.topic, m.partition, m."offset"), m.key, m.headers
        from delivered m where p_route.record_deliveries
    )
    update siding._groups g
    set delivered_count = g.delivered_count + d.count, delivered_bytes = g.delivered_bytes + d.bytes,
        -- A lent message need not be its group's first, and the search for the first must not start past it.
        delivered_position = case when g.marked_id in (select unnest(p_messages)) then d.position
                                  else g.delivered_position end
    from (select group_id, count(*) as count, sum(size) as bytes, max(position) as position
          from delivered group by group_id) d
    where g.id = d.group_id;
end $$;

-- The outcomes of requests that were still open when the subscriber parked their messages. Only a later step of
-- the lender counts: a process that lost its stream reports on a message that its successor may have lent since.
create or replace function siding._return_loans(
    p_route siding._routes, p_token bigint, p_step bigint, p_identities uuid[], p_failures jsonb[])
returns void
language plpgsql as $$
declare
    v_loan record;
begin
    for v_loan in
        select m.id, m.group_id, g.key_hash, l.identity, l.failure
        from unnest(p_identities, p_failures) l (identity, failure),
             lateral (select id, group_id from siding._messages
                      where identity = l.identity and lent_until > clock_timestamp()
                        and lent_token = p_token and lent_step < p_step limit 1) m,
             lateral (select key_hash from siding._groups where id = m.group_id limit 1) g
        order by g.key_hash
    loop
        perform from siding._groups where id = v_loan.group_id for no key update;
        perform siding._record_outcomes(p_route, array[v_loan.id], array[v_loan.identity], array[v_loan.failure]);
        -- The doubt that was noted with the loan, in case it never came back, gives way to what the outcome says.
        delete from siding._doubts
        where route_id = p_route.id and group_tag = siding._group_tag(v_loan.key_hash)
          and identity_tag = siding._identity_tag(v_loan.identity);
        perform siding._doubt_failures(p_route.id, array[v_loan.group_id], array[v_loan.identity], array[v_loan.failure]);
    end loop;
end $$;
