#include "target/adapter.h"

#include "config/connector.h"

bool target_can_be_checked(const struct route_settings *route)
{
    return route->target.kind->adapter->check != NULL;
}

bool target_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    return route->target.kind->adapter->check(route, warning, error);
}

bool target_preview(const struct route_settings *route, const struct send *send, struct buffer *out,
                    struct buffer *reason)
{
    return route->target.kind->adapter->preview(route, send, out, reason);
}

struct target *target_new_with(const struct target_adapter *adapter, struct event_base *base,
                               const struct route_settings *route, const struct log *log,
                               target_done_fn *done, void *context)
{
    struct target *target = adapter->create(base, route, log);
    target->adapter = adapter;
    target->done = done;
    target->context = context;
    return target;
}

struct target *target_new(struct event_base *base, const struct route_settings *route, const struct log *log,
                          target_done_fn *done, void *context)
{
    return target_new_with(route->target.kind->adapter, base, route, log, done, context);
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
