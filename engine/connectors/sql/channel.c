#include "connectors/sql/channel.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "postgres/dialer.h"

#include <sys/socket.h>

enum {
    REST_MS = 250,
    /* Clocks drift and columns change their types, so what a probe found is trusted only this long. */
    PROBE_VALID_MS = 5000,
};

enum channel_state {
    CHANNEL_CLOSED,
    CHANNEL_DIALING,
    CHANNEL_PROBING,
    CHANNEL_READY,
    CHANNEL_RESTING, /* after a failure to open, or a demotion */
};

struct channel {
    struct event_base *base;
    const struct sql_target_settings *settings;
    const struct channel_listener *listener;
    enum channel_state state;
    struct event *event; /* whatever the state waits for */
    struct dialer *dialer;
    PGconn *connection;
    struct binding binding;

    struct list attempts;
    int32_t depth;
    bool is_taken;
    bool is_demoted;     /* its server takes no more writes, so it is closed after the last answer */
    int64_t write_by_ms; /* while libpq may have some left to write: the earliest of their deadlines */
    struct reply reply;

    int64_t probed_ms;
    bool is_pooled;
    int64_t clock_offset_ms; /* the server's clock is ahead of ours by at least this */
};

static void on_event(evutil_socket_t socket, short what, void *context);

static void wait_for(struct channel *channel, int descriptor, short what, int64_t until_ms)
{
    event_del(channel->event);
    event_assign(channel->event, channel->base, descriptor, what, on_event, channel);
    if (until_ms == NEVER_MS)
        event_add(channel->event, NULL);
    else
        loop_arm(channel->event, until_ms - system_now_ms());
}

static void hang_up(struct channel *channel)
{
    event_del(channel->event);
    /* PQfinish would write out what is left. */
    if (channel->write_by_ms != NEVER_MS && PQsocket(channel->connection) >= 0)
        shutdown(PQsocket(channel->connection), SHUT_RDWR);
    PQfinish(channel->connection);
    reply_deinit(&channel->reply);
    channel->connection = NULL;
    channel->state = CHANNEL_CLOSED;
    channel->is_demoted = false;
    channel->write_by_ms = NEVER_MS;
}

/* Hangs up, and waits a moment before the next connection. */
static void rest(struct channel *channel)
{
    hang_up(channel);
    channel->state = CHANNEL_RESTING;
    wait_for(channel, -1, 0, system_now_ms() + REST_MS);
}

/* Takes the refusal. */
static void fail_to_open(struct channel *channel, struct refusal *refusal)
{
    rest(channel);
    refusal->is_unreachable = true;
    refusal->is_in_doubt = false; /* no message has been written */
    struct outcome outcome = refusal_outcome(refusal);
    channel->listener->changed(channel->listener->context, &outcome);
    refusal_deinit(refusal);
}

static void fail_to_connect(struct channel *channel, const char *why)
{
    struct refusal refusal = {0};
    refusal_set(&refusal, OUTCOME_OUTAGE, "no connection: %s", why);
    fail_to_open(channel, &refusal);
}

static struct attempt *take_first(struct channel *channel)
{
    struct attempt *attempt = LIST_HEAD_OF(&channel->attempts, struct attempt, link);
    list_remove(&attempt->link);
    attempt->channel = NULL;
    channel->depth--;
    channel->is_taken &= !attempt->is_alone;
    if (channel->write_by_ms != NEVER_MS) {
        channel->write_by_ms = NEVER_MS;
        LIST_EACH (other, &channel->attempts, struct attempt, link)
            channel->write_by_ms = min_i64(channel->write_by_ms, other->deadline_ms);
    }
    return attempt;
}

void channel_abandon(struct channel *channel, const char *why)
{
    hang_up(channel);
    for (bool is_first = true; channel->depth > 0; is_first = false)
        channel->listener->lost(channel->listener->context, take_first(channel), why, is_first);
    channel->listener->changed(channel->listener->context, NULL);
}

