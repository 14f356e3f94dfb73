#include "store/import_store.h"

#include "base/memory.h"
#include "postgres/connection.h"
#include "store/session.h"

enum {
    COPY_BYTES = 1024 * 1024,
    STAGED_COLUMNS = 12,
    PARK_TRIES = 10,
};

/* No transaction here lasts longer than one statement, and only the parking touches the engine's rows. */
static const char SET_UP[] =
    "set search_path = pg_catalog, pg_temp; set statement_timeout = 0; set idle_session_timeout = 0;"
    "set lock_timeout = '5s'; set jit = off;"
    "create temporary table staged ("
    "    id bigint generated always as identity primary key, identity uuid, key_hash bytea, group_key bytea,"
    "    topic bytea, partition integer, \"offset\" bigint, timestamp_ms bigint, key bytea, headers bytea,"
    "    body bytea, error text, response text)";

static const char COPY[] =
    "copy pg_temp.staged (identity, key_hash, group_key, topic, partition, \"offset\","
    "    timestamp_ms, key, headers, body, error, response) from stdin (format binary)";

static const char FIND_PARKED[] = "create temporary table parked as select * from siding._import_parked($1)";

static const char FIND_REPEATS[] = "create temporary table repeats as"
                                   " select siding._import_repeats($1, array_agg(identity)) as identity from "
                                   "pg_temp.staged group by id / 10000";

/* Within a partition only offsets are to be trusted, so a record's time is the latest of those up to it in
 * its group. That orders it among other partitions, and is the same in a second run. A batch has at most 512
 * messages, or 4 MiB and one more. */
static const char SORT[] =
    "analyze pg_temp.staged (identity, key_hash); analyze pg_temp.parked; analyze pg_temp.repeats;"
    "create temporary table plan as"
    " with once as ("
    "     select distinct on (identity) id, identity, key_hash, topic, partition, \"offset\", timestamp_ms,"
    "            group_key = '' as lacks_key, coalesce(octet_length(key), 0)::bigint + octet_length(headers)"
    "                                         + coalesce(octet_length(body), 0) as size"
    "     from pg_temp.staged order by identity, id desc"
    " ), timed as ("
    "     select *, min(timestamp_ms) over (partition by key_hash) as group_ms,"
    "            max(timestamp_ms) over (partition by key_hash, topic, partition order by \"offset\") as "
    "order_ms"
    "     from once"
    " ), placed as ("
    "     select *, sum(greatest(size, 8192)) over (order by group_ms, key_hash, order_ms, topic, partition,"
    "                                                        \"offset\", id)::bigint as place"
    "     from timed t where not exists (select from pg_temp.repeats r where r.identity = t.identity)"
    " )"
    " select p.id, p.key_hash, p.lacks_key, p.size, p.place, k.identity is not null as is_parked,"
    "        dense_rank() over (order by (p.place - 1) / 4194304) as batch"
    " from placed p left join (select distinct identity from pg_temp.parked) k using (identity);"
    "create index on pg_temp.plan (batch); analyze pg_temp.plan";

static const char SUM_UP[] =
    "select count(*), coalesce(sum(size), 0), count(distinct key_hash), count(distinct k.key_hash),"
    "       count(*) filter (where lacks_key), (select coalesce(max(batch), 0) from pg_temp.plan),"
    "       (select count(*) from pg_temp.parked), (select coalesce(sum(size), 0) from pg_temp.parked)"
    " from pg_temp.plan left join (select distinct key_hash from pg_temp.parked) k using (key_hash)"
    " where not is_parked";

static const char PARK[] =
    "select (i).* from ("
    "     select siding._import($1, $2, $3, $4, array_agg(is_parked order by place),"
    "                array_agg(group_key order by place), array_agg(identity order by place),"
    "                array_agg(topic order by place), array_agg(partition order by place),"
    "                array_agg(\"offset\" order by place), array_agg(timestamp_ms order by place),"
    "                array_agg(key order by place), array_agg(headers order by place),"
    "                array_agg(body order by place), array_agg(error order by place),"
    "                array_agg(response order by place), $5, $6) as i"
    "     from (select p.is_parked, p.place, s.*"
    "           from pg_temp.plan p, lateral (select * from pg_temp.staged where id = p.id limit 1) s"
    "           where p.batch = $7) batch"
    "     offset 0) called";

struct import_store {
    PGconn *connection;
    PGresult *result; /* of the last statement */
    const struct route_settings *route;
    struct buffer rows; /* in COPY's binary format, not yet sent */
};

static bool take_result(struct import_store *store, PGresult *result, struct error *error)
{
    PQclear(store->result);
    store->result = result;
    return result_is_ok(result) || connection_error(store->connection, result, error);
}

static bool query(struct import_store *store, const char *sql, struct arguments arguments,
                  struct error *error)
{
    return take_result(
        store,
        PQexecParams(store->connection, sql, (int)arguments.count, NULL, arguments.items, NULL, NULL, 0),
        error);
}

static bool script(struct import_store *store, const char *sql, struct error *error)
{
    return take_result(store, PQexec(store->connection, sql), error);
}

static int64_t number_at(const struct import_store *store, int column)
{
    return strtoll(PQgetvalue(store->result, 0, column), NULL, 10);
}

