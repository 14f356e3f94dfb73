#include "console/admin.h"

#include "base/memory.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <string.h>

enum {
    HEADER_BYTES_MAX = 16 * 1024,
    REQUEST_TIMEOUT_S = 10
};

struct admin {
    struct evhttp *http;
    admin_ready_fn *is_ready;
    void *context;
};

static void answer(struct evhttp_request *request, bool ok)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/plain");
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), ok ? "ok\n" : "not ready\n");
    evhttp_send_reply(request, ok ? HTTP_OK : HTTP_SERVUNAVAIL, NULL, NULL);
}

static void on_health(struct evhttp_request *request, void *context)
{
    (void)context;
    answer(request, true);
}

static void on_readiness(struct evhttp_request *request, void *context)
{
    const struct admin *admin = context;
    answer(request, admin->is_ready(admin->context));
}

bool admin_open(struct event_base *base, const struct admin_settings *settings, admin_ready_fn *is_ready,
                void *context, struct admin **admin, struct error *error)
{
    struct admin *opened = NEW(struct admin);
    *opened = (struct admin){evhttp_new(base), is_ready, context};
    REQUIRE(opened->http != NULL);
    evhttp_set_allowed_methods(opened->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(opened->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(opened->http, 0);
    evhttp_set_timeout(opened->http, REQUEST_TIMEOUT_S);
    evhttp_set_cb(opened->http, "/healthz", on_health, opened);
    evhttp_set_cb(opened->http, "/readyz", on_readiness, opened);
    if (evhttp_bind_socket(opened->http, settings->host, settings->port) != 0) {
        char reason[128];
        error_set(error, "cannot listen on %s:%d: %s", settings->host, settings->port,
                  strerror_r(errno, reason, sizeof reason));
        admin_free(opened);
        return error_hint(error, "change admin.listen, or stop what is using that port");
    }
    *admin = opened;
    return true;
}

void admin_free(struct admin *admin)
{
    if (admin != NULL)
        evhttp_free(admin->http);
    free(admin);
}
