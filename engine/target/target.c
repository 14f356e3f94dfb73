#include "target/adapter.h"

#include "connectors/http/target/http.h"

static const struct target_adapter *const ADAPTERS[] = {
    [TARGET_HTTP] = &HTTP_TARGET, [TARGET_KAFKA] = &KAFKA_TARGET, [TARGET_RABBITMQ] = &RABBITMQ_TARGET,
    [TARGET_SQL] = &SQL_TARGET,   [TARGET_FILES] = &FILES_TARGET,
};

void targets_init(void)
{
    http_init();
}

void targets_deinit(void)
{
    http_deinit();
}

bool target_can_be_checked(const struct route_settings *route)
{
    return ADAPTERS[route->target.kind]->check != NULL;
}

bool target_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    return ADAPTERS[route->target.kind]->check(route, warning, error);
}

bool target_preview(const struct route_settings *route, const struct send *send, struct buffer *out,
                    struct buffer *reason)
{
    return ADAPTERS[route->target.kind]->preview(route, send, out, reason);
}

struct target *target_new(struct event_base *base, const struct route_settings *route, const struct log *log,
                          target_done_fn *done, void *context)
{
    const struct target_adapter *adapter =
        route->enrich.kind == TARGET_NONE ? ADAPTERS[route->target.kind] : &ENRICHING_TARGET;
    struct target *target = adapter->create(base, route, log);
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
