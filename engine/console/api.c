#include "console/api.h"

#include "base/pool.h"
#include "base/system.h"
#include "base/text.h"
#include "console/hosts.h"
#include "console/questions.h"
#include "console/throttle.h"
#include "console/visits.h"
#include "core/incident.h"
#include "store/last_action.h"

#include <string.h>

#define COOKIE "siding_session="
#define TOKEN_HEADER "Siding-Token"
#define LOGIN_HEADER "Siding-Login"

enum {
    THREAD_COUNT = 4,
    JOBS_MAX = 32,
    LOGINS_AT_ONCE_MAX = 8,
    NAME_BYTES_MAX = 63, /* PostgreSQL would cut a longer one short, and each would have tries of its own */
    PASSWORD_BYTES_MAX = 4096,
    SWEEP_EVERY_MS = 60000,
};

struct api {
    struct site *site;
    struct pool *pool;
    struct visits visits;
    struct event *sweep;
    struct throttle throttle;
    size_t login_count;
};

/* A request that waits for the database. */
struct call {
    struct job job;
    struct api *api;
    struct evhttp_request *request;
    const struct question *question;
    struct form form;
    struct database_settings database;
    char *name;
    char *password;
    char *address; /* only while logging in */
    struct digest cookie_digest;
    enum entry entry;
    struct response response;
};

static void reply(const struct api *api, struct evhttp_request *request, struct response *response)
{
    if (response->file_name != NULL) {
        char *disposition = string_format("attachment; filename=\"%s\"", response->file_name);
        web_add_header(request, "Content-Disposition", disposition);
        free(disposition);
    }
    web_add_body(request, buffer_bytes(&response->body));
    buffer_deinit(&response->body);
    web_reply(api->site->server, request, response->status,
              response->file_name != NULL ? response->file_type : "application/json");
}

static void refuse(const struct api *api, struct evhttp_request *request, int status, const char *code,
                   const char *message)
{
    struct response response = {0};
    response_refuse(&response, status, code, message);
    reply(api, request, &response);
}

static struct digest cookie_digest_of(struct evhttp_request *request)
{
    const char *cookie = web_header(request, "Cookie");
    while (cookie != NULL && strncmp(cookie, COOKIE, strlen(COOKIE)) != 0) {
        cookie = strchr(cookie, ';');
        cookie = cookie == NULL ? NULL : cookie + strspn(cookie, "; ");
    }
    const char *value = cookie == NULL ? "" : cookie + strlen(COOKIE);
    return digest_of((struct bytes){(const uint8_t *)value, strcspn(value, ";")});
}

/* An empty value removes the cookie. Behind a proxy, only the origin tells that the browser uses TLS. */
static void set_cookie(const struct api *api, struct evhttp_request *request, const char *value)
{
    const char *origin = web_header(request, "Origin");
    bool is_secure = api->site->settings.listener.tls.cert != NULL ||
                     (origin != NULL && strncmp(origin, "https:", strlen("https:")) == 0);
    char *cookie = string_format(COOKIE "%s; HttpOnly; SameSite=Strict%s%s", value,
                                 is_secure ? "; Secure" : "", value[0] == '\0' ? "; Max-Age=0" : "");
    web_add_header(request, "Set-Cookie", cookie);
    free(cookie);
}

/* A browser's tabs share the cookie, so every response, even a refusal, names the login that it is for. */
static void name_visit(struct evhttp_request *request, const struct visit *visit)
{
    struct buffer name = {0};
    text_append_percent_encoded(&name, bytes_of_string(visit->name));
    web_add_header(request, LOGIN_HEADER, buffer_string(&name));
    web_add_header(request, TOKEN_HEADER, buffer_string(&visit->csrf_token));
    buffer_deinit(&name);
}

static void keep_action(const struct call *call, struct session *session)
{
    const struct log *log = &call->api->site->log;
    const char *field = call->question->fields[0];
    const char *value = form_get(&call->form, field);
    struct acted_on subject = strings_equal(field, "id") ? (struct acted_on){.message_id = value}
                                                         : (struct acted_on){.route = value};
    struct error rewind = {0};
    struct error error = {.message = "Siding is stopping"};
    if (!last_action_keep(session, &call->database, subject, &rewind, &error))
        log_warning(log, "state_failed", "%s, so a restore that takes back this %s may go unnoticed",
                    error.message, call->question->name);
    if (rewind.message[0] != '\0')
        log_error(log, incident_name(INCIDENT_DATABASE_REWOUND), "%s", rewind.message);
}

