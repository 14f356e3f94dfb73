/* The stage `filter` drops what the route's `filter` and `tombstones` do not want. */
#include "stages/stage.h"

static bool filter_applies(const struct route_settings *route)
{
    return route->filter.by != NULL || route->tombstones == TOMBSTONES_DROP;
}

static enum stage_answer filter_run(struct chain *chain, struct passage *passage, struct stage_result *result)
{
    const struct route_settings *route = chain->route;
    const struct message *message = &passage->message;
    /* A record that the split has found broken is kept for a person, whatever it seems to say. */
    if (message->refusal != NULL)
        return STAGE_PASS;
    if (message->body.data == NULL && route->tombstones != TOMBSTONES_FILTER)
        return route->tombstones == TOMBSTONES_DELIVER ? STAGE_PASS : STAGE_DROP;
    if (route->filter.by == NULL)
        return STAGE_PASS;
    struct buffer doubt = {0};
    enum truth truth = condition_test(&route->filter.compiled, message, &doubt);
    /* siding._is_unjudged knows such a message by these words. */
    if (truth == TRUTH_UNKNOWN)
        buffer_append_format(&result->reason, "the filter cannot decide: %s", buffer_string(&doubt));
    buffer_deinit(&doubt);
    return truth == TRUTH_UNKNOWN ? STAGE_REFUSE : truth == TRUTH_YES ? STAGE_PASS : STAGE_DROP;
}

const struct stage FILTER_STAGE = {.name = "filter", .applies = filter_applies, .run = filter_run};
