/* The smallest useful connector, which docs/contributing.md walks through. Only the tests' build has it.
 *
 * It is a target that opens a TCP connection for each message, and writes the body's length, a line end and
 * the body. The server answers with one line, which is "OK" or else why it refuses the message. Everything
 * here runs on the route's event loop. */
#include "config/connector.h"
#include "base/system.h"
#include "config/checks.h"
#include "target/pending.h"
#include "target/preview.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <string.h>

/* 1. The settings. No other folder knows this struct. */

struct example_settings {
    struct target_basics basics;
    char *address;
};

static bool parse_address(const char *text, struct sockaddr_storage *address, int *size)
{
    *size = sizeof *address;
    return evutil_parse_sockaddr_port(text, (struct sockaddr *)address, size) == 0;
}

static bool check_address(const struct value *value, struct error *error)
{
    return (check_listen(value, error) &&
            parse_address(value->text, &(struct sockaddr_storage){0}, &(int){0})) ||
           check_fails(error, "is not an IP address with a port", "write one such as 127.0.0.1:7000");
}

static const struct key KEYS[] = {
    {"address", KEY_TEXT, MEMBER(struct example_settings, address), .check = check_address,
     .example = "127.0.0.1:7000"},
    TIMEOUT_KEY,
    {0},
};

static void locate(const void *settings, struct location *location)
{
    const struct example_settings *example = settings;
    location_add_address(location, example->address, strlen(example->address), "");
}

/* 2. The adapter. Each send gets exactly one outcome, by its deadline. */

struct example {
    struct target target;
    const struct example_settings *settings;
};

struct request {
    struct pending pending;
    struct bufferevent *connection;
    bool is_connected;
};

static void finish(struct request *request, struct outcome outcome)
{
    bufferevent_free(request->connection);
    pending_finish(&request->pending, &outcome);
}

/* Once anything may have been written, the server may still apply the message. */
static void fail(struct request *request, const char *summary)
{
    finish(request, (struct outcome){.class = OUTCOME_OUTAGE,
                                     .summary = summary,
                                     .is_in_doubt = request->is_connected,
                                     .is_unreachable = !request->is_connected});
}

static void on_deadline(struct pending *pending)
{
    fail(CONTAINER_OF(pending, struct request, pending), "timeout: no answer");
}

static void on_readable(struct bufferevent *connection, void *context)
{
    char *line = evbuffer_readln(bufferevent_get_input(connection), NULL, EVBUFFER_EOL_LF);
    if (line == NULL)
        return;
    bool is_accepted = strcmp(line, "OK") == 0;
    finish(context, (struct outcome){.class = is_accepted ? OUTCOME_SUCCESS : OUTCOME_PERMANENT,
                                     .summary = is_accepted ? "accepted" : "refused",
                                     .response = bytes_of_string(line)});
    free(line);
}

static void on_event(struct bufferevent *connection, short what, void *context)
{
    struct request *request = context;
    if ((what & BEV_EVENT_CONNECTED) == 0) {
        fail(request, "the connection failed");
        return;
    }
    /* The process may have been frozen, and nothing may be written after the deadline. */
    if (system_now_ms() >= request->pending.send.deadline_ms)
        return;
    struct bytes body = request->pending.send.message->body;
    request->is_connected = true;
    evbuffer_add_printf(bufferevent_get_output(connection), "%zu\n", body.size);
    if (body.size > 0)
        bufferevent_write(connection, body.data, body.size);
}

static void example_send(struct target *target, const struct send *send)
{
    struct example *example = CONTAINER_OF(target, struct example, target);
    struct request *request = pending_new(sizeof *request, target, send, on_deadline);
    /* The callbacks are deferred, because an outcome must never be given inside this call. */
    request->connection =
        bufferevent_socket_new(target->base, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
    REQUIRE(request->connection != NULL);
    bufferevent_setcb(request->connection, on_readable, NULL, on_event, request);
    bufferevent_setwatermark(request->connection, EV_READ, 0, OUTCOME_RESPONSE_BYTES_MAX);
    bufferevent_enable(request->connection, EV_READ);
    struct sockaddr_storage address;
    int size = 0;
    REQUIRE(parse_address(example->settings->address, &address, &size));
    if (bufferevent_socket_connect(request->connection, (struct sockaddr *)&address, size) != 0)
        bufferevent_trigger_event(request->connection, BEV_EVENT_ERROR, 0);
}

static void example_init(struct target *target, const void *settings)
{
    struct example *example = CONTAINER_OF(target, struct example, target);
    example->settings = settings;
}

static void example_deinit(struct target *target)
{
    LIST_EACH (request, &target->pending, struct request, pending.link)
        bufferevent_free(request->connection);
}

static bool example_preview(const struct route_settings *route, const struct target_settings *target,
                            const struct send *send, struct buffer *out, struct buffer *reason)
{
    (void)route, (void)target, (void)reason;
    preview_body(out, send->message->body);
    return true;
}

/* 3. The descriptor, which is all that the registry sees. */

static const struct target_adapter ADAPTER = {.size = sizeof(struct example),
                                              .init = example_init,
                                              .send = example_send,
                                              .deinit = example_deinit,
                                              .preview = example_preview};

static const struct target_kind TARGET = {
    .name = "example",
    .keys = KEYS,
    .settings_size = sizeof(struct example_settings),
    .locate = locate,
    .adapter = &ADAPTER,
};

const struct connector EXAMPLE_CONNECTOR = {.target = &TARGET};