static void work(struct job *job)
{
    struct call *call = CONTAINER_OF(job, struct call, job);
    const struct site *site = call->api->site;
    struct session *session = NULL;
    struct error error = {0};
    call->entry =
        session_open_as(&call->database, (struct credentials){call->name, call->password}, &session, &error);
    if (call->entry == ENTRY_FULL || call->entry == ENTRY_FAILED) {
        log_warning(&site->log, "console_failed", "%s", error.message);
        response_refuse(
            &call->response, 503, "database",
            call->entry == ENTRY_FULL
                ? "The database has no connection left for you, so nothing was read or changed. Try again in "
                  "a moment, or tell its administrator."
                : "The database is away, or takes no connection for this login. Siding's log says why.");
    } else if (call->entry == ENTRY_REFUSED) {
        response_refuse(&call->response, 401, "refused",
                        "The database refused that login. Check the name and the password.");
    } else if (call->entry == ENTRY_TRUSTED && site->settings.requires_password) {
        response_refuse(
            &call->response, 401, "trusted",
            "The database asked for no password, so it cannot tell who you are. Ask its administrator to "
            "require one in pg_hba.conf, or to set admin.require_password: false.");
    } else {
        session_set_patience(session, pool_goes_on, call->api->pool);
        question_ask(call->question, &call->form, session, &site->log, &call->response);
        if (call->question->kind == QUESTION_ACTION && call->response.status == 200)
            keep_action(call, session);
    }
    session_free(session);
}

static void finish_login(struct call *call)
{
    struct api *api = call->api;
    int64_t now_ms = system_now_ms();
    api->login_count--;
    if (call->response.status == 401)
        log_warning(&api->site->log, "login_refused", "a login to the console from %s was refused",
                    call->address);
    else
        throttle_forgive(&api->throttle, call->name, call->address);
    if (call->response.status != 200)
        return;
    struct buffer cookie = {0};
    visits_end(&api->visits, visits_find(&api->visits, &call->cookie_digest, now_ms));
    const struct visit *visit =
        visits_begin(&api->visits, (struct credentials){call->name, call->password}, now_ms, &cookie);
    set_cookie(api, call->request, buffer_string(&cookie));
    name_visit(call->request, visit);
    buffer_deinit(&cookie);
    log_info(&api->site->log, "logged_in", "%s has logged in to the console from %s", call->name,
             call->address);
}

static void call_free(struct call *call)
{
    form_deinit(&call->form);
    secret_free(call->database.url);
    free(call->name);
    secret_free(call->password);
    free(call->address);
    free(call);
}

static void on_done(struct job *job)
{
    struct call *call = CONTAINER_OF(job, struct call, job);
    struct api *api = call->api;
    if (call->response.status == 0)
        response_refuse(&call->response, 503, "stopping", "Siding is stopping. Nothing was done.");
    if (call->address != NULL)
        finish_login(call);
    else if (call->response.status == 401) /* the password has changed, or the login is gone */
        visits_end(&api->visits, visits_find(&api->visits, &call->cookie_digest, system_now_ms()));
    reply(api, call->request, &call->response);
    call_free(call);
}

static bool is_post(struct evhttp_request *request)
{
    return evhttp_request_get_command(request) == EVHTTP_REQ_POST;
}

/* Returns NULL once it has refused the request. */
static struct call *call_new(struct api *api, struct evhttp_request *request, const struct question *question)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct call *call = NEW(struct call);
    *call = (struct call){.job = {.work = work, .done = on_done},
                          .api = api,
                          .request = request,
                          .question = question,
                          .database = {string_copy(api->site->database.url), api->site->database.timeout_ms},
                          .cookie_digest = cookie_digest_of(request)};
    if (pool_job_count(api->pool) >= JOBS_MAX)
        refuse(api, request, 503, "busy", "The console is busy. Try again in a moment.");
    else if (!form_read(&call->form, is_post(request) ? web_body(request) : bytes_of_string(query)))
        refuse(api, request, 400, "malformed", "The request has a value that is not text.");
    else
        return call;
    call_free(call);
    return NULL;
}

