#include "base/numbers.h"
#include "cli/reload.h"
#include "cli/signals.h"
#include "console/admin.h"

static void reload_console(const struct invocation *invocation, struct admin *admin)
{
    const struct settings *running = invocation->settings;
    struct settings *next = NULL;
    struct error error = {0};
    if (settings_load(invocation->config_path, SCOPE_NO_ROUTES, &next, &error) &&
        check_admin_is_same(running, next, &error)) {
        admin_reload(admin, next);
        log_info(&running->log, "reloaded",
                 "the file, its secrets and its certificates have been read again");
    } else {
        log_error(&running->log, "reload_failed", "%s; going on as before", error.message);
    }
    settings_free(next);
}

static bool console(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    if (settings->admin.listener.listen == NULL) {
        error_set(error, "%s has no admin.listen", invocation->config_path);
        error_hint(error, "add admin: {listen: \"127.0.0.1:8420\"}");
        return usage_error(invocation, error);
    }
    struct signals signals;
    signals_defer_reload();
    signals_init(&signals, &settings->log);
    struct admin *admin = NULL;
    bool ok = admin_open(settings, NULL, NULL, NULL, &admin, error);
    if (ok)
        supervisor_tell("READY=1");
    while (ok && !signals.stop_asked) {
        signals.reload_asked = false;
        loop_wait(signals.base, NEVER_MS);
        if (signals.reload_asked)
            reload_console(invocation, admin);
    }
    admin_free(admin);
    signals_deinit(&signals);
    return ok;
}

const struct command CONSOLE_COMMAND = {
    .name = "console",
    .summary = "Serve the web console and the metrics on admin.listen, and deliver nothing.",
    .scope = SCOPE_NO_ROUTES,
    .run = console,
};
