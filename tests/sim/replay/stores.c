#include "stores.h"

#include "answers.h"
#include "link.h"
#include "store/chore_store.h"
#include "store/round_store.h"
#include "store/step_store.h"

#include <string.h>

enum {
    MICROSECONDS_PER_MS = 1000
};

/* A step store and a chore store each draw a token, which is how the database tells processes apart. */
struct subscriber {
    int64_t process;
    struct step_store *store;
};

struct reporter {
    int64_t witness;
    struct chore_store *store;
};

/* A round store remembers only the bounds of its plan, so drains with the same bounds can share one. */
struct drainer {
    struct plan_bounds bounds;
    struct round_store *store;
};

/* A store reads the marks straight after their round. In the simulator other calls come between the two, and
 * the reading may be repeated, so the store's second call is kept for each drain. */
struct marks_call {
    int64_t token;
    struct call *original;
    struct call copy;
};

struct stores {
    struct link link;
    int32_t route_id;
    ARRAY_OF(struct subscriber) subscribers;
    ARRAY_OF(struct reporter) reporters;
    ARRAY_OF(struct drainer) drainers;
    ARRAY_OF(struct marks_call) marks_calls;

    /* Of the call under way. */
    const struct step *step;
    struct buffer *answer;
    bool wants_only_marks;
    ARRAY_OF(struct mark) marks; /* their messages are freed */
    struct chore_result chore_result;
};

struct stores *stores_new(PGconn *connection, int32_t route_id)
{
    struct stores *stores = NEW(struct stores);
    stores->link.connection = connection;
    stores->route_id = route_id;
    return stores;
}

void stores_free(struct stores *stores)
{
    for (size_t i = 0; i < stores->subscribers.count; i++)
        step_store_free(stores->subscribers.items[i].store);
    for (size_t i = 0; i < stores->reporters.count; i++)
        chore_store_free(stores->reporters.items[i].store);
    for (size_t i = 0; i < stores->drainers.count; i++)
        round_store_free(stores->drainers.items[i].store);
    for (size_t i = 0; i < stores->marks_calls.count; i++)
        params_deinit(&stores->marks_calls.items[i].copy.params);
    free(stores->subscribers.items);
    free(stores->reporters.items);
    free(stores->drainers.items);
    free(stores->marks_calls.items);
    free(stores->marks.items);
    free(stores);
}

static void on_step(void *context, const struct step_result *result, int64_t next_due_ms)
{
    struct stores *stores = context;
    answers_append_step(stores->answer, stores->step, result, next_due_ms);
}

static struct step_store *step_store_of(struct stores *stores, int64_t process)
{
    for (size_t i = 0; i < stores->subscribers.count; i++) {
        if (stores->subscribers.items[i].process == process)
            return stores->subscribers.items[i].store;
    }
    struct step_store *store = step_store_new(&stores->link, stores->route_id, on_step, stores);
    *ARRAY_PUSH(stores->subscribers) = (struct subscriber){process, store};
    return store;
}

void stores_step(struct stores *stores, int64_t process, const struct step *step, struct buffer *answer)
{
    stores->step = step;
    stores->answer = answer;
    step_store_run(step_store_of(stores, process), step);
    while (stores->link.submitted != NULL)
        link_run(&stores->link);
}

static void on_round(void *context, const struct round_result *result)
{
    struct stores *stores = context;
    if (!stores->wants_only_marks)
        answers_append_round(stores->answer, result);
    stores->marks.count = 0;
    for (size_t i = 0; i < result->mark_count; i++)
        *ARRAY_PUSH(stores->marks) = result->marks[i];
    answers_append_marks(stores->answer, stores->marks.items, stores->marks.count);
    for (size_t i = 0; i < result->mark_count; i++)
        free(result->marks[i].message);
}

static struct drainer *add_drainer(struct stores *stores, struct plan_bounds bounds, bool is_job)
{
    static const struct plan_request requests[] = {{.include_blocked = false}, {.include_blocked = true}};
    const struct plan_request *request = is_job ? &requests[bounds.include_blocked] : NULL;
    struct drainer *drainer = ARRAY_PUSH(stores->drainers);
    *drainer = (struct drainer){bounds, round_store_new(&stores->link, stores->route_id, request, stores)};
    return drainer;
}

