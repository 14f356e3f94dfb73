#include "stages/outbound.h"

#include "base/numbers.h"
#include "base/system.h"
#include "stages/chain.h"

struct outbound {
    struct chain chain;
    struct target *target;
    struct list attempts;
    target_done_fn *done;
    void *context;
};

/* One send, from the first stage to the target's outcome. A route without outbound stages needs none. */
struct attempt {
    struct list link;
    struct outbound *outbound;
    struct passage passage;
};

static void attempt_free(struct attempt *attempt)
{
    list_remove(&attempt->link);
    passage_deinit(&attempt->passage);
    free(attempt);
}

static void on_outcome(void *context, const struct send *send, const struct outcome *outcome)
{
    struct outbound *outbound = context;
    struct attempt *attempt = send->context;
    outbound->done(outbound->context, attempt != NULL ? &attempt->passage.send : send, outcome);
    if (attempt != NULL)
        attempt_free(attempt);
}

static void on_stages_ended(struct passage *passage)
{
    struct attempt *attempt = CONTAINER_OF(passage, struct attempt, passage);
    struct outbound *outbound = attempt->outbound;
    struct send onward = passage->send;
    onward.message = &passage->message;
    onward.context = attempt;
    if (passage->stage == passage->end) {
        onward.deadline_ms =
            min_i64(onward.deadline_ms, system_now_ms() + outbound->chain.route->target.timeout_ms);
        target_send(outbound->target, &onward);
        return;
    }
    char *summary = string_format("%s: %s", stage_name(passage->stage), passage->failure.summary);
    passage->failure.summary = summary;
    on_outcome(outbound, &onward, &passage->failure);
    free(summary);
}

struct outbound *outbound_new(struct event_base *base, const struct route_settings *route,
                              const struct log *log, target_done_fn *done, void *context)
{
    struct outbound *outbound = NEW(struct outbound);
    *outbound = (struct outbound){.chain = {route, base, log}, .done = done, .context = context};
    outbound->target = target_new(base, route, &route->target, log, on_outcome, outbound);
    list_init(&outbound->attempts);
    return outbound;
}

void outbound_free(struct outbound *outbound)
{
    chain_deinit(&outbound->chain);
    target_free(outbound->target);
    LIST_EACH (attempt, &outbound->attempts, struct attempt, link)
        attempt_free(attempt);
    free(outbound);
}

void outbound_send(struct outbound *outbound, const struct send *send)
{
    if (!chain_has_any(outbound->chain.route, STAGES_OUT, STAGE_COUNT)) {
        target_send(outbound->target, send);
        return;
    }
    struct attempt *attempt = NEW(struct attempt);
    *attempt =
        (struct attempt){.outbound = outbound,
                         .passage = {.message = *send->message, .send = *send, .resumed = on_stages_ended}};
    list_append(&outbound->attempts, &attempt->link);
    if (chain_run(&outbound->chain, &attempt->passage, STAGES_OUT, STAGE_COUNT))
        on_stages_ended(&attempt->passage);
}
