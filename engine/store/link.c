#include "store/call.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "postgres/dialer.h"
#include "store/witness.h"

#include <inttypes.h>

enum {
    RETRY_FIRST_MS = 20,
    RETRY_MAX_MS = 1000,
    SLOW_CALL_FACTOR = 60
};

enum link_state {
    LINK_IDLE,
    LINK_DIALING,
    LINK_CALLING,
    LINK_RESTING, /* after a failure */
};

/* A new connection is asked whether it leads through a pooler, and whether the database still has the
 * process's commits. A call is prepared first, unless a pooler may give each transaction another server
 * connection. */
enum link_question {
    QUESTION_POOLER,
    QUESTION_VERIFY,
    QUESTION_PREPARE,
    QUESTION_CALL
};

enum pooling {
    POOLING_UNKNOWN,
    POOLING_NONE,
    POOLING_FOUND,
    /* A pooler passed for the server and then lost a prepared statement, so no later connection is trusted to
     * be direct. */
    POOLING_HIDDEN,
};

struct link {
    struct event_base *base;
    const struct database_settings *settings;
    const struct log *log;
    enum link_state state;
    struct event *event; /* whatever the state waits for */
    struct dialer *dialer;
    PGconn *connection;
    int64_t connection_count;
    enum pooling pooling;
    struct witness *witness;
    bool is_verified;
    ARRAY_OF(const char *) prepared;
    enum link_question question;
    struct list calls;
    PGresult *result; /* The first call's result counts only once its commit is confirmed. */

    int64_t failing_since_ms;
    int64_t retry_ms;
    struct error error;
    struct log_limit log_limit;
    bool warned;
};

static void on_event(evutil_socket_t socket, short what, void *context);

static struct call *first_call(const struct link *link)
{
    return LIST_HEAD_OF(&link->calls, struct call, link);
}

static void wait_for(struct link *link, enum link_state state, int descriptor, short what, int64_t timeout_ms)
{
    link->state = state;
    event_del(link->event);
    event_assign(link->event, link->base, descriptor, what, on_event, link);
    if (timeout_ms == NEVER_MS)
        event_add(link->event, NULL);
    else
        loop_arm(link->event, timeout_ms);
}

static void disconnect(struct link *link)
{
    event_del(link->event);
    PQfinish(link->connection);
    link->connection = NULL;
    link->prepared.count = 0;
    link->is_verified = false;
    link->pooling = link->pooling == POOLING_HIDDEN ? POOLING_HIDDEN : POOLING_UNKNOWN;
}

static void finish_call(struct link *link, PGresult *result)
{
    struct call *call = first_call(link);
    list_remove(&call->link);
    params_deinit(&call->params);
    call->done(call, result);
}

/* Rests after the failure in `link->error`. An optional call is given up when the rest is over. */
static void fail(struct link *link)
{
    int64_t now_ms = system_now_ms();
    if (link->failing_since_ms == NEVER_MS) {
        link->failing_since_ms = now_ms;
        link->retry_ms = RETRY_FIRST_MS;
    }
    if (log_limit_allows(&link->log_limit, now_ms)) {
        log_warning(link->log, "database_failed", "%s; trying again", link->error.message);
        link->warned = true;
    }
    PQclear(link->result);
    link->result = NULL;
    wait_for(link, LINK_RESTING, -1, 0, link->retry_ms);
    link->retry_ms = min_i64(link->retry_ms * 2, RETRY_MAX_MS);
}

static void fail_connection(struct link *link)
{
    connection_error(link->connection, link->result, &link->error);
    disconnect(link);
    fail(link);
}

static void await_answer(struct link *link)
{
    int unsent = PQflush(link->connection);
    if (unsent < 0) {
        fail_connection(link);
        return;
    }
    int64_t timeout_ms = link->settings->timeout_ms * (first_call(link)->slow ? SLOW_CALL_FACTOR : 1);
    wait_for(link, LINK_CALLING, PQsocket(link->connection), unsent > 0 ? EV_READ | EV_WRITE : EV_READ,
             timeout_ms);
}

static bool is_prepared(const struct link *link, const char *function)
{
    for (size_t i = 0; i < link->prepared.count; i++) {
        if (strings_equal(link->prepared.items[i], function))
            return true;
    }
    return false;
}

static bool ask_to_verify(struct link *link)
{
    struct params params = {0};
    witness_ask(link->witness, &params);
    link->question = QUESTION_VERIFY;
    bool is_sent = params_send(&params, link->connection, "_verify", false);
    params_deinit(&params);
    return is_sent;
}

static bool ask(struct link *link, struct call *call)
{
    call->sent_ms = system_now_ms();
    if (link->pooling == POOLING_UNKNOWN) {
        link->question = QUESTION_POOLER;
        return PQsendQuery(link->connection, "select pg_backend_pid()") == 1;
    }
    if (!link->is_verified)
        return ask_to_verify(link);
    if (link->pooling == POOLING_NONE && !is_prepared(link, call->function)) {
        link->question = QUESTION_PREPARE;
        return params_prepare(&call->params, link->connection, call->function);
    }
    link->question = QUESTION_CALL;
    call->attempts++;
    return params_send(&call->params, link->connection, call->function, link->pooling == POOLING_NONE);
}

static void recall(void *witness)
{
    witness_recall(witness);
}