/* A pooler would hide the temporary tables from us, and keep them, with their payloads, for others. */
static bool check_is_direct(struct import_store *store, struct error *error)
{
    bool ok = query(store, "select pg_backend_pid()", NO_ARGUMENTS, error);
    if (ok && connection_is_pooled(store->connection, PQgetvalue(store->result, 0, 0))) {
        error_set(error, "database.url leads to a pooler, and an import needs a session of its own");
        ok = error_hint(error, "for this command, let database.url name PostgreSQL itself");
        error->is_users_input = true;
    }
    return ok;
}

/* Two imports could each park a part of a group, and mix their orders. The first number is "impo" in ASCII.
 */
static bool lock_route(struct import_store *store, struct error *error)
{
    bool ok = query(store, "select pg_advisory_lock(1768779887, hashtext($1))", ARGUMENTS(store->route->name),
                    error);
    if (result_has_sqlstate(store->result, "55P03")) {
        error_set(error, "another import of route \"%s\" is running", store->route->name);
        error_hint(error, "run this one when it has ended");
    }
    return ok;
}

bool import_store_open(const struct database_settings *settings, const struct route_settings *route,
                       bool dry_run, struct import_store **store, struct error *error)
{
    struct import_store *opened = *store = NEW(struct import_store);
    opened->route = route;
    return connection_open(settings, SERVER_WRITABLE, &opened->connection, error) &&
           check_is_direct(opened, error) && script(opened, SET_UP, error) &&
           (dry_run || lock_route(opened, error));
}

void import_store_free(struct import_store *store)
{
    if (store == NULL)
        return;
    PQclear(store->result);
    PQfinish(store->connection);
    buffer_deinit(&store->rows);
    free(store);
}

static bool send_rows(struct import_store *store, struct error *error)
{
    /* The zeros that follow mean no flags and no extension. */
    static const char start[19] = "PGCOPY\n\377\r\n";
    PGconn *connection = store->connection;
    PGresult *result = PQexec(connection, COPY);
    if (PQresultStatus(result) != PGRES_COPY_IN)
        return take_result(store, result, error);
    PQclear(result);
    buffer_append(&store->rows, "\377\377", 2);
    bool was_sent = PQputCopyData(connection, start, sizeof start) == 1 &&
                    PQputCopyData(connection, buffer_string(&store->rows), (int)store->rows.size) == 1 &&
                    PQputCopyEnd(connection, NULL) == 1;
    buffer_clear(&store->rows);
    return was_sent ? take_result(store, PQgetResult(connection), error)
                    : connection_error(connection, NULL, error);
}

static void append_field(struct buffer *rows, struct bytes value)
{
    buffer_append_u32(rows, value.data == NULL ? UINT32_MAX : (uint32_t)value.size);
    buffer_append_bytes(rows, value);
}

bool import_store_stage(struct import_store *store, const struct message *message,
                        const struct failure *failure, struct error *error)
{
    struct buffer *rows = &store->rows;
    buffer_append(rows, (const uint8_t[]){0, STAGED_COLUMNS}, 2);
    append_field(rows, (struct bytes){message->identity.bytes, sizeof message->identity.bytes});
    append_field(rows, digest_bytes(&message->group_hash));
    append_field(rows, message->group);
    append_field(rows, message->topic);
    buffer_append_u32(rows, sizeof(int32_t));
    buffer_append_u32(rows, (uint32_t)message->partition);
    buffer_append_u32(rows, sizeof(int64_t));
    buffer_append_u64(rows, (uint64_t)message->offset);
    buffer_append_u32(rows, sizeof(int64_t));
    buffer_append_u64(rows, (uint64_t)message->timestamp_ms);
    append_field(rows, message->key);
    append_field(rows, message->headers);
    append_field(rows, message->body);
    append_field(rows, bytes_of_string(failure->error));
    append_field(rows, bytes_of_string(failure->response));
    return rows->size < COPY_BYTES || send_rows(store, error);
}

bool import_store_plan(struct import_store *store, struct import_plan *plan, struct error *error)
{
    bool ok = send_rows(store, error) &&
              query(store, FIND_PARKED, ARGUMENTS(store->route->stored_name), error) &&
              query(store, FIND_REPEATS, ARGUMENTS(store->route->stored_name), error) &&
              script(store, SORT, error) && query(store, SUM_UP, NO_ARGUMENTS, error);
    if (ok)
        *plan = (struct import_plan){number_at(store, 0), number_at(store, 1), number_at(store, 2),
                                     number_at(store, 3), number_at(store, 4), number_at(store, 5),
                                     number_at(store, 6), number_at(store, 7)};
    return ok;
}

bool import_store_park(struct import_store *store, int64_t batch, struct import_run *run, struct error *error)
{
    bool ok = false;
    bool may_retry = true;
    for (int tries = 0; may_retry && tries < PARK_TRIES; tries++) {
        ok = query(store, PARK,
                   ARGUMENTS(NUMBER(run->route_id), store->route->grouping.spelling, run->topic, run->note,
                             NUMBER(run->history_id), NUMBER(run->parked), NUMBER(batch)),
                   error);
        if (ok) {
            run->history_id = number_at(store, 0);
            run->parked = number_at(store, 1);
        }
        may_retry =
            result_has_sqlstate(store->result, "40P01") || result_has_sqlstate(store->result, "55P03");
    }
    return ok;
}
