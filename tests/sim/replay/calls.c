/* Makes the core's structs again from the model's copy of a step, a round or a plan, and has the stores carry
 * them out. */
#include "answers.h"
#include "base/text.h"
#include "replay.h"

#include <string.h>

/* Sets an array of the core's to `length` zeroed items, which last to the end of the run. */
#define ALLOCATE(world, array, length)                                                                       \
    ((array).count = (length), (array).items = world_allocate(world, length, sizeof *(array).items))

static struct failure *failure_of(struct world *world, struct setback setback)
{
    static char error[] = "it failed";
    if (!setback.present)
        return NULL;
    struct failure *failure = world_allocate(world, 1, sizeof *failure);
    *failure =
        (struct failure){setback.verdict, setback.tally, setback.retry_ms, setback.doubt_ms, error, NULL};
    return failure;
}

/* The store only reads it. */
static struct buffer as_buffer(struct bytes value)
{
    return (struct buffer){.data = (uint8_t *)value.data, .size = value.size};
}

static struct digest real_hash_of(const struct world *world, const struct digest *group_hash)
{
    return real_group_hash(world, traffic_group(group_hash));
}

static void add_streams(struct world *world, const struct step_call *call, struct step *step)
{
    static const char *const names[STREAMS_MAX] = {"0", "1"};
    ALLOCATE(world, step->streams, call->stream_count);
    for (size_t i = 0; i < call->stream_count; i++) {
        const struct step_call_stream *entry = &call->streams[i];
        step->streams.items[i] = (struct step_stream){.name = names[entry->stream],
                                                      .intent = entry->intent,
                                                      .checkpoint = as_buffer(entry->checkpoint),
                                                      .halt_reason = entry->halt ? "halted" : NULL,
                                                      .receipts = as_buffer(entry->receipts),
                                                      .forget = entry->forget};
    }
}

static void add_messages(struct world *world, const struct step_call *call, struct step *step)
{
    ALLOCATE(world, step->parks, call->park_count);
    for (size_t i = 0; i < call->park_count; i++) {
        const struct step_call_message *park = &call->parks[i];
        struct message *message = traffic_message(world, park->identity, park->size);
        step->parks.items[i] = (struct step_park){.message = real_message_take(world, message),
                                                  .failure = failure_of(world, park->setback),
                                                  .stream = park->stream,
                                                  .lent = park->lent,
                                                  .is_spread = park->is_spread};
    }
    ALLOCATE(world, step->loans, call->loan_count);
    for (size_t i = 0; i < call->loan_count; i++)
        step->loans.items[i] = (struct step_loan){real_identity(&call->loans[i].identity),
                                                  failure_of(world, call->loans[i].setback)};
}

static void add_look_ups(struct world *world, const struct step_call *call, struct step *step)
{
    ALLOCATE(world, step->look_ups, call->look_up_count);
    ALLOCATE(world, step->look_up_keys, call->look_up_count);
    for (size_t i = 0; i < call->look_up_count; i++) {
        const struct digest *key = &call->look_up_keys[i];
        bool is_groups = memcmp(key, &world->traffic.group_hashes[call->look_ups[i]], sizeof *key) == 0;
        step->look_ups.items[i] = real_group_hash(world, call->look_ups[i]);
        step->look_up_keys.items[i] = is_groups ? step->look_ups.items[i] : *key;
    }
}

static void add_doubts(struct world *world, const struct step_call *call, struct step *step)
{
    ALLOCATE(world, step->doubts, call->doubt_count);
    for (size_t i = 0; i < call->doubt_count; i++) {
        struct step_doubt *doubt = memcpy(&step->doubts.items[i], &call->doubts[i], sizeof *doubt);
        doubt->group_hash = real_hash_of(world, &doubt->group_hash);
        doubt->identity = real_identity(&doubt->identity);
    }
    ALLOCATE(world, step->cleared, call->cleared_count);
    for (size_t i = 0; i < call->cleared_count; i++) {
        struct step_clearance *entry = memcpy(&step->cleared.items[i], &call->cleared[i], sizeof *entry);
        entry->group_hash = real_hash_of(world, &entry->group_hash);
        entry->identity = real_identity(&entry->identity);
    }
}

