#include "store/views.h"

#include <string.h>

#define MATCHES_ROUTE "($1::text is null or route = $1)"
/* Like the SQL functions, this accepts a key itself as well as its spelling. */
#define IS_GROUP "group_key = siding._spelling(siding._key($2))"
#define MATCHES_GROUP MATCHES_ROUTE " and ($2::text is null or " IS_GROUP ")"

const char EXPORTED_VIEWS[] = "parked_groups, parked_messages, failure_reasons, failure_variants, history, "
                              "drain_runs, files, activity, hot_spots or routes";

static const struct export
{
    const char *name;
    bool has_groups;
    const char *order;
}
EXPORTS[] = {
    {"parked_groups", true, "route, oldest_at, group_key"},
    {"parked_messages", true, "route, group_key, position"},
    {"history", true, "id"},
    {"failure_reasons", false, "route, group_count desc, reason"},
    {"failure_variants", false, "route, reason, group_count desc, variant"},
    {"drain_runs", false, "started_at"},
    {"files", false, "started_at"},
    {"activity", false, "route, minute"},
    {"hot_spots", false, "route, kind, per_second desc"},
    {"routes", false, "route"},
};

/* `rest` follows FROM. Its parameters are the route, the group, the state and the limit. */
static bool query(struct session *session, const struct view_filter *filter, const char *columns,
                  const char *rest, struct rows *rows, struct error *error)
{
    /* A statement must use each of its parameters. */
    char *sql =
        string_format("with unused as (select $1::text, $2::text, $3::text, $4::bigint) select %s from %s",
                      filter->complete ? "*" : columns, rest);
    bool ok = session_query(session, sql,
                            ARGUMENTS(filter->route, filter->group_key, filter->state, NUMBER(filter->limit)),
                            rows, error);
    free(sql);
    return ok;
}

bool view_routes(struct session *session, const struct view_filter *filter, struct rows *rows,
                 struct error *error)
{
    return query(session, filter,
                 "route, state, state_since as since, group_count as groups, message_count as messages, "
                 "oldest_at, lag, "
                 "(select string_agg(value || ' ' || key, ', ' order by key) from "
                 "jsonb_each_text(dropped_by_reason)) as dropped, "
                 "last_delivered_at, nullif(no_rows_count, 0) as no_rows",
                 "siding.routes r, lateral (select coalesce(jsonb_agg(to_jsonb(h) - 'route' order by kind, "
                 "per_second desc), '[]')"
                 " from siding.hot_spots h where h.route = r.route) spots (hot_spots)"
                 " where " MATCHES_ROUTE " order by route",
                 rows, error);
}

bool view_troubles(struct session *session, const struct view_filter *filter, struct rows *rows,
                   struct error *error)
{
    return query(session, filter,
                 "route, case when cause is null then 'earlier error' else 'now ' || state end as trouble, "
                 "case when cause is null then last_error_at else state_since end as time, "
                 "coalesce(cause, last_error) as reason",
                 "siding.routes where " MATCHES_ROUTE
                 " and coalesce(cause, last_error) is not null order by cause is null, route",
                 rows, error);
}

bool view_hot_spots(struct session *session, const struct view_filter *filter, struct rows *rows,
                    struct error *error)
{
    return query(session, filter,
                 "route, case kind when 'group' then 'hot group' else 'lopsided ' || kind end as finding, "
                 "name, per_second, percent",
                 "siding.hot_spots where " MATCHES_ROUTE " order by route, kind, per_second desc", rows,
                 error);
}

bool view_knows_route(struct session *session, const char *route, bool *is_known, struct error *error)
{
    struct rows found = {0};
    bool ok = session_query(session, "select 1 where $1 = any (siding._visible_routes())", ARGUMENTS(route),
                            &found, error);
    *is_known = rows_count(&found) > 0;
    rows_deinit(&found);
    return ok;
}

bool view_groups(struct session *session, const struct view_filter *filter, struct rows *rows,
                 struct error *error)
{
    return query(
        session, filter,
        "route, group_key, state, message_count as messages, oldest_at, attempts, last_error, waiting_for",
        "siding.parked_groups where " MATCHES_GROUP " and ($3::text is null or state = $3)"
        " order by oldest_at, route, group_key limit $4",
        rows, error);
}

bool view_messages(struct session *session, const struct view_filter *filter, struct rows *rows,
                   struct error *error)
{
    return query(session, filter, "id, position, received_at, attempts, edited, payload",
                 "siding.parked_messages where route = $1 and " IS_GROUP " order by position limit $4", rows,
                 error);
}

bool view_reasons(struct session *session, const struct view_filter *filter, struct rows *rows,
                  struct error *error)
{
    return query(
        session, filter, "route, group_count as groups, message_count as messages, oldest_at, reason",
        "siding.failure_reasons where " MATCHES_ROUTE " order by group_count desc, route, reason limit $4",
        rows, error);
}

bool view_history(struct session *session, const struct view_filter *filter, struct rows *rows,
                  struct error *error)
{
    return query(session, filter, "occurred_at, actor, action, route, group_key, message_id, note",
                 "(select * from siding.history where " MATCHES_GROUP " order by id desc limit $4) newest"
                 " order by id",
                 rows, error);
}

bool view_drain_runs(struct session *session, const struct view_filter *filter, struct rows *rows,
                     struct error *error)
{
    return query(session, filter, "*",
                 "(select * from siding.drain_runs where " MATCHES_ROUTE
                 " order by started_at desc limit $4) newest"
                 " order by started_at",
                 rows, error);
}

bool view_files(struct session *session, const struct view_filter *filter, struct rows *rows,
                struct error *error)
{
    return query(session, filter, "route, name, state, size, record_count as records, started_at, error",
                 "(select * from siding.files where " MATCHES_ROUTE
                 " order by started_at desc limit $4) newest"
                 " order by started_at",
                 rows, error);
}

bool view_message(struct session *session, const char *message_id, struct rows *rows, struct error *error)
{
    if (!session_query(session, "select * from siding.parked_messages where id = $1::bigint",
                       ARGUMENTS(message_id), rows, error))
        return false;
    if (rows_count(rows) == 1)
        return true;
    error_set(error, "message %s is not parked", message_id);
    return error_hint(error, "it may have been delivered or skipped: see siding history");
}

static const struct export *find_export(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(EXPORTS); i++) {
        if (strcmp(EXPORTS[i].name, name) == 0)
            return &EXPORTS[i];
    }
    return NULL;
}

bool view_is_exported(const char *name)
{
    return find_export(name) != NULL;
}

bool view_export(struct session *session, const char *name, const struct view_filter *filter, rows_fn *take,
                 void *context, struct error *error)
{
    const struct export *export = find_export(name);
    if (filter->group_key != NULL && !export->has_groups) {
        error_set(error, "%s has no groups to choose from", name);
        error->is_users_input = true;
        return false;
    }
    char *sql = string_format("select * from siding.%s where %s order by %s", export->name,
                              export->has_groups ? MATCHES_GROUP : MATCHES_ROUTE " and $2::text is null",
                              export->order);
    /* The transaction ends with the session. The setting is local to it, as a pooler requires. */
    bool ok = session_script(session, "begin read only; set local datestyle = 'ISO'", error) &&
              session_stream(session, sql, ARGUMENTS(filter->route, filter->group_key), take, context, error);
    free(sql);
    return ok;
}