static void start_next(struct link *link)
{
    link->state = LINK_IDLE;
    struct call *call = first_call(link);
    if (call == NULL)
        return;
    if (link->connection != NULL &&
        (connection_is_stale(link->connection) || connection_is_outdated(link->connection)))
        disconnect(link);
    if (!witness_attest(link->witness, call->function, call->is_binding, link->pooling != POOLING_NONE,
                        &call->params, &link->error)) {
        disconnect(link); /* it may lead to the old server */
        fail(link);
        return;
    }
    if (link->connection == NULL) {
        link->dialer = dialer_new(link->settings, SERVER_WRITABLE, &(struct sequel){recall, link->witness});
        wait_for(link, LINK_DIALING, dialer_descriptor(link->dialer), EV_READ, NEVER_MS);
        return;
    }
    if (ask(link, call))
        await_answer(link);
    else
        fail_connection(link);
}

static void on_dialed(struct link *link)
{
    bool connected = dialer_take(link->dialer, &link->connection, &link->error);
    dialer_free(link->dialer);
    link->dialer = NULL;
    link->connection_count += connected;
    if (!connected)
        fail(link);
    else if (PQsetnonblocking(link->connection, 1) != 0)
        fail_connection(link);
    else
        start_next(link);
}

static void take_preliminary(struct link *link)
{
    if (link->question == QUESTION_VERIFY)
        link->is_verified = witness_hear(link->witness, link->result, link->log, &link->error);
    else if (link->question == QUESTION_PREPARE)
        *ARRAY_PUSH(link->prepared) = first_call(link)->function;
    else if (connection_is_pooled(link->connection, PQgetvalue(link->result, 0, 0)))
        link->pooling = POOLING_FOUND;
    else
        link->pooling = POOLING_NONE;
    PQclear(link->result);
    link->result = NULL;
}

static void on_answered(struct link *link)
{
    if (!result_is_ok(link->result)) {
        if (result_has_sqlstate(link->result, "26000") || result_has_sqlstate(link->result, "42P05"))
            link->pooling = POOLING_HIDDEN;
        /* A new connection also finds the new primary, and drops whatever the old one had cached. */
        fail_connection(link);
        return;
    }
    if (link->question != QUESTION_CALL) {
        take_preliminary(link);
        if (link->question == QUESTION_VERIFY && !link->is_verified)
            fail(link);
        else
            start_next(link);
        return;
    }
    witness_confirm(link->witness, &first_call(link)->params);
    if (link->warned)
        log_info(link->log, "database_recovered", "the database answers again");
    link->warned = false;
    link->failing_since_ms = NEVER_MS;
    PGresult *result = link->result;
    link->result = NULL;
    finish_call(link, result);
    start_next(link);
}

static void on_socket(struct link *link)
{
    if (!connection_read(link->connection)) {
        fail_connection(link);
        return;
    }
    while (!PQisBusy(link->connection)) {
        PGresult *result = PQgetResult(link->connection);
        if (result == NULL) {
            on_answered(link);
            return;
        }
        /* An error at the commit follows the rows, and replaces them. */
        PQclear(link->result);
        link->result = result;
    }
    await_answer(link);
}

static void on_silence(struct link *link)
{
    error_set(&link->error, "no answer for %" PRId64 " ms", system_now_ms() - first_call(link)->sent_ms);
    connection_blame(link->connection, &link->error);
    disconnect(link);
    fail(link);
}

static void on_event(evutil_socket_t socket, short what, void *context)
{
    (void)socket;
    struct link *link = context;
    if (link->state == LINK_DIALING) {
        on_dialed(link);
    } else if (link->state == LINK_RESTING) {
        if (first_call(link)->optional)
            finish_call(link, NULL);
        start_next(link);
    } else if (what == EV_TIMEOUT) {
        on_silence(link);
    } else {
        on_socket(link);
    }
}

struct link *link_new(struct event_base *base, const struct database_settings *settings,
                      const struct route_settings *route, int32_t route_id, const struct log *log)
{
    struct link *link = NEW(struct link);
    link->witness = witness_take(settings, route, route_id);
    link->base = base;
    link->settings = settings;
    link->log = log;
    link->event = evtimer_new(base, on_event, link);
    link->failing_since_ms = NEVER_MS;
    list_init(&link->calls);
    return link;
}

void link_free(struct link *link)
{
    if (link == NULL)
        return;
    disconnect(link);
    event_free(link->event);
    dialer_free(link->dialer);
    PQclear(link->result);
    LIST_EACH (call, &link->calls, struct call, link) {
        params_deinit(&call->params);
        if (call->is_detached)
            free(call);
    }
    witness_release(link->witness);
    free((void *)link->prepared.items);
    free(link);
}

void link_submit(struct link *link, struct call *call)
{
    call->attempts = 0;
    list_append(&link->calls, &call->link);
    if (link->state == LINK_IDLE)
        start_next(link);
}

int64_t link_failing_since_ms(const struct link *link)
{
    return link->failing_since_ms;
}

const struct error *link_error(const struct link *link)
{
    return &link->error;
}

void link_find_fault(const struct link *link, struct fault *fault)
{
    if (link->failing_since_ms != NEVER_MS)
        fault_set(fault, link->failing_since_ms, "%s", link->error.message);
}

int64_t link_connection_count(const struct link *link)
{
    return link->connection_count;
}

struct witness *link_witness(const struct link *link)
{
    return link->witness;
}
