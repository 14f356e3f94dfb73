#include "world.h"

#include <string.h>

static int64_t stored_fence_ms(const struct world *world, int64_t fence_ms)
{
    return fence_ms - (world->plant == PLANT_NO_TAKEOVER_WAIT ? world->scenario.policy.send_timeout_ms : 0);
}

static struct buffer copy_buffer(struct world *world, struct buffer buffer)
{
    return (struct buffer){.data = world_copy(world, buffer.data, buffer.size), .size = buffer.size};
}

static struct failure *copy_failure(struct world *world, const struct failure *original)
{
    static char error[] = "it failed";
    if (original == NULL)
        return NULL;
    struct failure *failure = world_copy(world, original, sizeof *failure);
    failure->error = error;
    failure->response = NULL;
    return failure;
}

/* The model reads only these members. The copy has the sizes of the key and the body, and not their bytes. */
static struct message *copy_message(struct world *world, const struct message *original)
{
    struct message message = {.identity = original->identity,
                              .partition = original->partition,
                              .key.size = original->key.size,
                              .body.size = original->body.size,
                              .reading = original->reading == NULL ? NULL : "{}"};
    return world_copy(world, &message, sizeof message);
}

static struct step_stream copy_stream(struct world *world, struct step_stream entry)
{
    return (struct step_stream){.name = world_copy(world, entry.name, strlen(entry.name) + 1),
                                .intent = entry.intent,
                                .checkpoint = copy_buffer(world, entry.checkpoint),
                                .halt_reason = entry.halt_reason == NULL ? NULL : "halted",
                                .receipts = copy_buffer(world, entry.receipts),
                                .forget = entry.forget};
}

struct step_call store_copy_step(struct world *world, const struct process *process, struct step step)
{
    REQUIRE(step.streams.count <= STREAMS_MAX);
    step.fence_ms = stored_fence_ms(world, step.fence_ms);
    step.blocks_spread &= world->scenario.arrangement == ARRANGE_NONE;
    COPY_ITEMS(world, step.streams);
    COPY_ITEMS(world, step.parks);
    COPY_ITEMS(world, step.loans);
    COPY_ITEMS(world, step.look_ups);
    COPY_ITEMS(world, step.look_up_keys);
    COPY_ITEMS(world, step.doubts);
    COPY_ITEMS(world, step.cleared);
    for (size_t i = 0; i < step.streams.count; i++)
        step.streams.items[i] = copy_stream(world, step.streams.items[i]);
    for (size_t i = 0; i < step.parks.count; i++) {
        step.parks.items[i].message = copy_message(world, step.parks.items[i].message);
        step.parks.items[i].failure = copy_failure(world, step.parks.items[i].failure);
    }
    for (size_t i = 0; i < step.loans.count; i++)
        step.loans.items[i].failure = copy_failure(world, step.loans.items[i].failure);
    return (struct step_call){process->token, step};
}

struct round_call store_copy_round(struct world *world, const struct process *process, struct round round)
{
    static char reading[] = "{}";
    round.fence_ms = stored_fence_ms(world, round.fence_ms);
    COPY_ITEMS(world, round.hand_ins);
    for (size_t i = 0; i < round.hand_ins.count; i++) {
        struct hand_in *entry = &round.hand_ins.items[i];
        entry->failure = copy_failure(world, entry->failure);
        entry->reading = entry->reading == NULL ? NULL : reading;
    }
    return (struct round_call){round, process->store.job.planned ? process->store.job : (struct job){0}};
}
