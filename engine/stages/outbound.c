#include "stages/outbound.h"

#include "base/numbers.h"
#include "base/system.h"
#include "stages/chain.h"

struct outbound {
    struct chain chain;
    struct target *target;
    bool has_stages;
    struct list staged_sends;
    target_done_fn *done;
    void *context;
};

/* One send, from the first stage to the target's outcome. A route without outbound stages needs none. */
struct staged_send {
    struct list link;
    struct outbound *outbound;
    struct passage passage;
};

static void staged_send_free(struct staged_send *staged)
{
    list_remove(&staged->link);
    passage_deinit(&staged->passage);
    free(staged);
}

static void on_outcome(void *context, const struct send *send, const struct outcome *outcome)
{
    struct outbound *outbound = context;
    struct staged_send *staged = send->context;
    outbound->done(outbound->context, staged != NULL ? &staged->passage.send : send, outcome);
    if (staged != NULL)
        staged_send_free(staged);
}

static void on_stages_ended(struct passage *passage)
{
    struct staged_send *staged = CONTAINER_OF(passage, struct staged_send, passage);
    struct outbound *outbound = staged->outbound;
    struct send onward = passage->send;
    onward.message = &passage->message;
    onward.context = staged;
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
    outbound->has_stages = chain_has_any(route, STAGES_OUT, STAGE_COUNT);
    list_init(&outbound->staged_sends);
    return outbound;
}

void outbound_free(struct outbound *outbound)
{
    chain_deinit(&outbound->chain);
    target_free(outbound->target);
    LIST_EACH (staged, &outbound->staged_sends, struct staged_send, link)
        staged_send_free(staged);
    free(outbound);
}

void outbound_send(struct outbound *outbound, const struct send *send)
{
    if (!outbound->has_stages) {
        target_send(outbound->target, send);
        return;
    }
    struct staged_send *staged = NEW(struct staged_send);
    *staged = (struct staged_send){
        .outbound = outbound,
        .passage = {.message = *send->message, .send = *send, .resumed = on_stages_ended}};
    list_append(&outbound->staged_sends, &staged->link);
    if (chain_run(&outbound->chain, &staged->passage, STAGES_OUT, STAGE_COUNT))
        on_stages_ended(&staged->passage);
}
