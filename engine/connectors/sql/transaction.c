#include "connectors/sql/transaction.h"

#include "postgres/connection.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where each result is in a reply. */
enum {
    AT_OPENING = 0,
    AT_STATEMENT = 1,
    AT_DESCRIPTION = 2, /* this and the next two in a probe */
    AT_SPECIAL_TYPES = 3,
    AT_SERVER = 4,
};

#define CLOCK_MS "(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) * 1000)::bigint"

/* Every setting is local and every statement unnamed, because a pooler may give each transaction another
 * server connection. The broker is acknowledged on the strength of the commit, so that is made durable. */
static const char OPENING[] =
    "select now_ms, pg_catalog.set_config('lock_timeout', $1, true),"
    " pg_catalog.set_config('statement_timeout', least($2, greatest($3 - now_ms, 1))::text, true),"
    " pg_catalog.set_config('siding.commit_by_ms', $3::text, true),"
    " case when pg_catalog.current_setting('synchronous_commit') = 'off'"
    " then pg_catalog.set_config('synchronous_commit', 'on', true) end"
    " from (select " CLOCK_MS ") clock (now_ms)";

/* Deferred triggers would otherwise run within the commit, where no timeout applies. The setting is empty
 * after a procedure that committed by itself. */
static const char CLOSING[] =
    "do $$ begin set constraints all immediate;"
    " if " CLOCK_MS " > nullif(pg_catalog.current_setting('siding.commit_by_ms'), '')::bigint then"
    " raise query_canceled using message = 'rolled back, because its time was up'; end if; end $$";

/* bytea, json and jsonb, with their domains, and whether each is a bytea. */
static const char SPECIAL_TYPES[] =
    "select oid, typoutput = 'pg_catalog.byteaout'::pg_catalog.regproc from pg_catalog.pg_type"
    " where typoutput::oid = any ('{pg_catalog.byteaout,pg_catalog.json_out,pg_catalog.jsonb_out}'"
    "::pg_catalog.regproc[]::oid[])";

static const char SERVER[] =
    "select " CLOCK_MS ", pg_catalog.pg_backend_pid(), pg_catalog.current_setting('transaction_read_only')";

static bool send_plain(PGconn *connection, const char *sql)
{
    return PQsendQueryParams(connection, sql, 0, NULL, NULL, NULL, NULL, 0) == 1;
}

static bool send_opening(PGconn *connection, struct transaction_limits limits)
{
    const int64_t numbers[] = {limits.lock_ms, limits.run_ms, limits.commit_by_ms};
    char texts[COUNT_OF(numbers)][24];
    const char *values[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        (void)snprintf(texts[i], sizeof texts[i], "%" PRId64, numbers[i]);
        values[i] = texts[i];
    }
    return PQsendQueryParams(connection, OPENING, COUNT_OF(values), NULL, values, NULL, NULL, 0) == 1;
}

bool transaction_send_probe(PGconn *connection, const char *statement, int64_t timeout_ms)
{
    return send_opening(connection, (struct transaction_limits){timeout_ms, timeout_ms, INT64_MAX}) &&
           PQsendPrepare(connection, "", statement, 0, NULL) == 1 &&
           PQsendDescribePrepared(connection, "") == 1 && send_plain(connection, SPECIAL_TYPES) &&
           send_plain(connection, SERVER) && PQpipelineSync(connection) == 1;
}

bool transaction_send(PGconn *connection, const char *statement, const struct binding *binding,
                      struct transaction_limits limits)
{
    return send_opening(connection, limits) &&
           PQsendQueryParams(connection, statement, (int)binding->settings->parameters.count, NULL,
                             binding->values, binding->lengths, binding->formats, 0) == 1 &&
           send_plain(connection, CLOSING) && PQpipelineSync(connection) == 1;
}