static struct drainer *drainer_of(struct stores *stores, struct plan_bounds bounds)
{
    for (size_t i = 0; i < stores->drainers.count; i++) {
        const struct plan_bounds *own = &stores->drainers.items[i].bounds;
        if (own->is_planned == bounds.is_planned && own->started_at_ms == bounds.started_at_ms &&
            own->through_id == bounds.through_id && own->include_blocked == bounds.include_blocked)
            return &stores->drainers.items[i];
    }
    REQUIRE(!bounds.is_planned);
    return add_drainer(stores, bounds, false);
}

static struct marks_call *marks_call_of(struct stores *stores, int64_t token)
{
    for (size_t i = 0; i < stores->marks_calls.count; i++) {
        if (stores->marks_calls.items[i].token == token)
            return &stores->marks_calls.items[i];
    }
    return memcpy(ARRAY_PUSH(stores->marks_calls), &(struct marks_call){.token = token},
                  sizeof(struct marks_call));
}

static void run_marks_call(struct stores *stores, const struct marks_call *call)
{
    REQUIRE(call->original != NULL);
    call->copy.done(call->original, link_ask(&stores->link, call->copy.function, &call->copy.params));
}

void stores_round(struct stores *stores, struct plan_bounds bounds, const struct round *round,
                  struct buffer *answer)
{
    stores->answer = answer;
    stores->wants_only_marks = false;
    round_store_run(drainer_of(stores, bounds)->store, round, on_round);
    link_run(&stores->link);
    if (stores->link.submitted == NULL)
        return;
    struct marks_call *call = marks_call_of(stores, round->token);
    params_deinit(&call->copy.params);
    call->original = stores->link.submitted;
    call->copy = *call->original;
    call->original->params = (struct params){0};
    stores->link.submitted = NULL;
    run_marks_call(stores, call);
}

void stores_read_marks(struct stores *stores, int64_t token, struct buffer *answer)
{
    stores->answer = answer;
    stores->wants_only_marks = true;
    run_marks_call(stores, marks_call_of(stores, token));
}

int64_t stores_marked_group(const struct stores *stores, size_t place)
{
    REQUIRE(place < stores->marks.count);
    return stores->marks.items[place].group_id;
}

static void on_plan(void *context)
{
    (void)context;
}

struct plan_bounds stores_plan(struct stores *stores, struct plan_bounds bounds, int64_t token,
                               int64_t fence_ms)
{
    struct drainer *drainer =
        bounds.is_planned ? drainer_of(stores, bounds) : add_drainer(stores, bounds, true);
    round_store_plan(drainer->store, token, fence_ms, on_plan);
    link_run(&stores->link);
    const struct plan *plan = round_store_first_plan(drainer->store);
    drainer->bounds = (struct plan_bounds){true, plan->started_at / MICROSECONDS_PER_MS, plan->through_id,
                                           bounds.include_blocked};
    return drainer->bounds;
}

static void on_chore(void *context, struct chore_result result)
{
    ((struct stores *)context)->chore_result = result;
}

static struct chore_store *chore_store_of(struct stores *stores, int64_t witness)
{
    for (size_t i = 0; i < stores->reporters.count; i++) {
        if (stores->reporters.items[i].witness == witness)
            return stores->reporters.items[i].store;
    }
    struct chore_store *store = chore_store_new(&stores->link, stores->route_id, stores);
    *ARRAY_PUSH(stores->reporters) = (struct reporter){witness, store};
    return store;
}

void stores_report(struct stores *stores, int64_t witness, bool is_running, int64_t valid_ms,
                   int64_t delivered_ago_ms)
{
    const struct report report = {.state = is_running ? "running" : NULL,
                                  .health = &(struct health){0},
                                  .answers = &(struct answers){0},
                                  .silence = {-1, -1, -1},
                                  .valid_ms = valid_ms,
                                  .delivered_ago_ms = delivered_ago_ms};
    stores->link.witness = witness;
    chore_store_report(chore_store_of(stores, witness), &report, on_chore);
    link_run(&stores->link);
}

void stores_count_parked(struct stores *stores, int64_t *messages, int64_t *bytes)
{
    chore_store_table_size(chore_store_of(stores, 0), on_chore);
    link_run(&stores->link);
    *messages = stores->chore_result.messages;
    *bytes = stores->chore_result.bytes;
}
