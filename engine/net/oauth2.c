#include "net/oauth2.h"

#include "base/base64.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "message/json_pointer.h"
#include "net/answer_text.h"

#include <string.h>

enum {
    TOKEN_ANSWER_BYTES_MAX = 256 * 1024,
    LIFE_S_MAX = 365 * 24 * 60 * 60,
    RENEWAL_LEAD_MS_MAX = 5 * 60 * 1000,
    EXPIRY_MARGIN_MS_MAX = 10 * 1000,
    RENEWAL_RETRY_MS = 5 * 1000,
};

struct tokens {
    const struct log *log;
    token_fn *done;
    void *context;
    int64_t timeout_ms;
    struct http_access_settings access; /* to the token server; it borrows its strings */
    struct request request;
    struct exchange *exchange;
    struct event *timer;
    bool is_asking; /* or about to */
    int64_t asked_ms;
    int64_t quiet_until_ms;

    struct buffer line;
    int64_t serial;
    int64_t renew_ms;
    int64_t usable_until_ms;
};

static void append_field(struct buffer *form, const char *name, const char *value)
{
    if (value == NULL)
        return;
    buffer_append_format(form, "%s%s=", form->size == 0 ? "" : "&", name);
    text_append_percent_encoded(form, bytes_of_string(value));
}

/* RFC 6749, 2.3.1: both parts are form-encoded first. */
static void append_basic_credentials(struct buffer *lines, const struct oauth2_settings *oauth2)
{
    struct buffer pair = {0};
    text_append_percent_encoded(&pair, bytes_of_string(oauth2->client_id));
    buffer_append_byte(&pair, ':');
    text_append_percent_encoded(&pair, bytes_of_string(oauth2->client_secret));
    buffer_append_string(lines, "Authorization: Basic ");
    base64_append(lines, buffer_bytes(&pair));
    line_end(lines);
    buffer_deinit(&pair);
}

static void build_request(struct request *request, const struct oauth2_settings *oauth2)
{
    struct buffer *form = &request->own_body;
    request->method = "POST";
    buffer_append_string(&request->url, oauth2->token_url);
    line_append(&request->lines, "Content-Type: application/x-www-form-urlencoded", BYTES_ABSENT);
    line_append(&request->lines, "Accept: application/json", BYTES_ABSENT);
    append_field(form, "grant_type", "client_credentials");
    append_field(form, "scope", oauth2->scope);
    for (size_t i = 0; i < oauth2->parameters.count; i++)
        append_field(form, oauth2->parameters.items[i].name, oauth2->parameters.items[i].value);
    if (oauth2->authentication == OAUTH2_BASIC) {
        append_basic_credentials(&request->lines, oauth2);
    } else {
        append_field(form, "client_id", oauth2->client_id);
        append_field(form, "client_secret", oauth2->client_secret);
    }
    request->body = buffer_bytes(form);
}

/* Returns the value at `path` if it is printable ASCII without spaces, else "". Release with free(). */
static char *read_word(const struct answer *answer, const char *path)
{
    struct buffer value = {0};
    struct answer_text body;
    answer_text_init(&body, answer, NULL);
    bool is_word = json_path_select(path, body.text, &value) == SELECTION_VALUE;
    for (size_t i = 0; i < value.size; i++)
        is_word &= value.data[i] > ' ' && value.data[i] <= '~';
    char *word = string_copy(is_word ? buffer_string(&value) : "");
    buffer_deinit(&value);
    answer_text_deinit(&body);
    return word;
}

/* The token's life counts from the request, since it may have been made at any time after that. */
static void set_life(struct tokens *tokens, const char *expires_in)
{
    tokens->renew_ms = tokens->usable_until_ms = NEVER_MS;
    if (expires_in[0] < '0' || expires_in[0] > '9')
        return;
    int64_t life_ms = min_i64(strtoll(expires_in, NULL, 10), LIFE_S_MAX) * 1000;
    tokens->renew_ms = tokens->asked_ms + life_ms - min_i64(life_ms / 2, RENEWAL_LEAD_MS_MAX);
    tokens->usable_until_ms = tokens->asked_ms + life_ms - min_i64(life_ms / 10, EXPIRY_MARGIN_MS_MAX);
}

