#include "target/pending.h"

#include "config/connector.h"

struct target *target_new(struct event_base *base, const struct route_settings *route,
                          const struct target_settings *settings, const struct log *log, target_done_fn *done,
                          void *context)
{
    const struct target_adapter *adapter = settings->kind->adapter;
    struct target *target = memory_zeroed(1, adapter->size);
    *target = (struct target){adapter, base, route, log, done, .context = context};
    list_init(&target->pending);
    adapter->init(target, settings->settings);
    return target;
}

void target_free(struct target *target)
{
    if (target == NULL)
        return;
    target->adapter->deinit(target);
    LIST_EACH (pending, &target->pending, struct pending, link)
        pending_free(pending);
    free(target);
}

void target_send(struct target *target, const struct send *send)
{
    target->adapter->send(target, send);
}
