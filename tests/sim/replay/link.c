#include "link.h"

#include "store/witness.h"
#include "stores.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    FUNCTIONS_MAX = 16
};

static void require_success(PGconn *connection, bool has_succeeded, const char *what)
{
    if (has_succeeded)
        return;
    printf("%s failed: %s", what, PQerrorMessage(connection));
    _Exit(EXIT_FAILURE);
}

static PGresult *checked(PGconn *connection, PGresult *result, const char *what)
{
    ExecStatusType status = PQresultStatus(result);
    require_success(connection, status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK, what);
    return result;
}

PGconn *stores_connect(const char *url)
{
    PGconn *connection = PQconnectdb(url);
    require_success(connection, PQstatus(connection) == CONNECTION_OK, "connecting");
    PQclear(stores_query(connection, "set synchronous_commit = off; set timezone = 'UTC'"));
    return connection;
}

PGresult *stores_query(PGconn *connection, const char *format, ...)
{
    char *sql;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&sql, format, arguments) >= 0);
    va_end(arguments);
    PGresult *result = checked(connection, PQexec(connection, sql), sql);
    free(sql);
    return result;
}

static PGresult *await_answer(PGconn *connection, bool is_sent, const char *function)
{
    require_success(connection, is_sent, function);
    PGresult *answer = checked(connection, PQgetResult(connection), function);
    require_success(connection, PQgetResult(connection) == NULL, function);
    return answer;
}

/* Each function is prepared once for the program's one connection to the stores. */
static void prepare(PGconn *connection, const char *function, const struct params *params)
{
    static const char *prepared[FUNCTIONS_MAX];
    size_t place = 0;
    while (prepared[place] != NULL && !strings_equal(prepared[place], function))
        REQUIRE(++place < FUNCTIONS_MAX);
    if (prepared[place] == NULL)
        PQclear(await_answer(connection, params_prepare(params, connection, function), function));
    prepared[place] = function;
}

PGresult *link_ask(struct link *link, const char *function, const struct params *params)
{
    prepare(link->connection, function, params);
    return await_answer(link->connection, params_send(params, link->connection, function, true), function);
}

void link_run(struct link *link)
{
    struct call *call = link->submitted;
    link->submitted = NULL;
    PGresult *answer = link_ask(link, call->function, &call->params);
    params_deinit(&call->params);
    call->done(call, answer);
}

/* The rest is what the stores ask of a link and its witness. */

void link_submit(struct link *link, struct call *call)
{
    REQUIRE(link->submitted == NULL);
    link->submitted = call;
}

int64_t link_connection_count(const struct link *link)
{
    (void)link;
    return 0;
}

struct witness *link_witness(const struct link *link)
{
    return (struct witness *)link;
}

int64_t witness_token(struct witness *witness)
{
    return ((struct link *)witness)->witness;
}

void witness_note_intervention(struct witness *witness, int64_t intervened_ms)
{
    (void)witness;
    (void)intervened_ms;
}
