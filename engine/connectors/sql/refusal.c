#include "connectors/sql/refusal.h"

#include "base/text.h"

#include <stdio.h>

/* The first prefix that matches counts. docs/targets/sql.md has the same table. What every message would meet
 * is an outage, so that the breaker opens and no group uses up its attempts. */
static const struct {
    const char *prefix;
    enum outcome_class class;
    const char *name;
} STATES[] = {
    {"20", OUTCOME_PERMANENT, "case not found"},
    {"21", OUTCOME_PERMANENT, "cardinality violation"},
    {"22", OUTCOME_PERMANENT, "data exception"},
    {"23502", OUTCOME_PERMANENT, "not-null violation"},
    {"23503", OUTCOME_TRANSIENT, "foreign key violation"}, /* another group may yet bring the other row */
    {"23505", OUTCOME_PERMANENT, "unique violation"},
    {"23514", OUTCOME_PERMANENT, "check violation"},
    {"23", OUTCOME_PERMANENT, "constraint violation"},
    {"27", OUTCOME_PERMANENT, "triggered data change violation"},
    {"44", OUTCOME_PERMANENT, "check option violation"},
    {"54", OUTCOME_PERMANENT, "limit exceeded"},
    {"P0", OUTCOME_PERMANENT, "raised exception"},
    {"40P01", OUTCOME_TRANSIENT, "deadlock"},
    {"40", OUTCOME_TRANSIENT, "transaction rollback"},
    {"08P01", OUTCOME_OUTAGE, "protocol violation"},
    {"08", OUTCOME_OUTAGE, "connection exception"},
    {"0A", OUTCOME_OUTAGE, "feature not supported"},
    {SQLSTATE_READ_ONLY, OUTCOME_OUTAGE, "read-only transaction"},
    {"25", OUTCOME_OUTAGE, "invalid transaction state"},
    {"26", OUTCOME_OUTAGE, "invalid statement name"},
    {"28", OUTCOME_OUTAGE, "invalid authorization"},
    {"2D", OUTCOME_OUTAGE, "invalid transaction termination"},
    {"3D", OUTCOME_OUTAGE, "undefined database"},
    {"3F", OUTCOME_OUTAGE, "undefined schema"},
    {"42501", OUTCOME_OUTAGE, "insufficient privilege"},
    {"42601", OUTCOME_OUTAGE, "syntax error"},
    {"42703", OUTCOME_OUTAGE, "undefined column"},
    {"42883", OUTCOME_OUTAGE, "undefined function"},
    {"42P01", OUTCOME_OUTAGE, "undefined table"},
    {"42", OUTCOME_OUTAGE, "invalid statement"},
    {"53", OUTCOME_OUTAGE, "insufficient resources"},
    {SQLSTATE_LOCKED, OUTCOME_OUTAGE, "lock not available"},
    {"55", OUTCOME_OUTAGE, "object not ready"},
    {SQLSTATE_CANCELLED, OUTCOME_OUTAGE, "timeout or cancellation"},
    {"57", OUTCOME_OUTAGE, "operator intervention"},
    {"58", OUTCOME_OUTAGE, "system error"},
    {"F0", OUTCOME_OUTAGE, "configuration error"},
    {"HV", OUTCOME_OUTAGE, "foreign data wrapper error"},
    {"", OUTCOME_TRANSIENT, "error"},
};

void refusal_deinit(struct refusal *refusal)
{
    buffer_deinit(&refusal->summary);
    buffer_deinit(&refusal->response);
    *refusal = (struct refusal){0};
}

void refusal_set(struct refusal *refusal, enum outcome_class class, const char *format, ...)
{
    char summary[1024];
    FORMAT_INTO(summary, format);
    refusal_deinit(refusal);
    refusal->class = class;
    buffer_append_string(&refusal->summary, summary);
}

static void append_field(struct buffer *response, const char *label, const PGresult *error, int field)
{
    const char *text = PQresultErrorField(error, field);
    if (text == NULL)
        return;
    buffer_append_string(response, label);
    buffer_append_bytes(response, text_prefix(bytes_of_string(text), OUTCOME_RESPONSE_BYTES_MAX));
}

void refusal_set_from_server(struct refusal *refusal, const PGresult *error)
{
    size_t row = 0;
    while (!result_has_sqlstate(error, STATES[row].prefix))
        row++;
    refusal_set(refusal, STATES[row].class, "SQL %.5s %s", result_sqlstate(error), STATES[row].name);
    /* A pooler or a foreign server that has lost its own connection reports class 08, and 40003 means
     * "statement completion unknown". */
    refusal->is_in_doubt = result_has_sqlstate(error, "08") || result_has_sqlstate(error, "40003");
    append_field(&refusal->response, "", error, PG_DIAG_MESSAGE_PRIMARY);
    refusal->fault_size = refusal->response.size;
    append_field(&refusal->response, "\nDETAIL: ", error, PG_DIAG_MESSAGE_DETAIL);
    append_field(&refusal->response, "\nHINT: ", error, PG_DIAG_MESSAGE_HINT);
    append_field(&refusal->response, "\nCONTEXT: ", error, PG_DIAG_CONTEXT);
}

struct outcome refusal_outcome(const struct refusal *refusal)
{
    struct bytes response = buffer_bytes(&refusal->response);
    return (struct outcome){.class = refusal->class,
                            .is_blameless = refusal->is_blameless,
                            .is_unreachable = refusal->is_unreachable,
                            .is_in_doubt = refusal->is_in_doubt,
                            .summary = buffer_string(&refusal->summary),
                            .response = response,
                            .fault = bytes_prefix(response, refusal->fault_size)};
}
