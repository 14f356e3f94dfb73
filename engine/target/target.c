#include "target/target.h"

#include "target/http/http.h"

void targets_init(void)
{
    http_init();
}

void targets_deinit(void)
{
    http_deinit();
}

struct target *target_new(struct event_base *base, const struct route_settings *route, target_done_fn *done,
                          void *context)
{
    struct target *target = http_target_new(base, route);
    target->done = done;
    target->context = context;
    return target;
}

void target_free(struct target *target)
{
    if (target != NULL)
        target->methods->free(target);
}

void target_send(struct target *target, const struct send *send)
{
    target->methods->send(target, send);
}
