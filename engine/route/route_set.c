#include "route/route_set.h"

#include "source/intake.h"
#include "store/registry.h"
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

struct route_set {
    struct settings *settings;
    ARRAY_OF(struct member) members;
    struct sentry *sentry; /* NULL until it starts */
    ARRAY_OF(struct route_thread *) threads;
    ARRAY_OF(struct intake *) intakes; /* also those that have been replaced */
};

struct route_set *route_set_new(struct settings *settings)
{
    struct route_set *set = NEW(struct route_set);
    set->settings = settings;
    return set;
}

void route_set_add(struct route_set *set, struct route_settings *route)
{
    *ARRAY_PUSH(set->members) = (struct member){.route = route};
}

void route_set_free(struct route_set *set)
{
    if (set == NULL)
        return;
    for (size_t i = 0; i < set->intakes.count; i++)
        intake_free(set->intakes.items[i]);
    free((void *)set->intakes.items);
    for (size_t i = 0; i < set->threads.count; i++)
        route_thread_free(set->threads.items[i]);
    free((void *)set->threads.items);
    sentry_free(set->sentry);
    for (size_t i = 0; i < set->members.count; i++)
        free(set->members.items[i].told_cause);
    free(set->members.items);
    settings_free(set->settings);
    free(set);
}

struct settings *route_set_settings(const struct route_set *set)
{
    return set->settings;
}

/* The old route goes on for a moment beside its successor, and must not park under other rules. `running` is
 * NULL unless this is a reload. */
static bool check_can_take_over(const struct settings *running, const struct route_settings *route,
                                struct error *error)
{
    if (running == NULL || route->fault != NULL)
        return true;
    const struct route_settings *old = settings_find_route(running, route->name);
    if (old == NULL && route->renamed_from != NULL)
        old = settings_find_route(running, route->renamed_from);
    if (old == NULL || old->fault != NULL)
        return true;
    if (!strings_equal(old->grouping.spelling, route->grouping.spelling))
        return error_set(error, "route \"%s\": group_by has changed, which takes a stop of the route",
                         route->name);
    return strings_equal(order_kind_name(&old->order), order_kind_name(&route->order)) ||
           error_set(error, "route \"%s\": its kind of order has changed, which takes a stop of the route",
                     route->name);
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

bool route_set_register(struct route_set *set, struct session *session, const struct settings *replaced,
                        struct error *error)
{
    const struct registry registry = {.session = session, .file = set->settings, .replaced = replaced};
    if (!schema_check(session, error))
        return false;
    bool has_route = false;
    for (size_t i = 0; i < set->members.count; i++) {
        struct member *member = &set->members.items[i];
        if (member->route_id == 0)
            register_member(&registry, member, i == 0 ? NULL : member - 1);
        if (member->route_id == 0 && session_is_broken(session)) {
            *error = member->refusal;
            return false;
        }
        has_route |= member->route_id != 0;
    }
    if (!has_route)
        *error = set->members.items[0].refusal;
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
static void tell_of(const struct route_set *set, struct member *member)
{
    char *cause = member->route_id == 0 ? cause_of(member) : NULL;
    struct log log = set->settings->log;
    log.route = member->route->name;
    if (!strings_equal(cause, member->told_cause)) {
        sentry_note_stop(set->sentry, member->route, cause, true);
        if (cause != NULL)
            log_error(&log, "route_refused", "it is stopped, and the other routes go on: %s", cause);
        else
            log_info(&log, "route_accepted", "it is no longer refused, and starts");
    }
    free(member->told_cause);
    member->told_cause = cause;
}

/* Gives the route an intake, together with all that share its port. That replaces the one that they had. */
static void start_intake(struct route_set *set, const struct member *starter, int wakeup)
{
    ARRAY_OF(struct intake_route) routes = {0};
    for (size_t i = 0; i < set->members.count; i++) {
        struct member *member = &set->members.items[i];
        if (!intake_is_shared(starter->route, member->route))
            continue;
        if (member->intake != NULL)
            intake_stop(member->intake);
        *ARRAY_PUSH(routes) =
            (struct intake_route){member->route, member->route_id,
                                  member->thread == NULL ? -1 : route_thread_drain_wakeup(member->thread)};
    }
    struct intake *intake = intake_new(set->settings, routes.items, routes.count, wakeup);
    *ARRAY_PUSH(set->intakes) = intake;
    for (size_t i = 0; i < set->members.count; i++) {
        struct member *member = &set->members.items[i];
        if (member->thread != NULL && intake_is_shared(starter->route, member->route))
            member->intake = intake;
    }
    free(routes.items);
}

size_t route_set_start(struct route_set *set, struct reserve *reserve, int wakeup)
{
    size_t count_before = set->threads.count;
    if (set->sentry == NULL)
        set->sentry = sentry_new(set->settings, reserve, wakeup);
    for (size_t i = 0; i < set->members.count; i++) {
        struct member *member = &set->members.items[i];
        tell_of(set, member);
        if (member->route_id != 0 && member->thread == NULL) {
            member->thread =
                route_thread_new(set->settings, member->route, member->route_id, set->sentry, wakeup);
            *ARRAY_PUSH(set->threads) = member->thread;
        }
    }
    for (size_t i = 0; i < set->members.count; i++) {
        const struct member *member = &set->members.items[i];
        if (member->thread != NULL && member->intake == NULL && intake_is_needed(member->route))
            start_intake(set, member, wakeup);
    }
    return set->threads.count - count_before;
}

bool route_set_has_waiting_routes(const struct route_set *set)
{
    for (size_t i = 0; i < set->members.count; i++) {
        if (set->members.items[i].thread == NULL && set->members.items[i].route->fault == NULL)
            return true;
    }
    return false;
}

void route_set_stop(struct route_set *set)
{
    sentry_stop(set->sentry);
    for (size_t i = 0; i < set->intakes.count; i++)
        intake_stop(set->intakes.items[i]);
    for (size_t i = 0; i < set->threads.count; i++)
        route_thread_stop(set->threads.items[i]);
}

bool route_set_has_reached(const struct route_set *set, enum route_phase phase)
{
    for (size_t i = 0; i < set->threads.count; i++) {
        if (route_thread_phase(set->threads.items[i]) < phase)
            return false;
    }
    for (size_t i = 0; phase == ROUTE_READY && i < set->members.count; i++) {
        if (set->members.items[i].intake != NULL && !intake_is_ready(set->members.items[i].intake))
            return false;
    }
    for (size_t i = 0; phase == ROUTE_ENDED && i < set->intakes.count; i++) {
        if (!intake_has_ended(set->intakes.items[i]))
            return false;
    }
    return phase != ROUTE_ENDED || sentry_has_ended(set->sentry);
}

bool route_set_stopped_cleanly(const struct route_set *set)
{
    for (size_t i = 0; i < set->threads.count; i++) {
        if (!route_thread_stopped_cleanly(set->threads.items[i]))
            return false;
    }
    return true;
}
