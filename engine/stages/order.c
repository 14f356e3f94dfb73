/* The stage `order` reads the number, time or id by which the route's `order` and `dedupe` place a message.
 * The result's value is that reading. The database does the placing, in siding._arrange. */
#include "stages/stage.h"

static bool order_applies(const struct route_settings *route)
{
    return ordering_applies(&route->ordering);
}

static enum stage_answer order_run(struct chain *chain, struct passage *passage, struct stage_result *result)
{
    return ordering_read(&chain->route->ordering, &passage->message, &result->value, &result->reason)
               ? STAGE_PASS
               : STAGE_REFUSE;
}

const struct stage ORDER_STAGE = {.name = "order", .applies = order_applies, .run = order_run};
