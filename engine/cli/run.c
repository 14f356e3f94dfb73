#include "base/bell.h"
#include "base/numbers.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/route_thread.h"
#include "cli/signals.h"
#include "console/admin.h"
#include "store/schema.h"

#include <unistd.h>

enum {
    CONNECT_EVERY_MS = 500,
    LEAVE_PATIENCE_MS = 5000
};

struct server {
    struct invocation *invocation;
    const struct log *log;
    struct event_base *base;
    struct signals signals;
    int32_t *route_ids; /* one for each route of the file; 0 if it is not chosen */
    ARRAY_OF(struct route_thread *) threads;
};

static bool register_routes(struct server *server, struct session *session, struct error *error)
{
    const struct settings *settings = server->invocation->settings;
    struct rows applied = {0};
    struct error warning = {0};
    bool ok = !has_option(server->invocation, OPTION_MIGRATE) ||
              schema_migrate(session, false, &applied, &warning, error);
    if (warning.message[0] != '\0')
        log_warning(server->log, "roles_missing", "%s; %s", warning.message, warning.hint);
    if (ok && rows_count(&applied) > 0)
        log_info(server->log, "migrated", "schema siding is now up to date");
    rows_deinit(&applied);
    ok = ok && schema_check(session, error);
    for (size_t i = 0; ok && i < settings->route_count; i++) {
        if (route_is_chosen(server->invocation, &settings->routes[i]))
            ok = schema_register(session, &settings->routes[i], &server->route_ids[i], error);
    }
    return ok;
}

/* Waits for a database that is away, as it would later on. Anything else that is wrong ends the command. */
static bool prepare_database(struct server *server, struct error *error)
{
    for (struct log_limit limit = {0};; usleep(CONNECT_EVERY_MS * 1000)) {
        struct session *session = NULL;
        bool ok = session_open(&server->invocation->settings->database, &session, error) &&
                  register_routes(server, session, error);
        bool away = session == NULL || session_is_broken(session);
        session_free(session);
        if (ok || !away)
            return ok;
        if (log_limit_allows(&limit, system_now_ms()))
            log_warning(server->log, "database_failed", "%s; trying again", error->message);
    }
}

static bool all_reached(const struct server *server, enum route_phase phase)
{
    for (size_t i = 0; i < server->threads.count; i++) {
        if (route_thread_phase(server->threads.items[i]) < phase)
            return false;
    }
    return true;
}

static bool is_ready(void *context)
{
    const struct server *server = context;
    return !server->signals.stop_asked && all_reached(server, ROUTE_READY);
}

static void on_route_news(evutil_socket_t bell, short what, void *context)
{
    (void)what, (void)context;
    bell_silence(bell);
}

static void stop_routes(struct server *server)
{
    for (size_t i = 0; i < server->threads.count; i++)
        route_thread_stop(server->threads.items[i]);
    while (!all_reached(server, ROUTE_LEAVING))
        loop_wait(server->base, NEVER_MS);
    for (size_t i = 0; i < server->threads.count; i++) {
        if (!route_thread_stopped_cleanly(server->threads.items[i]))
            server->invocation->status = EXIT_FAILED;
    }

    int64_t deadline_ms = system_now_ms() + LEAVE_PATIENCE_MS;
    while (!all_reached(server, ROUTE_ENDED) && system_now_ms() < deadline_ms)
        loop_wait(server->base, deadline_ms);
    if (!all_reached(server, ROUTE_ENDED)) {
        /* Its library cannot be interrupted, so the process ends without waiting for the thread. */
        log_warning(server->log, "stopped",
                    "a broker or a channel for notices has not answered; not waiting for it");
        _exit((int)server->invocation->status);
    }
    for (size_t i = 0; i < server->threads.count; i++)
        route_thread_free(server->threads.items[i]);
    log_info(server->log, "stopped", "every route has stopped");
}

static void serve(struct server *server)
{
    const struct settings *settings = server->invocation->settings;
    int bell = bell_open();
    struct event *route_news = event_new(server->base, bell, EV_READ | EV_PERSIST, on_route_news, NULL);
    event_add(route_news, NULL);
    signals_init(&server->signals, server->base, server->log);
    for (size_t i = 0; i < settings->route_count; i++) {
        if (server->route_ids[i] != 0)
            *ARRAY_PUSH(server->threads) =
                route_thread_new(settings, &settings->routes[i], server->route_ids[i], bell);
    }
    log_info(server->log, "started", "siding %s is running %zu route%s", SIDING_VERSION,
             server->threads.count, server->threads.count == 1 ? "" : "s");

    while (!server->signals.stop_asked)
        loop_wait(server->base, NEVER_MS);
    stop_routes(server);

    signals_deinit(&server->signals);
    event_free(route_news);
    close(bell);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    struct server server = {
        .invocation = invocation,
        .log = &settings->log,
        .base = loop_new(),
        .route_ids = memory_zeroed(settings->route_count, sizeof(int32_t)),
    };
    signals_exit_at_once();
    for (size_t i = 0; i < settings->warnings.count; i++)
        log_warning(server.log, "risky_setting", "%s", settings->warnings.items[i]);

    struct admin *admin = NULL;
    bool ok = prepare_database(&server, error) &&
              (settings->admin.host == NULL ||
               admin_open(server.base, &settings->admin, is_ready, &server, &admin, error));
    if (ok)
        serve(&server);
    admin_free(admin);
    event_base_free(server.base);
    free(server.threads.items);
    free(server.route_ids);
    return ok;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .options = TAKES(OPTION_ROUTE) | TAKES(OPTION_MIGRATE),
    .summary = "Deliver messages until SIGTERM or SIGINT.",
    .run = run,
};