void replay_step(struct replay *replay, struct world *world, const struct applied *applied)
{
    const struct step_call *call = applied->step.call;
    const struct step_answer *answer = applied->step.answer;
    struct step step = {.number = call->number,
                        .fence_ms = call->fence_ms,
                        .doubt_ms = call->doubt_ms,
                        .blocks_spread = call->blocks_spread,
                        .writes_cleared = call->writes_cleared};
    add_streams(world, call, &step);
    add_messages(world, call, &step);
    add_look_ups(world, call, &step);
    add_doubts(world, call, &step);
    stores_step(replay->stores, call->token, &step, &replay->real);

    const struct step_result result = {.streams = answer->streams,
                                       .parked = answer->parked,
                                       .suspension = answer->suspension,
                                       .spread = answer->spread};
    answers_append_step(&replay->model, &step, &result,
                        answer->next_due_ms == NEVER_MS ? -1 : answer->next_due_ms);
    for (size_t i = 0; i < step.parks.count; i++)
        free(step.parks.items[i].message);
}

static struct plan_bounds bounds_of(struct job job)
{
    return (struct plan_bounds){job.planned, job.started_at_ms, job.through_id, job.include_blocked};
}

/* A drain hands in only what was marked for it, so the id is known. */
static int64_t real_group_id(const struct replay *replay, int64_t model_id)
{
    size_t place = 0;
    while (replay->group_ids.items[place].model != model_id)
        REQUIRE(++place < replay->group_ids.count);
    return replay->group_ids.items[place].real;
}

/* What the drain's reader finds in a message: its group. engine/stages/admission.c has the format. */
static char *reading_of(struct world *world, const struct identity *identity)
{
    struct buffer json = {0};
    buffer_append_string(&json, "{\"group_key\":\"");
    text_append_hex(&json, real_group_key(world, world->traffic.records[traffic_number(identity)].group));
    buffer_append_string(&json, "\"}");
    char *reading = memcpy(world_allocate(world, json.size + 1, 1), json.data, json.size);
    buffer_deinit(&json);
    return reading;
}

static void run_round(struct replay *replay, struct world *world, const struct round_call *call)
{
    struct round round = call->round;
    ALLOCATE(world, round.hand_ins, call->hand_in_count);
    for (size_t i = 0; i < call->hand_in_count; i++) {
        const struct round_call_hand_in *entry = &call->hand_ins[i];
        round.hand_ins.items[i] =
            (struct hand_in){.group_id = real_group_id(replay, entry->group_id),
                             .identity = real_identity(&entry->identity),
                             .sent = entry->sent,
                             .failure = failure_of(world, entry->setback),
                             .reading = entry->has_reading ? reading_of(world, &entry->identity) : NULL,
                             .turn_over = entry->turn_over};
    }
    stores_round(replay->stores, bounds_of(call->job), &round, &replay->real);
}

void replay_round(struct replay *replay, struct world *world, const struct applied *applied)
{
    const struct round_call *call = applied->round.call;
    struct round_answer answer = *applied->round.answer;
    if (applied->kind == APPLIED_MARKED) {
        stores_read_marks(replay->stores, call->round.token, &replay->real);
    } else {
        run_round(replay, world, call);
        answers_append_round(&replay->model, &answer.result);
        if (answer.marked > 0)
            database_marked(world, call->round.token, &answer);
    }
    size_t count = answer.result.mark_count;
    struct mark *marks = world_allocate(world, count, sizeof *marks);
    for (size_t i = 0; i < count; i++) {
        marks[i] = answer.marks[i];
        marks[i].message =
            real_message_take(world, database_marked_message(world, &marks[i], &answer.rows[i]));
    }
    answers_append_marks(&replay->model, marks, count);
    bool agree = bytes_equal(buffer_bytes(&replay->model), buffer_bytes(&replay->real));
    for (size_t i = 0; i < count; i++) {
        free(marks[i].message);
        if (agree)
            *ARRAY_PUSH(replay->group_ids) =
                (struct group_ids){marks[i].group_id, stores_marked_group(replay->stores, i)};
    }
}

static void append_bounds(struct buffer *out, struct plan_bounds bounds)
{
    buffer_append_format(out, "plan: started %" PRId64 ", through message %" PRId64 "\n",
                         bounds.started_at_ms, bounds.through_id);
}

void replay_plan(struct replay *replay, const struct applied *applied)
{
    const struct round_call *call = applied->plan.call;
    append_bounds(&replay->model, bounds_of(applied->plan.answer));
    append_bounds(&replay->real,
                  stores_plan(replay->stores, bounds_of(call->job), call->round.token, call->round.fence_ms));
}
