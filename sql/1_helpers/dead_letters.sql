-- Makes the copies that a route's dead_letter gets. The headers' names and big-endian numbers are those of Spring's recoverer.

-- Names the route that sends the copies. That route outlives the setting for as long as it has copies left.
create or replace function siding._dead_letter_name(route text) returns text
language sql immutable
return route || '/dead-letter';

-- Appends a copy of each message to the inbox of the dead-letter route, if the group's route has one. It commits
-- with their removal. A copy is dated now and loses its time to live, or the broker could delete it at once.
create or replace function siding._copy_dead_letters(
    p_group bigint, p_messages bigint[], p_action text, p_note text, p_actor text)
returns void
language plpgsql as $$
declare
    v_prefix constant text := 'kafka_dlt-'; -- Readers expect these names, whatever the source and the target are.
    v_group  siding._groups;
    v_route  siding._routes;
begin
    select * into v_group from siding._groups where id = p_group;
    select * into v_route from siding._routes where id = v_group.route_id;
    if v_route.dead_letter_id is null then
        return;
    end if;
    insert into siding._inbox
        (route_id, group_key, key_hash, id, identity, partition, "offset", timestamp_ms, topic, key, headers, body, edited)
    select v_route.dead_letter_id, v_group.key, v_group.key_hash, nextval('siding._messages_id_seq'), m.identity,
           m.partition, m."offset", siding._in_ms(clock_timestamp() - timestamptz 'epoch'), m.topic, m.key,
           -- The dead-letter route has no `encoding`, so a note carries it. A note of the message's own comes later, and so wins.
           siding._encoding_note(siding._setting_for(v_route.encoding, v_route.splits, v_group.spelling))
               || siding._headers_without(m.headers, 'p', '{expiration}')
               || siding._header(v_prefix || 'original-topic', m.topic)
               || siding._header(v_prefix || 'original-partition', int4send(nullif(m.partition, -1)))
               || siding._header(v_prefix || 'original-offset', int8send(nullif(m."offset", -1)))
               || siding._header(v_prefix || 'original-timestamp', int8send(nullif(m.timestamp_ms, -1)))
               || siding._header(v_prefix || 'original-timestamp-type', case when m.timestamp_ms >= 0 then 'CreateTime' end)
               || siding._header(v_prefix || 'original-consumer-group', v_route.consumer_group)
               || siding._header(v_prefix || 'exception-fqcn',
                                 case p_action when 'expire' then 'siding.Expired' else 'siding.Skipped' end)
               || siding._header(v_prefix || 'exception-message', coalesce(m.last_error, left(p_note, 1000), 'skipped'))
               || siding._header(v_prefix || 'exception-stacktrace', coalesce(m.last_response, m.last_error, ''))
               || siding._header('siding-skipped-by', p_actor)
               || siding._header('siding-skip-note', left(p_note, 1000)),
           m.body, m.edited
    from (select * from siding._messages where id = any (p_messages) order by position, rank, id) m;
end $$;
