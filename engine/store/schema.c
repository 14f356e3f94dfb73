#include "store/schema.h"

#include "base/digest.h"
#include "store/scripts.h"

#include <string.h>

enum {
    SERVER_VERSION_MIN = 140000,
    DEADLOCKS_MAX = 10,
};

/* The lock's number is "siding" in ASCII. Waiting for another migration may take long, so the timeout is set
 * afterwards. */
static const char BEGIN[] = "begin isolation level read committed;"
                            "select pg_advisory_xact_lock(126900789145191);"
                            "set local lock_timeout = '10s';"
                            "set local search_path = pg_catalog, pg_temp;";

/* IF NOT EXISTS would need the right to create a schema, even where an administrator has made this one. */
static const char BOOTSTRAP[] =
    "do $$ begin if to_regnamespace('siding') is null then create schema siding; end if; end $$;"
    "create table siding._schema (version integer not null, oldest_compatible integer not null,"
    "                             definitions_digest text not null);"
    "insert into siding._schema values (0, 0, '');";

/* Development builds after 0.1.0 gave the versions from 7 on another meaning. All that are not too new lack
 * this type. */
static const char READ_VERSION[] =
    "select version, oldest_compatible, definitions_digest,"
    " version > 6 and to_regtype('siding._source_traits') is null from siding._schema";

struct installed {
    size_t version; /* 0: none */
    size_t oldest_compatible;
    bool same_definitions;
};

static size_t number_in(const struct rows *rows, size_t column)
{
    return strtoul(rows_cell(rows, 0, column), NULL, 10);
}

static bool is(const struct rows *rows, size_t column, const char *text)
{
    return strcmp(rows_cell(rows, 0, column), text) == 0;
}

static struct digest_hex definitions_digest(void)
{
    struct bytes *texts = memory_zeroed(DEFINITIONS.count, sizeof *texts);
    for (size_t i = 0; i < DEFINITIONS.count; i++)
        texts[i] = bytes_of_string(DEFINITIONS.items[i].text);
    struct digest digest = digest_of_parts(texts, DEFINITIONS.count);
    free(texts);
    return digest_hex(digest, sizeof digest.bytes);
}

static bool judge_server(const struct rows *server, struct error *error)
{
    if (number_in(server, 0) < SERVER_VERSION_MIN)
        return error_set(error, "the database runs PostgreSQL %zu, and Siding needs 14 or later",
                         number_in(server, 0) / 10000);
    if (!is(server, 1, "UTF8")) {
        error_set(error, "the database's encoding is %s, which cannot show every message",
                  rows_cell(server, 0, 1));
        return error_hint(error,
                          "use a database made with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0");
    }
    if (!is(server, 2, "read committed")) {
        error_set(error, "this login's transactions are %s by default", rows_cell(server, 0, 2));
        return error_hint(error, "run ALTER ROLE ... SET default_transaction_isolation = 'read committed'");
    }
    return true;
}

static bool read_version(struct session *session, struct installed *installed, struct error *error)
{
    struct rows rows = {0};
    bool ok = session_query(session, READ_VERSION, NO_ARGUMENTS, &rows, error);
    if (ok && rows_count(&rows) != 1)
        ok = error_set(error, "siding._schema must have exactly one row");
    if (ok && is(&rows, 3, "true")) {
        error_set(error,
                  "schema siding was made by a development build, and no release can use or upgrade it");
        ok = error_hint(error, "use a new database, or a backup that a release made");
    }
    if (ok)
        *installed = (struct installed){number_in(&rows, 0), number_in(&rows, 1),
                                        is(&rows, 2, definitions_digest().text)};
    rows_deinit(&rows);
    return ok;
}

static bool read_installed(struct session *session, struct installed *installed, struct error *error)
{
    *installed = (struct installed){0};
    struct rows server = {0};
    bool ok =
        session_query(
            session,
            "select current_setting('server_version_num'), current_setting('server_encoding'),"
            "       current_setting('default_transaction_isolation'),"
            "       exists (select from pg_tables where (schemaname, tablename) = ('siding', '_schema'))",
            NO_ARGUMENTS, &server, error) &&
        judge_server(&server, error) && (is(&server, 3, "false") || read_version(session, installed, error));
    rows_deinit(&server);
    if (ok && installed->oldest_compatible > MIGRATIONS.count) {
        error_set(error, "schema siding is at version %zu, too new for this binary, which knows version %zu",
                  installed->version, MIGRATIONS.count);
        return error_hint(error,
                          "upgrade Siding, or use a new database if a development build made this one");
    }
    return ok;
}

