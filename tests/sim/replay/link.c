#include "link.h"

#include "store/call.h"
#include "store/witness.h"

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

PGconn *sql_connect(const char *url)
{
    PGconn *connection = PQconnectdb(url);
    require_success(connection, PQstatus(connection) == CONNECTION_OK, "connecting");
    PQclear(sql_query(connection, "set synchronous_commit = off; set timezone = 'UTC'"));
    return connection;
}

PGresult *sql_query(PGconn *connection, const char *format, ...)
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

void link_submit(struct link *link, struct call *call)
{
    if (strings_equal(call->function, "_marked")) {
        link->marks_call = call;
        link->marks_done = call->done;
    }
    prepare(link->connection, call->function, &call->params);
    bool is_sent = params_send(&call->params, link->connection, call->function, true);
    params_deinit(&call->params);
    call->done(call, await_answer(link->connection, is_sent, call->function));
}

void link_read_marks(struct link *link, int64_t token)
{
    struct call *call = link->marks_call;
    REQUIRE(call != NULL);
    *call = (struct call){.function = "_marked", .done = link->marks_done};
    put_int8(params_scalar(&call->params), token);
    link_submit(link, call);
}

/* The rest is what the stores ask of a link and its witness. */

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
