#include "world.h"

#include <string.h>

static int64_t stored_fence_ms(const struct world *world, int64_t fence_ms)
{
    return fence_ms - (world->plant == PLANT_NO_TAKEOVER_WAIT ? world->scenario.policy.send_timeout_ms : 0);
}

static struct bytes copy(struct world *world, const struct buffer *buffer)
{
    if (buffer->size == 0)
        return BYTES_ABSENT;
    return (struct bytes){memcpy(world_allocate(world, buffer->size, 1), buffer->data, buffer->size),
                          buffer->size};
}

static void copy_streams(struct world *world, const struct step *step, struct step_call *call)
{
    REQUIRE(step->streams.count <= STREAMS_MAX);
    call->stream_count = step->streams.count;
    call->streams = world_allocate(world, call->stream_count, sizeof *call->streams);
    for (size_t i = 0; i < call->stream_count; i++) {
        const struct step_stream *entry = &step->streams.items[i];
        call->streams[i] = (struct step_call_stream){
            .stream = entry->name[0] - '0',
            .intent = entry->intent,
            .checkpoint = copy(world, &entry->checkpoint),
            .receipts = copy(world, &entry->receipts),
            .halt = entry->halt_reason != NULL,
            .forget = entry->forget,
        };
    }
}

static void copy_messages(struct world *world, const struct step *step, struct step_call *call)
{
    call->park_count = step->parks.count;
    call->loan_count = step->loans.count;
    call->parks = world_allocate(world, call->park_count + call->loan_count, sizeof *call->parks);
    call->loans = call->parks + call->park_count;
    for (size_t i = 0; i < call->park_count; i++) {
        const struct step_park *park = &step->parks.items[i];
        call->parks[i] = (struct step_call_message){park->message->identity,
                                                    (int)park->message->body.size,
                                                    database_setback(park->failure),
                                                    park->stream,
                                                    park->lent,
                                                    park->message->reading != NULL,
                                                    park->message->partition,
                                                    park->is_spread,
                                                    park->message->key.size > 0};
    }
    for (size_t i = 0; i < call->loan_count; i++) {
        call->loans[i].identity = step->loans.items[i].identity;
        call->loans[i].setback = database_setback(step->loans.items[i].failure);
    }
}

static void copy_doubts(struct world *world, const struct step *step, struct step_call *call)
{
    call->doubt_ms = step->doubt_ms;
    call->doubt_count = step->doubts.count;
    call->doubts = world_allocate(world, call->doubt_count, sizeof *call->doubts);
    for (size_t i = 0; i < call->doubt_count; i++)
        call->doubts[i] = step->doubts.items[i];
    call->writes_cleared = step->writes_cleared;
    call->cleared_count = step->cleared.count;
    call->cleared = world_allocate(world, call->cleared_count, sizeof *call->cleared);
    for (size_t i = 0; i < call->cleared_count; i++)
        call->cleared[i] = step->cleared.items[i];
}

void store_copy_step(struct world *world, const struct process *process, const struct step *step,
                     struct step_call *call)
{
    call->token = process->token;
    call->number = step->number;
    call->fence_ms = stored_fence_ms(world, step->fence_ms);
    call->is_binding = step->is_binding;
    call->blocks_spread = step->blocks_spread && world->scenario.arrangement == ARRANGE_NONE;
    copy_streams(world, step, call);
    copy_messages(world, step, call);
    copy_doubts(world, step, call);
    call->look_up_count = step->look_ups.count;
    call->look_ups = world_allocate(world, call->look_up_count, 1);
    call->look_up_keys = world_allocate(world, call->look_up_count, sizeof *call->look_up_keys);
    for (size_t i = 0; i < call->look_up_count; i++) {
        call->look_ups[i] = (uint8_t)traffic_group(&step->look_ups.items[i]);
        call->look_up_keys[i] = step->look_up_keys.items[i];
    }
}

void store_copy_round(struct world *world, const struct process *process, const struct round *round,
                      struct round_call *call)
{
    call->round = *round;
    call->round.fence_ms = stored_fence_ms(world, round->fence_ms);
    if (process->store.job.planned)
        call->job = process->store.job;
    call->hand_in_count = round->hand_ins.count;
    call->hand_ins = world_allocate(world, call->hand_in_count, sizeof *call->hand_ins);
    for (size_t i = 0; i < call->hand_in_count; i++) {
        const struct hand_in *entry = &round->hand_ins.items[i];
        call->hand_ins[i] = (struct round_call_hand_in){entry->group_id,  entry->identity,
                                                        entry->sent,      database_setback(entry->failure),
                                                        entry->turn_over, entry->reading != NULL};
    }
}