static bool take_token(struct tokens *tokens, const struct answer *answer)
{
    char *token = read_word(answer, "/access_token");
    char *type = read_word(answer, "/token_type");
    char *expires_in = read_word(answer, "/expires_in");
    bool is_usable = token[0] != '\0' && strlen(token) <= TOKEN_BYTES_MAX &&
                     (type[0] == '\0' || strcasestr(type, "bearer"));
    if (is_usable) {
        buffer_clear(&tokens->line);
        buffer_append_format(&tokens->line, "Authorization: Bearer %s", token);
        tokens->serial++;
        set_life(tokens, expires_in);
    }
    free(token);
    free(type);
    free(expires_in);
    return is_usable;
}

/* Only a standard error code is quoted, since the server's other words might repeat the secret. */
static const char *known_error(const struct answer *answer)
{
    static const char *const codes[] = {"invalid_request",        "invalid_client", "invalid_grant",
                                        "unauthorized_client",    "invalid_scope",  "invalid_target",
                                        "unsupported_grant_type", "access_denied"};
    char *error = read_word(answer, "/error");
    const char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (strcmp(error, codes[i]) == 0)
            known = codes[i];
    }
    free(error);
    return known;
}

/* Release with free(). */
static char *describe_failure(const struct answer *answer)
{
    if (answer->status == 0)
        return string_format("no token: %s", answer->trouble);
    const char *error = known_error(answer);
    if (error == NULL && answer->status == 200)
        error = "without a usable bearer token";
    return string_format("no token: the token server answered HTTP %ld%s%s", answer->status,
                         error == NULL ? "" : " ", error == NULL ? "" : error);
}

static void on_answer(void *context, const struct answer *answer)
{
    struct tokens *tokens = context;
    int64_t now_ms = system_now_ms();
    tokens->is_asking = false;
    tokens->quiet_until_ms = now_ms + TOKEN_SPACING_MS;
    if (answer->status >= 200 && answer->status < 300 && take_token(tokens, answer)) {
        tokens->done(tokens->context, (struct token){buffer_string(&tokens->line), tokens->serial}, NULL);
        return;
    }
    char *trouble = describe_failure(answer);
    if (now_ms < tokens->usable_until_ms) {
        log_warning(tokens->log, "token_not_renewed", "%s; the old token is still valid", trouble);
        tokens->renew_ms = now_ms + RENEWAL_RETRY_MS;
    }
    tokens->done(tokens->context, (struct token){0},
                 &(struct answer){.trouble = trouble, .retry_after_ms = answer->retry_after_ms});
    free(trouble);
}

static void on_time_to_ask(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct tokens *tokens = context;
    tokens->asked_ms = system_now_ms();
    exchange_open(tokens->exchange, tokens->asked_ms + tokens->timeout_ms);
    exchange_start(tokens->exchange, &tokens->request, NULL);
}

struct tokens *tokens_new(struct event_base *base, struct multi *multi,
                          const struct http_access_settings *access, int64_t timeout_ms,
                          const struct log *log, token_fn *done, void *context)
{
    struct tokens *tokens = NEW(struct tokens);
    *tokens = (struct tokens){.log = log, .done = done, .context = context, .timeout_ms = timeout_ms};
    const struct tls_settings *tls = &access->oauth2.tls;
    tokens->access.tls = tls->ca != NULL || tls->cert != NULL ? *tls : access->tls;
    tokens->access.proxy = access->proxy;
    struct client_options options = {&tokens->access, timeout_ms, TOKEN_ANSWER_BYTES_MAX,
                                     .decompresses = true};
    build_request(&tokens->request, &access->oauth2);
    tokens->exchange = exchange_new(base, multi, options, on_answer, tokens);
    tokens->timer = evtimer_new(base, on_time_to_ask, tokens);
    return tokens;
}

void tokens_free(struct tokens *tokens)
{
    if (tokens == NULL)
        return;
    exchange_free(tokens->exchange);
    event_free(tokens->timer);
    request_deinit(&tokens->request);
    buffer_deinit(&tokens->line);
    free(tokens);
}

struct token tokens_get(struct tokens *tokens)
{
    int64_t now_ms = system_now_ms();
    bool is_usable = now_ms < tokens->usable_until_ms;
    if (!tokens->is_asking && (!is_usable || now_ms >= tokens->renew_ms)) {
        tokens->is_asking = true;
        loop_arm(tokens->timer, tokens->quiet_until_ms - now_ms);
    }
    return (struct token){is_usable ? buffer_string(&tokens->line) : NULL, tokens->serial};
}

void tokens_discard(struct tokens *tokens, int64_t serial)
{
    if (serial == tokens->serial)
        tokens->usable_until_ms = 0;
}
