/* Gives the model's copy of a call the real side's names, and has the engine's stores carry it out. One
 * function writes both sides' answers to each kind of call. */
#include "replay.h"
#include "store/chore_store.h"
#include "store/round_store.h"
#include "store/step_store.h"

#include <string.h>

enum {
    MICROSECONDS_PER_MS = 1000
};

static void append_step(struct buffer *out, const struct replay *replay, const struct step_result *result,
                        int64_t next_due_ms)
{
    const struct step *step = &replay->applied->step.call->step;
    buffer_append_format(out, "step: suspension %d, next due in %" PRId64 "\n", result->suspension,
                         next_due_ms);
    for (size_t i = 0; i < step->streams.count; i++) {
        const struct stream_result *stream = &result->streams[i];
        buffer_append_format(
            out, "stream %s: status %d, halt reason %s, resets %" PRId32 ", checkpoint %s, receipts %s\n",
            step->streams.items[i].name, stream->status,
            stream->halt_reason == NULL ? "none" : stream->halt_reason, stream->resets,
            hex_of(replay->world, stream->checkpoint.data, stream->checkpoint.size),
            hex_of(replay->world, stream->receipts.data, stream->receipts.size));
    }
    for (size_t i = 0; i < step->look_ups.count; i++)
        buffer_append_format(out, "look-up %zu: parked %d, spread %d\n", i, result->parked[i],
                             result->spread[i]);
}

static void on_step(void *context, const struct step_result *result, int64_t next_due_ms)
{
    struct replay *replay = context;
    append_step(&replay->real, replay, result, next_due_ms);
}

static const struct caller *caller_of(struct replay *replay, int64_t token)
{
    for (size_t i = 0; i < replay->callers.count; i++) {
        if (replay->callers.items[i].token == token)
            return &replay->callers.items[i];
    }
    struct caller *caller = ARRAY_PUSH(replay->callers);
    *caller = (struct caller){token, step_store_new(&replay->link, replay->route_id, on_step, replay),
                              chore_store_new(&replay->link, replay->route_id, replay)};
    return caller;
}

static struct drainer *add_drainer(struct replay *replay, const struct plan_request *request)
{
    struct drainer *drainer = ARRAY_PUSH(replay->drainers);
    *drainer = (struct drainer){.rounds = round_store_new(&replay->link, replay->route_id, request, replay)};
    return drainer;
}

static struct drainer *drainer_of(struct replay *replay, struct job job)
{
    for (size_t i = 0; i < replay->drainers.count; i++) {
        const struct job *own = &replay->drainers.items[i].job;
        if (own->planned == job.planned && own->started_at_ms == job.started_at_ms &&
            own->through_id == job.through_id && own->include_blocked == job.include_blocked)
            return &replay->drainers.items[i];
    }
    REQUIRE(!job.planned);
    return add_drainer(replay, NULL);
}

void replay_free_stores(struct replay *replay)
{
    for (size_t i = 0; i < replay->callers.count; i++) {
        step_store_free(replay->callers.items[i].steps);
        chore_store_free(replay->callers.items[i].chores);
    }
    for (size_t i = 0; i < replay->drainers.count; i++)
        round_store_free(replay->drainers.items[i].rounds);
    replay->callers.count = replay->drainers.count = 0;
    replay->link.marks_call = NULL;
}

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

void replay_step(struct replay *replay, const struct applied *applied)
{
    const struct step_call *call = applied->step.call;
    const struct step_answer *answer = applied->step.answer;
    struct step step = call->step;
    rename_messages(replay->world, &step);
    rename_look_ups(replay->world, &step);
    rename_doubts(replay->world, &step);
    step_store_run(caller_of(replay, call->token)->steps, &step);

    const struct step_result result = {.streams = answer->streams,
                                       .parked = answer->parked,
                                       .suspension = answer->suspension,
                                       .spread = answer->spread};
    append_step(&replay->model, replay, &result, answer->next_due_ms == NEVER_MS ? -1 : answer->next_due_ms);
    for (size_t i = 0; i < step.parks.count; i++)
        free(step.parks.items[i].message);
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
    struct bytes key = real_group_key(world, world->traffic.records[traffic_number(identity)].group);
    return string_format("{\"group_key\":\"%s\"}", hex_of(world, key.data, key.size));
}

/* Takes the marks' messages. A group is given by its key, because the two sides draw different ids. */
static void append_round_take(struct buffer *out, const struct replay *replay,
                              const struct round_result *result)
{
    if (replay->applied->kind == APPLIED_ROUND)
        buffer_append_format(
            out, "round: alive %d, suspension %d, taken %" PRId32 ", next due in %" PRId64 ", plan %d\n",
            result->alive, result->suspension, result->taken, result->next_due_ms, result->plan);
    for (size_t i = 0; i < result->mark_count; i++) {
        const struct mark *mark = &result->marks[i];
        struct message *message = mark->message;
        buffer_append_format(
            out,
            "mark on message %" PRId64 ": %s, group %s, %zu bytes, %" PRId32 " tries, %" PRId32
            " attempts, failed %" PRId64 " ago, delivered since %d, unread %d\n",
            mark->message_id, hex_of(replay->world, message->identity.bytes, sizeof message->identity.bytes),
            hex_of(replay->world, message->group.data, message->group.size), message_stored_size(message),
            mark->tally.tries, mark->tally.attempts, mark->failed_ago_ms, mark->delivered_since,
            mark->is_unread);
        free(message);
    }
}

