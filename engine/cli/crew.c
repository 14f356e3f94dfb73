#include "cli/crew.h"

#include "store/schema.h"

struct crew {
    struct settings *settings;
    int32_t *route_ids; /* one for each route of the settings; 0 if it is not chosen */
    ARRAY_OF(struct route_thread *) threads;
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
    for (size_t i = 0; i < crew->threads.count; i++)
        route_thread_free(crew->threads.items[i]);
    free((void *)crew->threads.items);
    free(crew->route_ids);
    settings_free(crew->settings);
    free(crew);
}

const struct settings *crew_settings(const struct crew *crew)
{
    return crew->settings;
}

bool crew_register(struct crew *crew, const struct invocation *invocation, struct session *session,
                   struct error *error)
{
    const struct settings *settings = crew->settings;
    bool ok = schema_check(session, error);
    for (size_t i = 0; ok && i < settings->route_count; i++) {
        if (route_is_chosen(invocation, &settings->routes[i]))
            ok = schema_register(session, &settings->routes[i], &crew->route_ids[i], error);
    }
    return ok;
}

size_t crew_start(struct crew *crew, int bell)
{
    const struct settings *settings = crew->settings;
    for (size_t i = 0; i < settings->route_count; i++) {
        if (crew->route_ids[i] != 0)
            *ARRAY_PUSH(crew->threads) =
                route_thread_new(settings, &settings->routes[i], crew->route_ids[i], bell);
    }
    return crew->threads.count;
}

void crew_stop(struct crew *crew)
{
    for (size_t i = 0; i < crew->threads.count; i++)
        route_thread_stop(crew->threads.items[i]);
}

bool crew_has_reached(const struct crew *crew, enum route_phase phase)
{
    for (size_t i = 0; i < crew->threads.count; i++) {
        if (route_thread_phase(crew->threads.items[i]) < phase)
            return false;
    }
    return true;
}

bool crew_stopped_cleanly(const struct crew *crew)
{
    for (size_t i = 0; i < crew->threads.count; i++) {
        if (!route_thread_stopped_cleanly(crew->threads.items[i]))
            return false;
    }
    return true;
}
