#include "store/views.h"

#include <string.h>

#define MATCHES_ROUTE "($1::text is null or route = $1)"
/* Like the SQL functions, this accepts a key itself as well as its spelling. */
#define IS_GROUP "group_key = siding._spelling(siding._key($2))"
#define MATCHES_GROUP MATCHES_ROUTE " and ($2::text is null or " IS_GROUP ")"

const char EXPORTED_VIEWS[] = "parked_groups, parked_messages, failure_reasons, failure_variants, history, "
                              "drain_runs, files, activity, hot_spots or routes";

static const struct exported {
    const char *name;
    bool has_groups;
    const char *order;
} EXPORTS[] = {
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

bool view_read(struct session *session, const struct view *view, const struct view_filter *filter,
               struct rows *rows, struct error *error)
{
    /* A statement must use each of its parameters. */
    char *sql =
        string_format("with unused as (select $1::text, $2::text, $3::text, $4::bigint) select %s from %s",
                      filter->complete ? "*" : view->columns, view->rest);
    bool ok = session_query(session, sql,
                            ARGUMENTS(filter->route, filter->group_key, filter->state, NUMBER(filter->limit)),
                            rows, error);
    free(sql);
    return ok;
}

static const struct view VIEW_HOT_SPOTS = {
    "route, case kind when 'group' then 'hot group' else 'lopsided ' || kind end as finding, "
    "name, per_second, percent",
    "siding.hot_spots where " MATCHES_ROUTE " order by route, kind, per_second desc", NULL};

/* This gives the cause of each route's state, or else its last error. */
static const struct view VIEW_TROUBLES = {
    "route, case when cause is null then 'earlier error' else 'now ' || state end as trouble, "
    "case when cause is null then last_error_at else state_since end as time, "
    "coalesce(cause, last_error) as reason",
    "siding.routes where " MATCHES_ROUTE
    " and coalesce(cause, last_error) is not null order by cause is null, route",
    &VIEW_HOT_SPOTS};

const struct view VIEW_ROUTES = {
    "route, state, state_since as since, group_count as groups, message_count as messages, "
    "oldest_at, lag, "
    "(select string_agg(value || ' ' || key, ', ' order by key) from "
    "jsonb_each_text(dropped_by_reason)) as dropped, "
    "last_delivered_at, nullif(no_rows_count, 0) as no_rows",
    "siding.routes r, lateral (select coalesce(jsonb_agg(to_jsonb(h) - 'route' order by kind, "
    "per_second desc), '[]')"
    " from siding.hot_spots h where h.route = r.route) spots (hot_spots)"
    " where " MATCHES_ROUTE " order by route",
    &VIEW_TROUBLES};

bool view_knows_route(struct session *session, const char *route, bool *is_known, struct error *error)
{
    int64_t found = 0;
    bool ok = session_number(session, "select 1 where $1 = any (siding._visible_routes())", ARGUMENTS(route),
                             &found, error);
    *is_known = found > 0;
    return ok;
}

const struct view VIEW_GROUPS = {
    "route, group_key, state, message_count as messages, oldest_at, attempts, last_error, waiting_for",
    "siding.parked_groups where " MATCHES_GROUP " and ($3::text is null or state = $3)"
    " order by oldest_at, route, group_key limit $4",
    NULL};

const struct view VIEW_MESSAGES = {
    "id, position, received_at, attempts, edited, payload",
    "siding.parked_messages where route = $1 and " IS_GROUP " order by position limit $4", NULL};

const struct view VIEW_REASONS = {
    "route, group_count as groups, message_count as messages, oldest_at, reason",
    "siding.failure_reasons where " MATCHES_ROUTE " order by group_count desc, route, reason limit $4", NULL};

const struct view VIEW_HISTORY = {"occurred_at, actor, action, route, group_key, message_id, note, "
                                  "case when action like '%\\_file' then detail end as file",
                                  "(select * from siding.history where " MATCHES_GROUP
                                  " order by id desc limit $4) newest"
                                  " order by id",
                                  NULL};

const struct view VIEW_DRAIN_RUNS = {"*",
                                     "(select * from siding.drain_runs where " MATCHES_ROUTE
                                     " order by started_at desc limit $4) newest"
                                     " order by started_at",
                                     NULL};

const struct view VIEW_FILES = {"route, name, state, size, record_count as records, started_at, error",
                                "(select * from siding.files where " MATCHES_ROUTE
                                " order by started_at desc limit $4) newest"
                                " order by started_at",
                                NULL};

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

static const struct exported *find_export(const char *name)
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
    const struct exported *export = find_export(name);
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