/* Takes the result. Returns false for one that no sound connection gives. */
static bool keep_result(struct reply *reply, PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    PGresult **place = NULL;
    if (status == PGRES_FATAL_ERROR)
        place = &reply->error;
    else if ((status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) &&
             reply->statement < REPLY_RESULTS_MAX)
        place = &reply->results[reply->statement];
    /* An error without a code is libpq's own. */
    bool is_sound = status == PGRES_FATAL_ERROR
                        ? result_sqlstate(result)[0] != '\0'
                        : place != NULL || status == PGRES_SINGLE_TUPLE || status == PGRES_PIPELINE_ABORTED;
    if (is_sound && place != NULL && *place == NULL)
        *place = result;
    else
        PQclear(result);
    return is_sound;
}

enum reply_progress reply_read(struct reply *reply, PGconn *connection)
{
    while (!PQisBusy(connection)) {
        PGresult *result = PQgetResult(connection);
        if (result == NULL) {
            if (++reply->statement > REPLY_RESULTS_MAX + 1)
                return REPLY_BROKEN;
            /* However many rows the statement returns, each is dropped as it comes. */
            if (reply->statement == AT_STATEMENT)
                (void)PQsetSingleRowMode(connection);
        } else if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            return REPLY_COMPLETE;
        } else if (!keep_result(reply, result)) {
            return REPLY_BROKEN;
        }
    }
    return REPLY_INCOMPLETE;
}

void reply_deinit(struct reply *reply)
{
    for (size_t i = 0; i < REPLY_RESULTS_MAX; i++)
        PQclear(reply->results[i]);
    PQclear(reply->error);
    *reply = (struct reply){0};
}

static int64_t clock_in(const PGresult *result)
{
    return PQntuples(result) == 1 ? strtoll(PQgetvalue(result, 0, 0), NULL, 10) : INT64_MIN;
}

int64_t reply_clock_ms(const struct reply *reply)
{
    return clock_in(reply->results[AT_OPENING]);
}

bool reply_has_no_rows(const struct reply *reply)
{
    return strcmp(PQcmdTuples(reply->results[AT_STATEMENT]), "0") == 0;
}

static void note_type(struct binding *binding, int index, Oid type, const PGresult *special_types)
{
    int row = 0;
    while (row < PQntuples(special_types) && strtoul(PQgetvalue(special_types, row, 0), NULL, 10) != type)
        row++;
    bool is_special = row < PQntuples(special_types) && PQnfields(special_types) == 2;
    binding->formats[index] = is_special && PQgetvalue(special_types, row, 1)[0] == 't';
    binding->is_json[index] = is_special && binding->formats[index] == 0;
}

bool reply_take_probe(const struct reply *reply, const PGconn *connection, struct binding *binding,
                      struct probe *probe, struct refusal *refusal)
{
    if (reply->error != NULL) {
        refusal_set_from_server(refusal, reply->error);
        refusal->class = OUTCOME_OUTAGE;
        return false;
    }
    const PGresult *description = reply->results[AT_DESCRIPTION];
    int count = PQnparams(description);
    if ((size_t)count != binding->settings->parameters.count) {
        refusal_set(refusal, OUTCOME_OUTAGE, "the statement takes %d parameter%s, and `parameters` lists %zu",
                    count, count == 1 ? "" : "s", binding->settings->parameters.count);
        return false;
    }
    const PGresult *server = reply->results[AT_SERVER];
    if (PQntuples(server) != 1 || PQnfields(server) != 3) {
        refusal_set(refusal, OUTCOME_OUTAGE, "the server does not answer as PostgreSQL does");
        return false;
    }
    for (int i = 0; i < count; i++)
        note_type(binding, i, PQparamtype(description, i), reply->results[AT_SPECIAL_TYPES]);
    *probe = (struct probe){clock_in(server), connection_is_pooled(connection, PQgetvalue(server, 0, 1)),
                            strcmp(PQgetvalue(server, 0, 2), "on") == 0};
    return true;
}