/* libpq's text can quote the server's, which can quote a row, so only an error's code is passed on. */
static void on_broken(struct channel *channel)
{
    struct refusal last_word = {0};
    struct error why;
    if (channel->reply.error != NULL)
        refusal_set_from_server(&last_word, channel->reply.error);
    error_set(&why, "the connection was lost%s%s", last_word.summary.size > 0 ? " after " : "",
              buffer_string(&last_word.summary));
    refusal_deinit(&last_word);
    connection_blame(channel->connection, &why);
    if (channel->state == CHANNEL_PROBING)
        fail_to_connect(channel, why.message);
    else
        channel_abandon(channel, why.message);
}

static void on_probed(struct channel *channel)
{
    struct probe probe;
    struct refusal refusal = {0};
    if (!reply_take_probe(&channel->reply, channel->connection, &channel->binding, &probe, &refusal)) {
        fail_to_open(channel, &refusal);
        return;
    }
    if (probe.is_read_only) {
        rest(channel); /* the next connection looks for the server that takes writes now */
        return;
    }
    channel->state = CHANNEL_READY;
    channel->probed_ms = system_now_ms();
    channel->is_pooled = probe.is_pooled;
    channel->clock_offset_ms = probe.clock_ms - channel->probed_ms;
    reply_deinit(&channel->reply);
}

static void on_answered(struct channel *channel)
{
    /* The server read its clock before we read ours, so each reading is a lower bound. */
    int64_t clock_ms = reply_clock_ms(&channel->reply);
    if (clock_ms != INT64_MIN)
        channel->clock_offset_ms = max_i64(channel->clock_offset_ms, clock_ms - system_now_ms());
    channel->is_demoted |= result_has_sqlstate(channel->reply.error, SQLSTATE_READ_ONLY);
    channel->listener->answered(channel->listener->context, take_first(channel), &channel->reply);
    reply_deinit(&channel->reply);
    if (channel->is_demoted && channel->depth == 0)
        rest(channel);
}

static bool read_replies(struct channel *channel)
{
    while (channel->state == CHANNEL_PROBING || channel->depth > 0) {
        enum reply_progress progress = reply_read(&channel->reply, channel->connection);
        if (progress != REPLY_COMPLETE)
            return progress == REPLY_INCOMPLETE;
        if (channel->state == CHANNEL_PROBING)
            on_probed(channel);
        else
            on_answered(channel);
        channel->listener->changed(channel->listener->context, NULL);
    }
    return true;
}

/* Writes and reads all that it can. An idle connection is watched too, so that its end is noticed. */
static void serve(struct channel *channel)
{
    if (system_now_ms() >= channel->write_by_ms) {
        channel_abandon(channel, "timeout: the server did not take the statement in time");
        return;
    }
    int unsent = PQflush(channel->connection);
    if (unsent == 0)
        channel->write_by_ms = NEVER_MS;
    bool is_sound = unsent >= 0 && connection_read(channel->connection);
    if (!read_replies(channel) || (!is_sound && channel->connection != NULL))
        on_broken(channel);
    else if (channel->connection != NULL)
        wait_for(channel, PQsocket(channel->connection), unsent > 0 ? EV_READ | EV_WRITE : EV_READ,
                 channel->state == CHANNEL_PROBING ? channel->probed_ms + channel->settings->basics.timeout_ms
                                                   : NEVER_MS);
}

/* libpq may have read an answer while it wrote, so the socket alone cannot say when to look. A failure to
 * write is left for `serve` to find. */
static void serve_soon(struct channel *channel, bool was_written)
{
    if (!was_written && PQsocket(channel->connection) >= 0)
        shutdown(PQsocket(channel->connection), SHUT_RDWR);
    event_active(channel->event, EV_READ, 0);
}

static void start_probe(struct channel *channel)
{
    channel->state = CHANNEL_PROBING;
    channel->probed_ms = system_now_ms();
    serve_soon(channel, transaction_send_probe(channel->connection, channel->settings->statement,
                                               max_i64(channel->settings->basics.timeout_ms / 2, 1)));
}