static bool needs_migration(const struct installed *installed)
{
    return installed->version < MIGRATIONS.count ||
           (installed->version == MIGRATIONS.count && !installed->same_definitions);
}

bool schema_check_server(struct session *session, bool *is_current, struct error *error)
{
    struct installed installed;
    if (!read_installed(session, &installed, error))
        return false;
    *is_current = installed.version >= MIGRATIONS.count;
    return true;
}

bool schema_check(struct session *session, struct error *error)
{
    bool is_current = false;
    if (!schema_check_server(session, &is_current, error))
        return false;
    if (is_current)
        return true;
    error_set(error, "schema siding is missing from the database, or older than this binary");
    return error_hint(error, "run siding migrate");
}

static bool run_scripts(struct session *session, const struct scripts *scripts, size_t first, bool dry_run,
                        struct rows *applied, struct error *error)
{
    for (size_t i = first; i < scripts->count; i++) {
        if (!dry_run && !session_script(session, scripts->items[i].text, error))
            return error_prefix(error, "%s", scripts->items[i].path);
        rows_add_take(applied, string_copy(scripts->items[i].path));
    }
    return true;
}

/* A binary that knows fewer migrations than `oldest_compatible` refuses the schema. */
static bool write_version(struct session *session, struct error *error)
{
    struct digest_hex digest = definitions_digest();
    return session_query(
        session, "update siding._schema set version = $1, oldest_compatible = $1, definitions_digest = $2",
        ARGUMENTS(NUMBER((int64_t)MIGRATIONS.count), digest.text), NULL, error);
}

/* This runs even if nothing was migrated, because an administrator may have created the roles since. */
static bool set_up_roles(struct session *session, struct error *warning, struct error *error)
{
    struct rows missing = {0};
    bool ok = session_query(session, "select siding._set_up_roles()", NO_ARGUMENTS, &missing, error);
    if (ok && rows_cell(&missing, 0, 0) != NULL) {
        error_set(warning, "this login may not create roles, and these are missing: %s",
                  rows_cell(&missing, 0, 0));
        error_hint(warning,
                   "to use them, have an administrator CREATE ROLE each, and run siding migrate again");
    }
    rows_deinit(&missing);
    return ok;
}

/* A dry run runs no script, so it has to ask whether the login could. */
static bool check_may_migrate(struct session *session, struct error *error)
{
    static const char sql[] =
        "select current_user, coalesce("
        "    (select pg_has_role(tableowner, 'usage') from pg_tables where (schemaname, tablename) = "
        "('siding', '_schema')),"
        "    (select has_schema_privilege(oid, 'create') from pg_namespace where nspname = 'siding'),"
        "    has_database_privilege(current_database(), 'create'))";
    struct rows rights = {0};
    bool ok = session_query(session, sql, NO_ARGUMENTS, &rights, error);
    if (ok && !is(&rights, 1, "true")) {
        error_set(error, "permission denied: the login %s may not create or change schema siding",
                  rows_cell(&rights, 0, 0));
        ok = error_hint(error, "use the schema's owner, or at first a login that may create it");
    }
    rows_deinit(&rights);
    return ok;
}

static bool try_to_migrate(struct session *session, bool dry_run, struct rows *applied, struct error *warning,
                           struct error *error)
{
    struct installed installed;
    rows_add_column(applied, "script", COLUMN_TEXT);
    if (!session_script(session, BEGIN, error) || !read_installed(session, &installed, error))
        return false;
    if (needs_migration(&installed)) {
        bool ok = (dry_run ? check_may_migrate(session, error)
                           : installed.version > 0 || session_script(session, BOOTSTRAP, error)) &&
                  run_scripts(session, &MIGRATIONS, installed.version, dry_run, applied, error) &&
                  run_scripts(session, &DEFINITIONS, 0, dry_run, applied, error) &&
                  (dry_run || write_version(session, error));
        if (!ok)
            return false;
    }
    return (dry_run || set_up_roles(session, warning, error)) && session_script(session, "commit", error);
}

/* Running processes lock views in another order than the scripts do, and PostgreSQL may end either side. */
bool schema_migrate(struct session *session, bool dry_run, struct rows *applied, struct error *warning,
                    struct error *error)
{
    for (int deadlocks = 0; !try_to_migrate(session, dry_run, applied, warning, error); deadlocks++) {
        if (deadlocks == DEADLOCKS_MAX || session_is_broken(session) ||
            strcmp(session_sqlstate(session), "40P01") != 0 || !session_script(session, "rollback", error))
            return false;
        rows_deinit(applied);
    }
    return true;
}
