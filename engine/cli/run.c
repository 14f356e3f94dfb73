#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "cli/reload.h"
#include "cli/signals.h"
#include "console/admin.h"
#include "store/last_commit.h"
#include "store/schema.h"

#include <pthread.h>
#include <unistd.h>

enum {
    CONNECT_EVERY_MS = 500,
    UPKEEP_EVERY_MS = 2000, /* Refused routes are tried again, and free memory is given back. */
    /* This comes on top of database.timeout, because registering can wait for two locks. */
    REGISTER_SILENCE_MS = 20000,
    LEAVE_PATIENCE_MS = 5000
};

struct server {
    struct invocation *invocation;
    struct log log;
    struct signals signals;
    int wakeup; /* the routes signal it */
    struct reserve *reserve;
    struct route_set *set;
    ARRAY_OF(struct route_set *) stopping;
    struct admin *admin;
    pthread_mutex_t lock; /* It guards `started` and its routes, which the admin port's thread reads. */
    const struct route_set *started;
};

static bool migrate_if_asked(struct server *server, struct session *session, struct error *error)
{
    const struct registry registry = {.session = session, .file = route_set_settings(server->set)};
    struct rows applied = {0};
    struct error warning = {0};
    bool is_current = false;
    /* A migration cannot be taken back, so a single refused route prevents it. */
    bool ok = !has_option(server->invocation, OPTION_MIGRATE) ||
              (schema_check_server(session, &is_current, error) &&
               (is_current || check_chosen_routes(server->invocation, &registry, error)) &&
               schema_migrate(session, false, &applied, &warning, error));
    if (warning.message[0] != '\0')
        log_warning(&server->log, "roles_missing", "%s; %s", warning.message, warning.hint);
    if (ok && rows_count(&applied) > 0)
        log_info(&server->log, "migrated", "schema siding is now up to date");
    rows_deinit(&applied);
    return ok;
}

/* Waits for a database that is away, as it would later on. Anything else that is wrong ends the command. */
static bool prepare_database(struct server *server, struct error *error)
{
    for (struct log_limit limit = {0};; usleep(CONNECT_EVERY_MS * 1000)) {
        struct session *session = NULL;
        bool ok = session_open(&server->invocation->database, &session, error) &&
                  migrate_if_asked(server, session, error) &&
                  route_set_register(server->set, session, NULL, error);
        bool away = session == NULL || session_is_broken(session);
        session_free(session);
        if (ok || !away)
            return ok;
        if (log_limit_allows(&limit, system_now_ms()))
            log_warning(&server->log, "database_failed", "%s; trying again", error->message);
    }
}

static bool is_ready(void *context)
{
    struct server *server = context;
    pthread_mutex_lock(&server->lock);
    bool ready = server->started != NULL && route_set_has_reached(server->started, ROUTE_READY);
    pthread_mutex_unlock(&server->lock);
    return ready;
}

static void set_started(struct server *server, const struct route_set *set)
{
    pthread_mutex_lock(&server->lock);
    server->started = set;
    pthread_mutex_unlock(&server->lock);
}

static void on_route_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what, (void)context;
    wakeup_clear(wakeup);
}

static void warn_of_risks(const struct server *server)
{
    const struct names *warnings = &route_set_settings(server->set)->warnings;
    for (size_t i = 0; i < warnings->count; i++)
        log_warning(&server->log, "risky_setting", "%s", warnings->items[i]);
}

static void dismiss_route_set(struct server *server)
{
    set_started(server, NULL);
    route_set_stop(server->set);
    *ARRAY_PUSH(server->stopping) = server->set;
    server->set = NULL;
}

static bool dismissed_have_reached(const struct server *server, enum route_phase phase)
{
    for (size_t i = 0; i < server->stopping.count; i++) {
        if (!route_set_has_reached(server->stopping.items[i], phase))
            return false;
    }
    return true;
}

static void free_ended_route_sets(struct server *server)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->stopping.count; i++) {
        struct route_set *set = server->stopping.items[i];
        if (route_set_has_reached(set, ROUTE_ENDED))
            route_set_free(set);
        else
            server->stopping.items[kept++] = set;
    }
    server->stopping.count = kept;
}

