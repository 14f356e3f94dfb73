-- SQL goes by what a route's source is like, and no longer by its name. It also stops looking into a queue's checkpoint.

-- Each process writes these from the source's descriptor, which engine/config/connector.h explains.
create type siding._source_traits as (
    type           text, -- log, queue, feed, server or table
    can_read_again boolean,
    reads_files    boolean,
    reset_note     text
);
alter table siding._routes add traits siding._source_traits; -- null for a dead-letter route

update siding._routes r set traits = (k.type, k.can_read_again, k.name = 'files', k.reset_note)::siding._source_traits
from (values ('kafka', 'log', true,
              'Nothing is replayed: Kafka is read on from the consumer group''s offsets, and only a halted partition from its start. '
              'To replay, stop every process of the route, run the following, and start them again: '
              'kafka-consumer-groups.sh --bootstrap-server HOST:PORT --group %s --all-topics --reset-offsets --to-earliest --execute'),
             ('rabbitmq', 'queue', false, null),
             ('pull', 'feed', true, 'The next pull starts from the beginning.'),
             ('files', 'feed', false, 'Every file in the directory is new again, and will be sent.'),
             ('http', 'server', false, null),
             ('inbox', 'table', true, null)) k (name, type, can_read_again, reset_note)
where r.source = k.name;

-- Whether the broker may have had a subscription to the queue when its checkpoint was written.
alter table siding._streams add is_in_use boolean not null default false;
update siding._streams s set is_in_use = true
from siding._routes r where r.id = s.route_id and r.source = 'rabbitmq' and substr(s.checkpoint, 8, 1) = '\x01';

-- Their parameters or results have changed.
drop function if exists siding._register, siding._step, siding._keep_stream, siding._checkpoints, siding._push;
