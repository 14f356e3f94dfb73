/* Gives the model's copy of a step, a round or a plan the real side's names, and has the stores carry it out.
 */
#include "answers.h"
#include "base/text.h"
#include "replay.h"

#include <string.h>

static struct digest real_hash_of(const struct world *world, const struct digest *group_hash)
{
    return real_group_hash(world, traffic_group(group_hash));
}

static void rename_messages(struct world *world, struct step *step)
{
    COPY_ITEMS(world, step->parks);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct message *parked = step->parks.items[i].message;
        step->parks.items[i].message =
            real_message_take(world, traffic_message(world, parked->identity, (int)parked->body.size));
    }
    COPY_ITEMS(world, step->loans);
    for (size_t i = 0; i < step->loans.count; i++)
        step->loans.items[i].identity = real_identity(&step->loans.items[i].identity);
}

static void rename_look_ups(struct world *world, struct step *step)
{
    COPY_ITEMS(world, step->look_ups);
    COPY_ITEMS(world, step->look_up_keys);
    for (size_t i = 0; i < step->look_ups.count; i++) {
        struct digest real = real_hash_of(world, &step->look_ups.items[i]);
        if (memcmp(&step->look_up_keys.items[i], &step->look_ups.items[i], sizeof real) == 0)
            step->look_up_keys.items[i] = real;
        step->look_ups.items[i] = real;
    }
}

static void rename_doubts(struct world *world, struct step *step)
{
    COPY_ITEMS(world, step->doubts);
    for (size_t i = 0; i < step->doubts.count; i++) {
        struct step_doubt *doubt = &step->doubts.items[i];
        doubt->group_hash = real_hash_of(world, &doubt->group_hash);
        doubt->identity = real_identity(&doubt->identity);
    }
    COPY_ITEMS(world, step->cleared);
    for (size_t i = 0; i < step->cleared.count; i++) {
        struct step_clearance *entry = &step->cleared.items[i];
        entry->group_hash = real_hash_of(world, &entry->group_hash);
        entry->identity = real_identity(&entry->identity);
    }
}

void replay_step(struct replay *replay, struct world *world, const struct applied *applied)
{
    const struct step_call *call = applied->step.call;
    const struct step_answer *answer = applied->step.answer;
    struct step step = call->step;
    rename_messages(world, &step);
    rename_look_ups(world, &step);
    rename_doubts(world, &step);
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
    char *reading = world_copy(world, json.data, json.size + 1);
    buffer_deinit(&json);
    return reading;
}

static void run_round(struct replay *replay, struct world *world, const struct round_call *call)
{
    struct round round = call->round;
    COPY_ITEMS(world, round.hand_ins);
    for (size_t i = 0; i < round.hand_ins.count; i++) {
        struct hand_in *entry = &round.hand_ins.items[i];
        entry->reading = entry->reading == NULL ? NULL : reading_of(world, &entry->identity);
        entry->group_id = real_group_id(replay, entry->group_id);
        entry->identity = real_identity(&entry->identity);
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
