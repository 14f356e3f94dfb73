#include "cli/crew.h"

#include "batch/intake/intake.h"
#include "store/schema.h"

struct crew {
    struct settings *settings;
    int32_t *route_ids;    /* one for each route of the settings; 0 if it is not chosen */
    struct sentry *sentry; /* NULL until it starts */
    ARRAY_OF(struct route_thread *) threads;
    ARRAY_OF(struct intake *) intakes;
};

struct crew *crew_new(struct settings *settings)
{
    struct crew *crew = NEW(struct crew);
    crew->settings = settings;
    crew->route_ids = memory_zeroed(settings->route_count, sizeof *crew->route_ids);
    return crew;
}

void crew_free(struct crew *crew)
{
    if (crew == NULL)
        return;
    for (size_t i = 0; i < crew->intakes.count; i++)
        intake_free(crew->intakes.items[i]);
    free((void *)crew->intakes.items);
    for (size_t i = 0; i < crew->threads.count; i++)
        route_thread_free(crew->threads.items[i]);
    free((void *)crew->threads.items);
    sentry_free(crew->sentry);
    free(crew->route_ids);
    settings_free(crew->settings);
    free(crew);
}

struct settings *crew_settings(const struct crew *crew)
{
    return crew->settings;
}

bool crew_register(struct crew *crew, const struct invocation *invocation, struct session *session,
                   const struct settings *replaced, struct error *error)
{
    struct settings *settings = crew->settings;
    const struct registry registry = {session, settings, replaced};
    bool ok = schema_check(session, error) && check_chosen_routes(invocation, &registry, error);
    for (size_t i = 0; ok && i < settings->route_count; i++) {
        if (route_is_chosen(invocation, &settings->routes[i]))
            ok = registry_enter(&registry, &settings->routes[i], &crew->route_ids[i], error);
    }
    return ok;
}

/* Takes routes out of the list as it gives them an intake. */
static void start_intakes(struct crew *crew, struct intake_route *routes, size_t count, int bell)
{
    struct intake_route *sharing = memory_zeroed(count, sizeof *sharing);
    for (size_t i = 0; i < count; i++) {
        const struct route_settings *first = routes[i].settings;
        size_t shared_count = 0;
        for (size_t j = i; first != NULL && intake_is_needed(first) && j < count; j++) {
            if (routes[j].settings != NULL && intake_is_shared(first, routes[j].settings)) {
                sharing[shared_count++] = routes[j];
                routes[j].settings = NULL;
            }
        }
        if (shared_count > 0)
            *ARRAY_PUSH(crew->intakes) = intake_new(crew->settings, sharing, shared_count, bell);
    }
    free(sharing);
}

size_t crew_start(struct crew *crew, int bell)
{
    const struct settings *settings = crew->settings;
    crew->sentry = sentry_new(settings, bell);
    struct intake_route *routes = memory_zeroed(settings->route_count, sizeof *routes);
    for (size_t i = 0; i < settings->route_count; i++) {
        if (crew->route_ids[i] == 0)
            continue;
        struct route_thread *thread =
            route_thread_new(settings, &settings->routes[i], crew->route_ids[i], crew->sentry, bell);
        routes[i] =
            (struct intake_route){&settings->routes[i], crew->route_ids[i], route_thread_drain_bell(thread)};
        *ARRAY_PUSH(crew->threads) = thread;
    }
    start_intakes(crew, routes, settings->route_count, bell);
    free(routes);
    return crew->threads.count;
}

void crew_stop(struct crew *crew)
{
    sentry_stop(crew->sentry);
    for (size_t i = 0; i < crew->intakes.count; i++)
        intake_stop(crew->intakes.items[i]);
    for (size_t i = 0; i < crew->threads.count; i++)
        route_thread_stop(crew->threads.items[i]);
}

bool crew_has_reached(const struct crew *crew, enum route_phase phase)
{
    for (size_t i = 0; i < crew->threads.count; i++) {
        if (route_thread_phase(crew->threads.items[i]) < phase)
            return false;
    }
    for (size_t i = 0; i < crew->intakes.count; i++) {
        struct intake *intake = crew->intakes.items[i];
        if ((phase == ROUTE_READY && !intake_is_ready(intake)) ||
            (phase == ROUTE_ENDED && !intake_has_ended(intake)))
            return false;
    }
    return phase != ROUTE_ENDED || sentry_has_ended(crew->sentry);
}

bool crew_stopped_cleanly(const struct crew *crew)
{
    for (size_t i = 0; i < crew->threads.count; i++) {
        if (!route_thread_stopped_cleanly(crew->threads.items[i]))
            return false;
    }
    return true;
}