static void on_dialed(struct channel *channel)
{
    struct error error;
    bool connected = dialer_take(channel->dialer, &channel->connection, &error);
    dialer_free(channel->dialer);
    channel->dialer = NULL;
    if (!connected)
        fail_to_connect(channel, error.message);
    else if (PQsetnonblocking(channel->connection, 1) != 0 || PQenterPipelineMode(channel->connection) != 1)
        fail_to_connect(channel, "libpq refused pipeline mode");
    else
        start_probe(channel);
}

static void on_event(evutil_socket_t socket, short what, void *context)
{
    (void)socket;
    struct channel *channel = context;
    if (channel->state == CHANNEL_DIALING) {
        on_dialed(channel);
    } else if (channel->state == CHANNEL_RESTING) {
        channel->state = CHANNEL_CLOSED;
        channel->listener->changed(channel->listener->context, NULL);
    } else if (what == EV_TIMEOUT) {
        fail_to_connect(channel, "the server does not answer");
    } else {
        serve(channel);
    }
}

struct channel *channel_new(struct event_base *base, const struct sql_target_settings *settings,
                            const struct channel_listener *listener)
{
    struct channel *channel = NEW(struct channel);
    channel->base = base;
    channel->settings = settings;
    channel->listener = listener;
    channel->event = evtimer_new(base, on_event, channel);
    channel->write_by_ms = NEVER_MS;
    binding_init(&channel->binding, settings);
    list_init(&channel->attempts);
    return channel;
}

void channel_free(struct channel *channel)
{
    hang_up(channel);
    event_free(channel->event);
    dialer_free(channel->dialer);
    binding_deinit(&channel->binding);
    free(channel);
}

static bool is_probe_stale(const struct channel *channel)
{
    return system_now_ms() - channel->probed_ms > PROBE_VALID_MS;
}

void channel_open(struct channel *channel)
{
    const struct sql_target_settings *settings = channel->settings;
    if (channel->state == CHANNEL_CLOSED) {
        channel->state = CHANNEL_DIALING;
        channel->dialer = dialer_new(&(struct database_settings){settings->url, settings->basics.timeout_ms},
                                     SERVER_TARGET, NULL);
        wait_for(channel, dialer_descriptor(channel->dialer), EV_READ, NEVER_MS);
    } else if (channel->state == CHANNEL_READY && channel->depth == 0 && is_probe_stale(channel)) {
        start_probe(channel);
    }
}

bool channel_is_alive(const struct channel *channel)
{
    return channel->state != CHANNEL_CLOSED && channel->state != CHANNEL_RESTING;
}

bool channel_has_room(const struct channel *channel)
{
    /* A pooler may give the server connection away when one transaction is answered, though it has passed on
     * half of the next. */
    int32_t depth_max = channel->is_pooled ? 1 : channel->settings->pipeline;
    return channel->state == CHANNEL_READY && channel->depth < depth_max && !channel->is_taken &&
           !channel->is_demoted && !is_probe_stale(channel) && system_now_ms() < channel->write_by_ms;
}

int32_t channel_depth(const struct channel *channel)
{
    return channel->depth;
}

bool channel_is_taken(const struct channel *channel)
{
    return channel->is_taken;
}

bool channel_send(struct channel *channel, struct attempt *attempt, const struct message *message,
                  struct transaction_limits limits, struct refusal *refusal)
{
    bool is_bound = binding_fill(&channel->binding, message, refusal);
    if (is_bound) {
        attempt->channel = channel;
        list_append(&channel->attempts, &attempt->link);
        channel->depth++;
        channel->is_taken = attempt->is_alone;
        channel->write_by_ms = min_i64(channel->write_by_ms, attempt->deadline_ms);
        limits.commit_by_ms += channel->clock_offset_ms;
        serve_soon(channel, system_now_ms() < channel->write_by_ms &&
                                transaction_send(channel->connection, channel->settings->statement,
                                                 &channel->binding, limits));
    }
    binding_clear(&channel->binding);
    return is_bound;
}
