#include "cli/crew.h"

#include "cli/reload.h"
#include "source/intake.h"
#include "store/schema.h"

#include <string.h>

/* A chosen route. */
struct member {
    struct route_settings *route;
    int32_t route_id;            /* 0 until it is registered */
    struct error refusal;        /* why it is not */
    char *told_cause;            /* NULL unless it has been shown as stopped */
    struct route_thread *thread; /* NULL until it starts */
    struct intake *intake;       /* which takes its messages in, if any does */
};

struct crew {
    struct settings *settings;
    ARRAY_OF(struct member) members;
    struct sentry *sentry; /* NULL until it starts */
    ARRAY_OF(struct route_thread *) threads;
    ARRAY_OF(struct intake *) intakes; /* also those that have been replaced */
};

struct crew *crew_new(struct settings *settings, const struct invocation *invocation)
{
    struct crew *crew = NEW(struct crew);
    crew->settings = settings;
    for (size_t i = 0; i < settings->route_count; i++) {
        if (route_is_chosen(invocation, &settings->routes[i]))
            *ARRAY_PUSH(crew->members) = (struct member){.route = &settings->routes[i]};
    }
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
    for (size_t i = 0; i < crew->members.count; i++)
        free(crew->members.items[i].told_cause);
    free(crew->members.items);
    settings_free(crew->settings);
    free(crew);
}

struct settings *crew_settings(const struct crew *crew)
{
    return crew->settings;
}

/* A dead-letter route is refused with the route that it serves, which comes just before it. */
static void register_member(const struct registry *registry, struct member *member,
                            const struct member *before)
{
    int32_t route_id = 0;
    if (before != NULL && before->route_id == 0 && strings_equal(member->route->owner, before->route->name))
        member->refusal = before->refusal;
    else if (check_can_take_over(registry->replaced, member->route, &member->refusal) &&
             registry_enter(registry, member->route, &route_id, &member->refusal))
        member->route_id = route_id;
}

bool crew_register(struct crew *crew, struct session *session, const struct settings *replaced,
                   struct error *error)
{
    const struct registry registry = {.session = session, .file = crew->settings, .replaced = replaced};
    if (!schema_check(session, error))
        return false;
    bool has_route = false;
    for (size_t i = 0; i < crew->members.count; i++) {
        struct member *member = &crew->members.items[i];
        if (member->route_id == 0)
            register_member(&registry, member, i == 0 ? NULL : member - 1);
        if (member->route_id == 0 && session_is_broken(session)) {
            *error = member->refusal;
            return false;
        }
        has_route |= member->route_id != 0;
    }
    if (!has_route)
        *error = crew->members.items[0].refusal;
    return has_route;
}

/* The log and the views name the route themselves. Release with free(). */
static char *cause_of(const struct member *member)
{
    const struct error *refusal = &member->refusal;
    char *prefix = string_format("route \"%s\": ", member->route->name);
    size_t skipped = strncmp(refusal->message, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    free(prefix);
    return string_format("%s%s%s", refusal->message + skipped, refusal->hint[0] == '\0' ? "" : "; ",
                         refusal->hint);
}

/* Tells that the route is stopped, or no longer is, if that is news. */
static void tell_of(const struct crew *crew, struct member *member)
{
    char *cause = member->route_id == 0 ? cause_of(member) : NULL;
    struct log log = crew->settings->log;
    log.route = member->route->name;
    if (!strings_equal(cause, member->told_cause)) {
        sentry_note_refusal(crew->sentry, member->route, cause);
        if (cause != NULL)
            log_error(&log, "route_refused", "it is stopped, and the other routes go on: %s", cause);
        else
            log_info(&log, "route_accepted", "it is no longer refused, and starts");
    }
    free(member->told_cause);
    member->told_cause = cause;
}

/* Gives the route an intake, together with all that share its port. That replaces the one that they had. */
static void start_intake(struct crew *crew, const struct member *starter, int bell)
{
    ARRAY_OF(struct intake_route) routes = {0};
    for (size_t i = 0; i < crew->members.count; i++) {
        struct member *member = &crew->members.items[i];
        if (!intake_is_shared(starter->route, member->route))
            continue;
        if (member->intake != NULL)
            intake_stop(member->intake);
        *ARRAY_PUSH(routes) =
            (struct intake_route){member->route, member->route_id,
                                  member->thread == NULL ? -1 : route_thread_drain_bell(member->thread)};
    }
    struct intake *intake = intake_new(crew->settings, routes.items, routes.count, bell);
    *ARRAY_PUSH(crew->intakes) = intake;
    for (size_t i = 0; i < crew->members.count; i++) {
        struct member *member = &crew->members.items[i];
        if (member->thread != NULL && intake_is_shared(starter->route, member->route))
            member->intake = intake;
    }
    free(routes.items);
}

size_t crew_start(struct crew *crew, struct reserve *reserve, int bell)
{
    size_t count_before = crew->threads.count;
    if (crew->sentry == NULL)
        crew->sentry = sentry_new(crew->settings, reserve, bell);
    for (size_t i = 0; i < crew->members.count; i++) {
        struct member *member = &crew->members.items[i];
        tell_of(crew, member);
        if (member->route_id != 0 && member->thread == NULL) {
            member->thread =
                route_thread_new(crew->settings, member->route, member->route_id, crew->sentry, bell);
            *ARRAY_PUSH(crew->threads) = member->thread;
        }
    }
    for (size_t i = 0; i < crew->members.count; i++) {
        const struct member *member = &crew->members.items[i];
        if (member->thread != NULL && member->intake == NULL && intake_is_needed(member->route))
            start_intake(crew, member, bell);
    }
    return crew->threads.count - count_before;
}

bool crew_has_waiting_routes(const struct crew *crew)
{
    for (size_t i = 0; i < crew->members.count; i++) {
        if (crew->members.items[i].thread == NULL && crew->members.items[i].route->fault == NULL)
            return true;
    }
    return false;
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
    for (size_t i = 0; phase == ROUTE_READY && i < crew->members.count; i++) {
        if (crew->members.items[i].intake != NULL && !intake_is_ready(crew->members.items[i].intake))
            return false;
    }
    for (size_t i = 0; phase == ROUTE_ENDED && i < crew->intakes.count; i++) {
        if (!intake_has_ended(crew->intakes.items[i]))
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
