-- A stream's part of a step. Both functions answer with one letter:
--   a  the step applies to the stream     d  it had already applied
--   n  the stream is another process's    h  the stream is halted until reset

-- What a reset makes of a Kafka checkpoint. It is marked and not deleted, because only it can show that the consumer group's
-- offset comes from a later one, which the database has lost. engine/core/offsets.h has the formats.
create or replace function siding._set_aside(checkpoint bytea) returns bytea
language sql immutable
return case substr(checkpoint, 1, 1) when '\x02' then '\x03'::bytea || checkpoint when '\x03' then checkpoint end;

create or replace function siding._acquire_stream(
    p_route siding._routes, p_name text, p_token bigint, p_step bigint, p_free_at timestamptz)
returns text
language plpgsql as $$
declare
    v_stream siding._streams;
    v_reset  boolean;
begin
    select * into v_stream from siding._streams where route_id = p_route.id and name = p_name;
    if not found then
        insert into siding._streams (route_id, name, resets) values (p_route.id, p_name, p_route.resets)
        on conflict do nothing;
    elsif v_stream.halt_reason is not null and v_stream.resets >= p_route.resets then
        return 'h';
    end if;

    -- The condition comes before the lock, so a process that stands by writes nothing.
    select * into v_stream from siding._streams
    where route_id = p_route.id and name = p_name
      and (halt_reason is null or resets < p_route.resets)
      and case when token = p_token then step <= p_step else free_at is null or free_at < clock_timestamp() end
    for no key update skip locked;
    if not found then
        return 'n';
    end if;
    if v_stream.token = p_token and v_stream.step = p_step then
        update siding._streams set free_at = p_free_at where id = v_stream.id;
        return 'd';
    end if;

    if exists (select from siding._former_owners where stream_id = v_stream.id and token = p_token and step >= p_step) then
        return 'n';
    end if;
    if v_stream.token <> p_token then
        delete from siding._former_owners
        where stream_id = v_stream.id and (token = v_stream.token or left_at < clock_timestamp() - interval '1 day');
        insert into siding._former_owners values (v_stream.id, v_stream.token, v_stream.step, clock_timestamp());
    end if;

    v_reset := v_stream.resets < p_route.resets;
    if v_reset then
        delete from siding._receipts where stream_id = v_stream.id;
    end if;
    update siding._streams
    set token = p_token, epoch = epoch + 1, step = p_step, free_at = p_free_at, inherited_at = stepped_at,
        resets = greatest(resets, p_route.resets), halt_reason = null,
        -- A halted stream's last checkpoint says "from the start", and is kept for that. A queue's names no message.
        checkpoint = case when v_reset and halt_reason is null and p_route.source is distinct from 'rabbitmq'
                          then siding._set_aside(checkpoint) else checkpoint end
    where id = v_stream.id;
    return 'a';
end $$;

-- Renews the lease, or releases it if `p_free_at` is null, and writes the checkpoint.
create or replace function siding._keep_stream(
    p_route integer, p_name text, p_token bigint, p_step bigint, p_free_at timestamptz,
    p_checkpoint bytea, p_halt_reason text, p_receipts bytea, p_forget_through bigint, p_forget_inherited boolean,
    p_dropped bigint)
returns text
language plpgsql as $$
declare
    v_id     integer;
    v_epoch bigint;
begin
    update siding._streams
    set step = p_step, free_at = p_free_at, checkpoint = coalesce(p_checkpoint, checkpoint), halt_reason = p_halt_reason,
        dropped = dropped + p_dropped,
        -- A holder that has yet to write a checkpoint leaves the signs of a rewind as it found them. See _note_incident.
        stepped_at = case when p_checkpoint is null and stepped_at is not distinct from inherited_at then stepped_at else now() end
    where route_id = p_route and name = p_name and token = p_token and step < p_step and free_at is not null
    returning id, epoch into v_id, v_epoch;

    if not found then
        update siding._streams set free_at = p_free_at
        where route_id = p_route and name = p_name and token = p_token and step = p_step;
        return case when found then 'd' else 'n' end;
    end if;

    if p_receipts is not null then
        insert into siding._receipts values (v_id, v_epoch, p_step, p_receipts);
    end if;
    if p_forget_through > 0 then
        delete from siding._receipts where stream_id = v_id and epoch = v_epoch and step <= p_forget_through;
    end if;
    if p_forget_inherited then
        delete from siding._receipts where stream_id = v_id and epoch < v_epoch;
    end if;
    return 'a';
end $$;

-- What a new holder inherits: the checkpoint, and the newest receipts up to a size. It is read after the step,
-- so that no lock is held while a large answer travels to a process that may be frozen.
--
-- A queue's checkpoint from before a rewind is not its last, so its `left_count` (engine/core/queues.c) is cleared.
create or replace function siding._checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint)
returns table (checkpoint bytea, receipts bytea, halt_reason text, resets integer)
language plpgsql stable as $$
begin
    return query
    select case when octet_length(s.checkpoint) >= 24 and s.stepped_at < (select rewound_at from siding._routes where id = p_route)
                then overlay(s.checkpoint placing '\x00000000'::bytea from 21) else s.checkpoint end,
           (select string_agg(r.digests, '')
            from (select digests, sum(octet_length(digests)) over (order by epoch desc, step desc) as bytes
                  from siding._receipts where stream_id = s.id) r
            where r.bytes <= p_receipt_bytes),
           s.halt_reason, s.resets
    from unnest(p_names) with ordinality n (name, place)
    left join siding._streams s on s.route_id = p_route and s.name = n.name
    order by n.place;
end $$;
