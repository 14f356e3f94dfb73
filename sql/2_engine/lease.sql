-- The lease and the checkpoint of a stream, which is a partition or a queue. _step calls these functions, and lists the
-- statuses that they return.
--
-- A stream's row names its owner by `token`, and has the number of the owner's last `step`. Another process may acquire the
-- stream once `free_at` has passed, or at once if a release has made that null. Each acquisition begins a new `epoch`.

-- Returns what a reset leaves of a log's checkpoint. The checkpoint is marked as void and not deleted, because nothing else can
-- show that the consumer group's offset comes from a later checkpoint, which the database has lost. The first byte says which
-- format it has; see engine/core/offsets.h.
create or replace function siding._checkpoint_after_reset(checkpoint bytea) returns bytea
language sql immutable
return case substr(checkpoint, 1, 1) when '\x02' then '\x03'::bytea || checkpoint when '\x03' then checkpoint end;

-- Makes the process the owner of the stream until `p_free_at`, if it can. The first of these cases that fits decides.
--
--   Case                                                                              Status
--   The stream is halted, and the route has not been reset since.                     halted
--   Another process's lease or requests may still run, or the row is locked.          not_owned
--   This very step has acquired the stream before. The lease is extended.             repeated
--   The step is a late copy: the process has made a later one for this stream.        not_owned
--   Otherwise a new epoch begins, and a reset that is pending takes effect.           applied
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
        return 'halted';
    end if;

    -- Locking a row writes to it. The row is locked only if it can be acquired, so a process that stands by writes nothing.
    select * into v_stream from siding._streams
    where route_id = p_route.id and name = p_name
      and (halt_reason is null or resets < p_route.resets)
      and case when token = p_token then step <= p_step else free_at is null or free_at < clock_timestamp() end
    for no key update skip locked;
    if not found then
        return 'not_owned';
    end if;
    if v_stream.token = p_token and v_stream.step = p_step then
        update siding._streams set free_at = p_free_at where id = v_stream.id;
        return 'repeated';
    end if;

    -- A late copy from a former owner must not take the stream back, or its next steps would write old checkpoints.
    -- So each owner's last step is remembered for a day.
    if exists (select from siding._former_owners where stream_id = v_stream.id and token = p_token and step >= p_step) then
        return 'not_owned';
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
        -- The wait for returned messages goes on, or else begins anew if it has lapsed.
        awaits_returns_since = case when siding._awaits_returns_since(p_route.id) <= awaits_returns_since then awaits_returns_since end,
        -- Two kinds of checkpoint outlive a reset: that of a halted stream, which already says "read from the start", and
        -- that of a queue, which names no message.
        checkpoint = case when v_reset and halt_reason is null and (p_route).traits.type is distinct from 'queue'
                          then siding._checkpoint_after_reset(checkpoint) else checkpoint end
    where id = v_stream.id;
    return 'applied';
end $$;

-- Renews or releases the lease on a stream that the process believes it owns, and writes the stream's checkpoint.
--
--   Case                                                                              Status
--   The process owns the stream, and this step is newer than its last.                applied
--   This very step has applied before. Only the lease is written again.               repeated
--   Otherwise the process has lost or released the stream, or the step is late.       not_owned
create or replace function siding._keep_stream(
    p_route integer, p_name text, p_token bigint, p_step bigint,
    p_free_at timestamptz,      -- When a successor may take over. Null releases the stream.
    p_checkpoint bytea,         -- Null keeps the checkpoint that is stored.
    p_is_in_use boolean,        -- With a queue's checkpoint, whether the broker may have a subscription after this step.
    p_halt_reason text,         -- With a release, why nobody may acquire the stream until the route is reset.
    p_receipts bytea,           -- The identities of a queue's newly settled messages, whose acks may yet be lost.
    p_forget_through bigint,    -- This epoch's receipts are no longer needed up to this step.
    p_forget_inherited boolean, -- Whether those of earlier epochs are no longer needed.
    p_dropped bigint,           -- How many more messages the filter has dropped.
    p_awaits_returns boolean)   -- Whether a queue may have further returned messages, which belong before those parked.
returns text
language plpgsql as $$
declare
    v_id    integer;
    v_epoch bigint;
begin
    update siding._streams
    set step = p_step, free_at = p_free_at, checkpoint = coalesce(p_checkpoint, checkpoint), halt_reason = p_halt_reason,
        is_in_use = case when p_checkpoint is null then is_in_use else p_is_in_use end, dropped = dropped + p_dropped,
        awaits_returns_since = case when p_awaits_returns then coalesce(awaits_returns_since, now()) end,
        -- Until a new owner has written a checkpoint, it leaves this time as it found it. _note_incident and _checkpoints
        -- use the time to tell whether the stored checkpoint dates from before a rewind.
        stepped_at = case when p_checkpoint is null and stepped_at is not distinct from inherited_at then stepped_at else now() end
    where route_id = p_route and name = p_name and token = p_token and step < p_step and free_at is not null
    returning id, epoch into v_id, v_epoch;

    if not found then
        update siding._streams set free_at = p_free_at
        where route_id = p_route and name = p_name and token = p_token and step = p_step;
        return case when found then 'repeated' else 'not_owned' end;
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
    return 'applied';
end $$;

-- Returns what the new owner of each stream inherits: the checkpoint, and the newest receipts up to `p_receipt_bytes`. This is
-- a call of its own after the step, so that nothing stays locked while a large answer travels to a process that may be frozen.
--
-- `may_be_stale` says that the database has gone back in time since the checkpoint was written, so later ones may have been lost.
create or replace function siding._checkpoints(p_route integer, p_names text[], p_receipt_bytes bigint)
returns table (checkpoint bytea, receipts bytea, halt_reason text, resets integer, may_be_stale boolean)
language plpgsql stable as $$
begin
    return query
    select s.checkpoint,
           (select string_agg(r.digests, '')
            from (select digests, sum(octet_length(digests)) over (order by epoch desc, step desc) as bytes
                  from siding._receipts where stream_id = s.id) r
            where r.bytes <= p_receipt_bytes),
           s.halt_reason, s.resets, (s.stepped_at < (select rewound_at from siding._routes where id = p_route)) is true
    from unnest(p_names) with ordinality n (name, place)
    left join siding._streams s on s.route_id = p_route and s.name = n.name
    order by n.place;
end $$;