static bool may_try_login(struct call *call)
{
    struct api *api = call->api;
    if (call->name == NULL || call->password == NULL || strlen(call->name) > NAME_BYTES_MAX ||
        strlen(call->password) > PASSWORD_BYTES_MAX) {
        refuse(api, call->request, 400, "malformed", "Give a name of up to 63 bytes, and a password.");
        return false;
    }
    int64_t wait_ms = api->login_count >= LOGINS_AT_ONCE_MAX
                          ? 1
                          : throttle_try(&api->throttle, call->name, call->address, system_now_ms());
    if (wait_ms > 0) {
        web_add_header(call->request, "Retry-After", NUMBER((wait_ms + 999) / 1000));
        refuse(api, call->request, 429, "throttled", "There have been too many tries. Wait half a minute.");
    }
    return wait_ms == 0;
}

static void log_in(struct api *api, struct evhttp_request *request)
{
    struct call *call = call_new(api, request, question_find("whoami"));
    if (call == NULL)
        return;
    call->name = string_copy(form_get(&call->form, "name"));
    call->password = string_copy(form_get(&call->form, "password"));
    call->address = string_copy(web_peer(request));
    if (may_try_login(call)) {
        api->login_count++;
        pool_submit(api->pool, &call->job);
    } else {
        call_free(call);
    }
}

static void ask(struct api *api, struct evhttp_request *request, const struct question *question,
                struct visit *visit)
{
    struct call *call = call_new(api, request, question);
    if (call == NULL)
        return;
    /* A page that refreshes itself must not keep its visit alive. */
    if (form_get(&call->form, "background") == NULL)
        visits_touch(&api->visits, visit, system_now_ms());
    call->name = string_copy(visit->name);
    call->password = string_copy(visit->password);
    name_visit(request, visit);
    pool_submit(api->pool, &call->job);
}

static void log_out(struct api *api, struct evhttp_request *request, struct visit *visit)
{
    visits_end(&api->visits, visit);
    set_cookie(api, request, "");
    web_add_body(request, bytes_of_string("[]\n"));
    web_reply(api->site->server, request, 200, "application/json");
}

/* A login has no token yet, but must still have the header, which a form on another site cannot send. */
static bool is_from_our_page(const struct api *api, struct evhttp_request *request)
{
    return web_header(request, TOKEN_HEADER) != NULL &&
           origin_is_ours(&api->site->settings, web_header(request, "Origin"), web_header(request, "Host"));
}

void api_handle(struct api *api, struct evhttp_request *request, const char *name)
{
    const struct question *question = question_find(name);
    bool is_login = strcmp(name, "login") == 0;
    bool changes = question == NULL || question->kind == QUESTION_ACTION;
    struct digest cookie_digest = cookie_digest_of(request);
    struct visit *visit = visits_find(&api->visits, &cookie_digest, system_now_ms());

    if (question == NULL && !is_login && strcmp(name, "logout") != 0)
        refuse(api, request, 404, "unknown", "There is no such request.");
    else if (changes != is_post(request))
        refuse(api, request, 405, "method", changes ? "Use POST." : "Use GET.");
    else if (changes && !is_from_our_page(api, request))
        refuse(api, request, 403, "foreign",
               "The request came from another site. Behind a proxy, add its name to admin.hosts.");
    else if (is_login)
        log_in(api, request);
    else if (visit == NULL)
        refuse(api, request, 401, "logged_out", "Log in first.");
    else if (changes &&
             !web_secrets_match(web_header(request, TOKEN_HEADER), buffer_string(&visit->csrf_token)))
        refuse(api, request, 403, "token", "This page belongs to an earlier login. Load it again.");
    else if (question == NULL)
        log_out(api, request, visit);
    else
        ask(api, request, question, visit);
}

/* Expired visits are ended on a timer, so that no password stays in memory while no request comes. */
static void on_sweep(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct api *api = context;
    visits_expire(&api->visits, system_now_ms());
    loop_arm(api->sweep, SWEEP_EVERY_MS);
}

struct api *api_new(struct site *site)
{
    struct api *api = NEW(struct api);
    api->site = site;
    api->pool = pool_new(site->base, THREAD_COUNT);
    visits_init(&api->visits, site->settings.session_idle_ms);
    throttle_init(&api->throttle);
    api->sweep = evtimer_new(site->base, on_sweep, api);
    loop_arm(api->sweep, SWEEP_EVERY_MS);
    return api;
}

void api_free(struct api *api)
{
    if (api == NULL)
        return;
    pool_free(api->pool);
    event_free(api->sweep);
    visits_deinit(&api->visits);
    free(api);
}