static void on_round(void *context, const struct round_result *result)
{
    struct replay *replay = context;
    const struct round_result *model = &replay->round.result;
    for (size_t i = 0; i < result->mark_count; i++) {
        for (size_t j = 0; j < model->mark_count; j++) {
            if (model->marks[j].message_id == result->marks[i].message_id)
                *ARRAY_PUSH(replay->group_ids) =
                    (struct group_ids){model->marks[j].group_id, result->marks[i].group_id};
        }
    }
    append_round_take(&replay->real, replay, result);
}

static void run_round(struct replay *replay, const struct round_call *call)
{
    struct round round = call->round;
    COPY_ITEMS(replay->world, round.hand_ins);
    for (size_t i = 0; i < round.hand_ins.count; i++) {
        struct hand_in *entry = &round.hand_ins.items[i];
        entry->reading = entry->reading == NULL ? NULL : reading_of(replay->world, &entry->identity);
        entry->group_id = real_group_id(replay, entry->group_id);
        entry->identity = real_identity(&entry->identity);
    }
    round_store_run(drainer_of(replay, call->job)->rounds, &round, on_round);
    for (size_t i = 0; i < round.hand_ins.count; i++)
        free(round.hand_ins.items[i].reading);
}

/* The real side reads the marks of a round at once, so the model does too. */
void replay_round(struct replay *replay, const struct applied *applied)
{
    struct world *world = replay->world;
    const struct round_call *call = applied->round.call;
    struct round_answer *answer = &replay->round;
    *answer = *applied->round.answer;
    if (applied->kind == APPLIED_ROUND && answer->marked > 0)
        database_marked(world, call->round.token, answer);
    struct mark *marks = world_copy(world, answer->marks, answer->result.mark_count * sizeof *marks);
    for (size_t i = 0; i < answer->result.mark_count; i++)
        marks[i].message =
            real_message_take(world, database_marked_message(world, &marks[i], &answer->rows[i]));
    answer->result.marks = marks;
    append_round_take(&replay->model, replay, &answer->result);
    if (applied->kind == APPLIED_ROUND)
        run_round(replay, call);
    else
        link_read_marks(&replay->link, call->round.token);
}

static void append_plan(struct buffer *out, struct job job)
{
    buffer_append_format(out, "plan: started %" PRId64 ", through message %" PRId64 "\n", job.started_at_ms,
                         job.through_id);
}

static void on_plan(void *context)
{
    (void)context;
}

void replay_plan(struct replay *replay, const struct applied *applied)
{
    static const struct plan_request requests[] = {{.include_blocked = false}, {.include_blocked = true}};
    const struct round_call *call = applied->plan.call;
    struct drainer *drainer = call->job.planned ? drainer_of(replay, call->job)
                                                : add_drainer(replay, &requests[call->job.include_blocked]);
    round_store_plan(drainer->rounds, call->round.token, call->round.fence_ms, on_plan);
    const struct plan *plan = round_store_first_plan(drainer->rounds);
    drainer->job = (struct job){true, plan->started_at / MICROSECONDS_PER_MS, plan->through_id,
                                call->job.include_blocked};
    append_plan(&replay->model, applied->plan.answer);
    append_plan(&replay->real, drainer->job);
}

static void append_count(struct buffer *out, int64_t messages, int64_t bytes)
{
    buffer_append_format(out, "parked: %" PRId64 " messages, %" PRId64 " bytes\n", messages, bytes);
}

static void on_chore(void *context, struct chore_result result)
{
    struct replay *replay = context;
    if (replay->applied->kind == APPLIED_COUNT_PARKED)
        append_count(&replay->real, result.messages, result.bytes);
}

void replay_report(struct replay *replay, const struct report_call *call)
{
    const struct report report = {.state = call->is_running ? "running" : NULL,
                                  .health = &(struct health){0},
                                  .answers = &(struct answers){0},
                                  .silence = {-1, -1, -1},
                                  .valid_ms = REPORT_VALID_MS,
                                  .delivered_ago_ms = call->delivered_ago_ms};
    replay->link.witness = call->witness;
    chore_store_report(caller_of(replay, call->witness)->chores, &report, on_chore);
}

void replay_count_parked(struct replay *replay, const struct applied *applied)
{
    append_count(&replay->model, applied->parked.messages, applied->parked.bytes);
    chore_store_table_size(caller_of(replay, 0)->chores, on_chore);
}
