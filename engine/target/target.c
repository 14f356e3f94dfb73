#include "target/adapter.h"

#include "config/connector.h"

struct target *target_new(struct event_base *base, const struct route_settings *route,
                          const struct target_settings *settings, const struct log *log, target_done_fn *done,
                          void *context)
{
    const struct target_adapter *adapter = settings->kind->adapter;
    struct target *target = adapter->create(base, route, settings, log);
    target->adapter = adapter;
    target->done = done;
    target->context = context;
    return target;
}

void target_free(struct target *target)
{
    if (target != NULL)
        target->adapter->free(target);
}

void target_send(struct target *target, const struct send *send)
{
    target->adapter->send(target, send);
}
