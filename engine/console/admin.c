#include "console/admin.h"

#include "base/mailbox.h"
#include "base/numbers.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "console/api.h"
#include "console/embedded.h"
#include "console/hosts.h"
#include "console/metrics.h"

#include <string.h>
#include <unistd.h>

enum {
    /* This fits an edited body of 1 MiB with every byte escaped. */
    BODY_BYTES_MAX = 4 * 1024 * 1024
};

struct admin {
    struct site site;
    struct api *api; /* NULL without the console */
    struct metrics *metrics;
    struct reserve *reserve;
    admin_ready_fn *is_ready;
    void *context;
    pthread_t thread;
    int wakeup;
    struct mailbox reloads; /* of struct database_settings; the main thread closes it to ask for the stop */
    bool is_stopping;
};

static const char *const PAGE_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri "
     "'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *const CONTENT_TYPES[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static void say(const struct admin *admin, struct evhttp_request *request, int status, const char *text)
{
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        web_add_body(request, bytes_of_string(text));
    web_reply(admin->site.server, request, status, "text/plain; charset=utf-8");
}

static void send_asset(const struct admin *admin, struct evhttp_request *request, const char *name)
{
    const char *text = embedded_text(&CONSOLE_ASSETS, name);
    for (size_t i = 0; text != NULL && i < COUNT_OF(CONTENT_TYPES); i++) {
        if (strcmp(strrchr(name, '.'), CONTENT_TYPES[i][0]) == 0) {
            web_add_body(request, bytes_of_string(text));
            web_reply(admin->site.server, request, 200, CONTENT_TYPES[i][1]);
            return;
        }
    }
    say(admin, request, 404, "There is no such page.\n");
}

static void handle_console(const struct admin *admin, struct evhttp_request *request, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(PAGE_HEADERS); i++)
        web_add_header(request, PAGE_HEADERS[i][0], PAGE_HEADERS[i][1]);
    if (!host_is_ours(&admin->site.settings, web_header(request, "Host")))
        say(admin, request, 421, "The console does not answer to this name. Add it to admin.hosts.\n");
    else if (strncmp(path, "/api/", strlen("/api/")) == 0)
        api_handle(admin->api, request, path + strlen("/api/"));
    else
        send_asset(admin, request, strcmp(path, "/") == 0 ? "index.html" : path + 1);
}

static void on_request(void *context, struct evhttp_request *request)
{
    struct admin *admin = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    if (admin->is_stopping) {
        say(admin, request, 503, "stopping\n");
    } else if (strings_equal(path, "/healthz")) {
        say(admin, request, 200, "ok\n");
    } else if (strings_equal(path, "/readyz")) {
        bool is_ready = admin->is_ready == NULL || admin->is_ready(admin->context);
        say(admin, request, is_ready ? 200 : 503, is_ready ? "ok\n" : "not ready\n");
    } else if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_POST) {
        say(admin, request, 405, "Use GET.\n");
    } else if (strings_equal(path, "/metrics")) {
        metrics_handle(admin->metrics, request);
    } else if (admin->api == NULL || path == NULL || path[0] != '/') {
        say(admin, request, 404, "There is no such page.\n");
    } else {
        handle_console(admin, request, path);
    }
}

static void on_wakeup(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct admin *admin = context;
    wakeup_clear(wakeup);
    /* This is asked first, so that the last wake-up leaves nothing in the mailbox. */
    admin->is_stopping = mailbox_is_closed(&admin->reloads);
    for (struct database_settings next; mailbox_take(&admin->reloads, &next);) {
        secret_free(admin->site.database.url);
        admin->site.database = next;
        struct error error;
        if (!web_server_load_tls(admin->site.server, &error))
            log_error(&admin->site.log, "reload_failed", "admin.tls: %s; the old one stays", error.message);
    }
}

static void *run(void *context)
{
    struct admin *admin = context;
    struct site *site = &admin->site;
    struct event *wakeup = event_new(site->base, admin->wakeup, EV_READ | EV_PERSIST, on_wakeup, admin);
    event_add(wakeup, NULL);
    admin->metrics = metrics_new(site, admin->reserve);
    admin->api = site->settings.has_console ? api_new(site) : NULL;
    while (!admin->is_stopping)
        loop_wait(site->base, NEVER_MS);
    api_free(admin->api);
    metrics_free(admin->metrics);
    event_free(wakeup);
    web_server_free(site->server);
    return NULL;
}

static void release(struct admin *admin)
{
    event_base_free(admin->site.base);
    admin_settings_deinit(&admin->site.settings);
    secret_free(admin->site.database.url);
    mailbox_deinit(&admin->reloads);
    close(admin->wakeup);
    free(admin);
}

bool admin_open(const struct settings *settings, struct reserve *reserve, admin_ready_fn *is_ready,
                void *context, struct admin **admin, struct error *error)
{
    struct admin *opened = NEW(struct admin);
    *opened = (struct admin){
        .site = {.base = loop_new(),
                 .settings = admin_settings_copy(&settings->admin),
                 .database = {string_copy(settings->database.url), settings->database.timeout_ms},
                 .log = settings->log},
        .reserve = reserve,
        .is_ready = is_ready,
        .context = context,
        .wakeup = wakeup_open()};
    struct site *site = &opened->site;
    mailbox_init(&opened->reloads, sizeof(struct database_settings), opened->wakeup);
    if (!web_server_open(site->base, &site->settings.listener, BODY_BYTES_MAX, on_request, opened,
                         &site->server, error)) {
        release(opened);
        return error_prefix(error, "admin");
    }
    log_info(&site->log, "admin_started", "%s on %s://%s/",
             site->settings.has_console ? "the console is" : "the metrics are",
             site->settings.listener.tls.cert == NULL ? "http" : "https", site->settings.listener.listen);
    opened->thread = thread_start(run, opened);
    *admin = opened;
    return true;
}

void admin_reload(struct admin *admin, const struct settings *settings)
{
    if (admin == NULL)
        return;
    struct database_settings next = {string_copy(settings->database.url), settings->database.timeout_ms};
    mailbox_post(&admin->reloads, &next, 1);
}

void admin_free(struct admin *admin)
{
    if (admin == NULL)
        return;
    mailbox_close(&admin->reloads);
    pthread_join(admin->thread, NULL);
    release(admin);
}
