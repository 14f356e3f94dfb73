#include "postgres/connection.h"

#include "postgres/search.h"

#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

static const char *or_unknown(const char *text)
{
    return text == NULL || text[0] == '\0' ? "?" : text;
}

bool connection_blame(PGconn *connection, struct error *error)
{
    return error_prefix(error, "database \"%s\" at %s:%s", or_unknown(PQdb(connection)),
                        or_unknown(PQhost(connection)), or_unknown(PQport(connection)));
}

bool connection_error(PGconn *connection, const PGresult *result, struct error *error)
{
    /* The detail and context of a server's error can quote a row, so they are left out. */
    const char *primary = result == NULL ? NULL : PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (primary == NULL) {
        const char *message = PQerrorMessage(connection);
        error_set(error, "%.*s", (int)strcspn(message, "\n"), message);
        return connection_blame(connection, error);
    }
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    error_set(error, "%s", primary);
    error_hint(error, "%s", hint == NULL ? "" : hint);
    /* Our own errors speak for themselves. */
    if (!result_has_sqlstate(result, "SD"))
        return connection_blame(connection, error);
    error->is_users_input = result_has_sqlstate(result, "SD005");
    return false;
}

static bool has_decrypted_bytes(PGconn *connection)
{
    const SSL *tls = PQsslStruct(connection, "OpenSSL");
    return tls != NULL && SSL_pending(tls) > 0;
}

/* libpq may take as little as 8 KiB of a TLS record, which can have 16. The rest has left the socket, so
 * poll() would never report it. */
bool connection_read(PGconn *connection)
{
    do {
        if (PQconsumeInput(connection) != 1)
            return false;
    } while (has_decrypted_bytes(connection));
    return true;
}

bool result_is_ok(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || status == PGRES_SINGLE_TUPLE;
}

const char *result_sqlstate(const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state == NULL ? "" : state;
}

bool result_has_sqlstate(const PGresult *result, const char *prefix)
{
    return strncmp(result_sqlstate(result), prefix, strlen(prefix)) == 0;
}

bool connection_is_pooled(const PGconn *connection, const char *backend_pid)
{
    return strtol(backend_pid, NULL, 10) != PQbackendPID(connection);
}

/* libpq names the database after the user if nothing else does, and that must stay the URL's user. */
static char *implied_database(const char *url)
{
    PQconninfoOption *written = PQconninfoParse(url, NULL);
    PQconninfoOption *defaults = PQconndefaults();
    const PQconninfoOption *lists[] = {written, defaults};
    const char *user = NULL;
    bool is_named = false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const PQconninfoOption *option = lists[i]; option != NULL && option->keyword != NULL; option++) {
            is_named |= option->val != NULL && (strings_equal(option->keyword, "dbname") ||
                                                strings_equal(option->keyword, "service"));
            user = user == NULL && strings_equal(option->keyword, "user") ? option->val : user;
        }
    }
    char *name = is_named ? NULL : string_copy(user);
    PQconninfoFree(written);
    PQconninfoFree(defaults);
    return name;
}

bool connection_open(const struct database_settings *settings, enum server_choice choice, PGconn **connection,
                     struct error *error)
{
    PGconn *opened = NULL;
    if (!search_server(&(struct search){.settings = settings, .choice = choice}, &opened, error)) {
        PQfinish(opened);
        return error->hint[0] == '\0' &&
               error_hint(error, "check database.url, and that the server is running");
    }
    *connection = opened;
    return true;
}

enum entry connection_open_as(const struct database_settings *settings, struct credentials credentials,
                              PGconn **connection, struct error *error)
{
    /* libpq would replace an empty name or password with the engine's own. */
    if (credentials.name[0] == '\0' || credentials.password[0] == '\0')
        return ENTRY_REFUSED;
    char *database = implied_database(settings->url);
    PGconn *opened = NULL;
    bool is_open = search_server(&(struct search){settings, SERVER_PREFER_PRIMARY, database, credentials},
                                 &opened, error);
    free(database);
    bool was_asked = PQconnectionUsedPassword(opened) != 0;
    if (is_open) {
        *connection = opened;
        return was_asked ? ENTRY_PROVED : ENTRY_TRUSTED;
    }
    /* There is no SQLSTATE here. In any language, two spaces follow the severity of what the server said, and
     * a connection that was merely lost has none. */
    bool was_answered = strstr(PQerrorMessage(opened), ":  ") != NULL;
    /* A limit may be applied after the password, and only its English wording tells it from a refusal. */
    bool is_full = strstr(PQerrorMessage(opened), "too many connections") != NULL ||
                   strstr(PQerrorMessage(opened), "too many clients") != NULL ||
                   strstr(PQerrorMessage(opened), "connection slots") != NULL;
    PQfinish(opened);
    if (is_full)
        return ENTRY_FULL;
    return was_asked && was_answered ? ENTRY_REFUSED : ENTRY_FAILED;
}