static void replace_route_set(struct server *server)
{
    struct route_set *successor = NULL;
    struct error error = {0};
    server->signals.reload_asked = false;
    if (!reload(server->invocation, route_set_settings(server->set), &successor, &error)) {
        log_error(&server->log, "reload_failed", "%s; going on as before%s%s", error.message,
                  error.hint[0] == '\0' ? "" : "; ", error.hint);
        return;
    }
    dismiss_route_set(server);
    server->set = successor;
    server->log = route_set_settings(successor)->log;
    warn_of_risks(server);
    route_set_start(successor, server->reserve, server->wakeup);
    set_started(server, successor);
    admin_reload(server->admin, route_set_settings(successor));
    log_info(&server->log, "reloaded", "the file, its secrets and its certificates have been read again");
}

/* What the database has refused may have been put right meanwhile. The running routes tell of a database that
 * is away. */
static void retry_refused_routes(struct server *server)
{
    const struct database_settings *database = &route_set_settings(server->set)->database;
    struct session *session = NULL;
    struct error error = {0};
    if (!session_open(database, &session, &error))
        return;
    session_set_timeout(session, database->timeout_ms + REGISTER_SILENCE_MS);
    if (route_set_register(server->set, session, NULL, &error)) {
        pthread_mutex_lock(&server->lock);
        route_set_start(server->set, server->reserve, server->wakeup);
        pthread_mutex_unlock(&server->lock);
    }
    session_free(session);
}

static void stop(struct server *server)
{
    const struct route_set *last = server->set;
    supervisor_tell("STOPPING=1");
    dismiss_route_set(server);
    while (!dismissed_have_reached(server, ROUTE_LEAVING))
        loop_wait(server->signals.base, NEVER_MS);
    if (!route_set_stopped_cleanly(last))
        server->invocation->status = EXIT_FAILED;

    int64_t deadline_ms = system_now_ms() + LEAVE_PATIENCE_MS;
    while (!dismissed_have_reached(server, ROUTE_ENDED) && system_now_ms() < deadline_ms)
        loop_wait(server->signals.base, deadline_ms);
    if (!dismissed_have_reached(server, ROUTE_ENDED)) {
        /* Its library cannot be interrupted, so the process ends without waiting for the thread. */
        log_warning(&server->log, "stopped",
                    "a broker or a channel for notices has not answered; not waiting for it");
        last_commits_finish();
        _exit((int)server->invocation->status);
    }
    free_ended_route_sets(server);
    log_info(&server->log, "stopped", "every route has stopped");
}

static void serve(struct server *server)
{
    signals_init(&server->signals, &server->log);
    server->wakeup = wakeup_open();
    struct event *route_news =
        event_new(server->signals.base, server->wakeup, EV_READ | EV_PERSIST, on_route_news, NULL);
    event_add(route_news, NULL);
    size_t count = route_set_start(server->set, server->reserve, server->wakeup);
    set_started(server, server->set);
    log_info(&server->log, "started", "siding %s is running %zu route%s", SIDING_VERSION, count,
             count == 1 ? "" : "s");
    supervisor_tell("READY=1");

    int64_t upkeep_ms = system_now_ms() + UPKEEP_EVERY_MS;
    for (loop_wait(server->signals.base, upkeep_ms); !server->signals.stop_asked;
         loop_wait(server->signals.base, upkeep_ms)) {
        free_ended_route_sets(server);
        bool is_alone = dismissed_have_reached(server, ROUTE_LEAVING);
        if (is_alone && server->signals.reload_asked) {
            replace_route_set(server);
        } else if (system_now_ms() >= upkeep_ms) {
            if (is_alone && route_set_has_waiting_routes(server->set))
                retry_refused_routes(server);
            memory_trim();
            upkeep_ms = system_now_ms() + UPKEEP_EVERY_MS;
        }
    }
    stop(server);

    event_free(route_news);
    signals_deinit(&server->signals);
    close(server->wakeup);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    struct server server = {
        .invocation = invocation,
        .log = invocation->settings->log,
        .reserve = reserve_new(),
        .set = chosen_routes(invocation->settings, invocation),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    invocation->settings = NULL;
    signals_exit_at_once();
    signals_defer_reload();
    warn_of_risks(&server);

    bool ok = (settings->admin.listener.listen == NULL ||
               admin_open(settings, server.reserve, is_ready, &server, &server.admin, error)) &&
              prepare_database(&server, error);
    if (ok)
        serve(&server);
    admin_free(server.admin);
    route_set_free(server.set);
    reserve_free(server.reserve);
    free((void *)server.stopping.items);
    return ok;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .options = TAKES(OPTION_ROUTE) | TAKES(OPTION_MIGRATE),
    .summary = "Deliver messages until SIGTERM or SIGINT. SIGHUP reads the file again.",
    .scope = SCOPE_SOUND_ROUTES,
    .run = run,
};
