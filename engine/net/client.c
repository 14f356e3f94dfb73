#include "net/client.h"

#include "base/list.h"
#include "base/memory.h"
#include "net/oauth2.h"

enum {
    /* libcurl searches all of a multi's connections for each request, so a client has several small ones. */
    CALLS_PER_MULTI = 16
};

struct client {
    struct event_base *base;
    struct client_options options;
    ARRAY_OF(struct multi *) multis; /* the first is the token server's too */
    size_t call_count;
    struct tokens *tokens; /* NULL without OAuth2 */
    struct list waiting;   /* for a token */
    struct list busy;
    struct list idle; /* the last to be used first, so that light traffic keeps few connections */
};

/* This is the state of one request. It is kept for the next, with its exchange. */
struct call {
    struct list link;
    struct client *client;
    struct exchange *exchange;
    const struct request *request;
    int64_t deadline_ms;
    answer_fn *done;
    void *context;
    struct buffer authorization;
    int64_t token_serial;
    bool is_waiting;
    bool was_refused; /* with an earlier token */
};

static void move(struct call *call, struct list *list)
{
    list_remove(&call->link);
    list_append(list, &call->link);
    call->is_waiting = list == &call->client->waiting;
}

static void finish(struct call *call, const struct answer *answer)
{
    move(call, &call->client->busy);
    call->done(call->context, answer);
    list_remove(&call->link);
    list_prepend(&call->client->idle, &call->link);
}

static void start_with_token(struct call *call, struct token token)
{
    move(call, &call->client->busy);
    buffer_clear(&call->authorization);
    buffer_append_string(&call->authorization, token.line);
    call->token_serial = token.serial;
    exchange_start(call->exchange, call->request, buffer_string(&call->authorization));
}

static void start(struct call *call)
{
    struct client *client = call->client;
    exchange_open(call->exchange, call->deadline_ms);
    if (client->tokens == NULL) {
        exchange_start(call->exchange, call->request, NULL);
        return;
    }
    struct token token = tokens_get(client->tokens);
    if (token.line == NULL)
        move(call, &client->waiting);
    else
        start_with_token(call, token);
}

static void on_token(void *context, struct token token, const struct answer *failure)
{
    struct client *client = context;
    /* A call that is made from within `done` waits for the next token. */
    struct list waiting;
    list_init(&waiting);
    list_move_all(&waiting, &client->waiting);
    LIST_EACH (call, &waiting, struct call, link) {
        if (token.line != NULL) {
            start_with_token(call, token);
        } else {
            exchange_cancel(call->exchange);
            finish(call, failure);
        }
    }
}

static void on_answer(void *context, const struct answer *answer)
{
    struct call *call = context;
    struct tokens *tokens = call->client->tokens;
    if (call->is_waiting) {
        finish(call, &(struct answer){.trouble = "no token: the token server did not answer in time"});
    } else if (answer->status == 401 && tokens != NULL && !call->was_refused) {
        call->was_refused = true;
        tokens_discard(tokens, call->token_serial);
        start(call);
    } else {
        finish(call, answer);
    }
}

static struct call *call_new(struct client *client)
{
    struct call *call = NEW(struct call);
    list_init(&call->link);
    call->client = client;
    size_t place = client->call_count++ / CALLS_PER_MULTI;
    if (place == client->multis.count)
        *ARRAY_PUSH(client->multis) = multi_new(client->base, CALLS_PER_MULTI, exchange_transfer_done);
    call->exchange =
        exchange_new(client->base, client->multis.items[place], client->options, on_answer, call);
    return call;
}

void client_call(struct client *client, const struct request *request, int64_t deadline_ms, answer_fn *done,
                 void *context)
{
    struct call *call = LIST_HEAD_OF(&client->idle, struct call, link);
    if (call == NULL)
        call = call_new(client);
    move(call, &client->busy);
    call->request = request;
    call->deadline_ms = deadline_ms;
    call->done = done;
    call->context = context;
    call->was_refused = false;
    start(call);
}

struct client *client_new(struct event_base *base, struct client_options options, const struct log *log)
{
    struct client *client = NEW(struct client);
    client->base = base;
    client->options = options;
    *ARRAY_PUSH(client->multis) = multi_new(base, CALLS_PER_MULTI + 1, exchange_transfer_done);
    if (options.access->oauth2.token_url != NULL)
        client->tokens = tokens_new(base, client->multis.items[0], options.access, options.timeout_ms, log,
                                    on_token, client);
    list_init(&client->waiting);
    list_init(&client->busy);
    list_init(&client->idle);
    return client;
}

void client_free(struct client *client)
{
    list_move_all(&client->idle, &client->waiting);
    list_move_all(&client->idle, &client->busy);
    LIST_EACH (call, &client->idle, struct call, link) {
        exchange_free(call->exchange);
        buffer_deinit(&call->authorization);
        free(call);
    }
    tokens_free(client->tokens);
    for (size_t i = 0; i < client->multis.count; i++)
        multi_free(client->multis.items[i]);
    free((void *)client->multis.items);
    free(client);
}
