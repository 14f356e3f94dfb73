#include "connectors/pull/row_query.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* As session_describe gives them. */
enum {
    COLUMN_NAME,
    COLUMN_TYPE,
    COLUMN_TABLE,
    COLUMN_PLACE
};

enum {
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
};

static long long number_at(const struct rows *rows, size_t row, size_t column)
{
    return strtoll(rows_cell(rows, row, column), NULL, 10);
}

static void append_column(struct buffer *sql, const char *name)
{
    buffer_append_string(sql, "pulled.\"");
    for (const char *at = name; *at != '\0'; at++)
        buffer_append(sql, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    buffer_append_byte(sql, '"');
}

/* A column in a form whose text stays the same when the time zone or a number's scale changes. */
static void append_identity(struct buffer *sql, const struct rows *columns, size_t column)
{
    long long type = number_at(columns, column, COLUMN_TYPE);
    buffer_append_string(sql, type == OID_NUMERIC ? "trim_scale(" : "(");
    append_column(sql, rows_cell(columns, column, COLUMN_NAME));
    buffer_append_string(sql, type == OID_TIMESTAMPTZ ? " at time zone 'UTC')::text" : ")::text");
}

static size_t count_named(const struct rows *columns, const char *name, size_t *last)
{
    size_t count = 0;
    for (size_t i = 0; i < rows_count(columns); i++) {
        if (strcmp(rows_cell(columns, i, COLUMN_NAME), name) == 0) {
            count++;
            *last = i;
        }
    }
    return count;
}

/* Finds the column of the result that is this one of the table, and that has a name of its own. */
static bool find_from_table(const struct rows *columns, long long table, long long place, size_t *found)
{
    for (size_t i = 0; i < rows_count(columns); i++) {
        if (number_at(columns, i, COLUMN_TABLE) == table && number_at(columns, i, COLUMN_PLACE) == place &&
            count_named(columns, rows_cell(columns, i, COLUMN_NAME), found) == 1)
            return true;
    }
    return false;
}

/* Whether the query ends in an ORDER BY, and does not merely have one between parentheses. */
static bool has_own_order(const char *query)
{
    int depth = 0;
    for (size_t i = strlen(query); i-- > 1;) {
        depth += (query[i] == ')') - (query[i] == '(');
        if (depth != 0 || strncasecmp(query + i, "order", strlen("order")) != 0)
            continue;
        const char *after = query + i + strlen("order");
        if (isspace((unsigned char)*after) &&
            strncasecmp(after + strspn(after, " \t\r\n"), "by", strlen("by")) == 0)
            return true;
    }
    return false;
}

static bool is_number(long long type)
{
    return type == OID_INT2 || type == OID_INT4 || type == OID_INT8 || type == OID_NUMERIC;
}

/* Sets the query's key, and what orders the rows that share a watermark, which a sort would otherwise
 * shuffle. A key that ends in a number is taken to count upwards. A text or a UUID says less than the order
 * in which the rows are found. `places` are those of the table's primary key, with spaces between them. */
static void find_key(struct row_query *query, const struct rows *columns, long long table, const char *places)
{
    struct buffer identities = {0};
    struct buffer values = {0};
    size_t column = 0;
    bool is_selected = places != NULL && *places != '\0';
    for (char *end = NULL; is_selected && *places != '\0'; places = end) {
        is_selected = find_from_table(columns, table, strtoll(places, &end, 10), &column);
        if (!is_selected)
            break;
        const char *comma = values.size == 0 ? "" : ", ";
        buffer_append_string(&identities, comma);
        append_identity(&identities, columns, column);
        buffer_append_string(&values, comma);
        append_column(&values, rows_cell(columns, column, COLUMN_NAME));
    }
    query->key = is_selected ? string_format("row(%s)::text", buffer_string(&identities)) : NULL;
    bool counts = is_selected && is_number(number_at(columns, column, COLUMN_TYPE));
    query->tie_break = counts && !has_own_order(query->settings->query)
                           ? string_format("row(%s)", buffer_string(&values))
                           : string_copy("row_number() over ()");
    buffer_deinit(&identities);
    buffer_deinit(&values);
}

/* Where the key tells rows apart, the checksum leaves their content out, so that an edit costs nothing. */
static char *hash_of(const struct row_query *query, const struct rows *columns, long long table)
{
    bool needs_content = query->key == NULL || query->settings->changed_rows == CHANGED_ROWS_SEND;
    for (size_t i = 0; i < rows_count(columns); i++)
        needs_content |=
            number_at(columns, i, COLUMN_TABLE) != 0 && number_at(columns, i, COLUMN_TABLE) != table;
    return string_format("(hashtextextended((%s || %s) collate \"C\", 0) & %" PRId64 ")",
                         query->watermark_identity, needs_content ? "row(pulled.*)::text" : query->key,
                         CHECKSUM_MASK);
}

static const char *name_type(long long type, const char *own_name)
{
    if (is_number(type))
        return "number";
    return type == OID_TEXT || type == OID_VARCHAR || type == OID_BPCHAR ? "text" : own_name;
}

static bool read_catalog(struct row_query *query, const struct rows *columns, size_t column,
                         struct error *error)
{
    static const char sql[] =
        "select format_type($1, null), a.attrelid::regclass::text, quote_ident(a.attname),"
        "       (select array_to_string(conkey, ' ') from pg_constraint where conrelid = $2 and contype = "
        "'p')"
        " from (select) one_row"
        " left join pg_attribute a on a.attrelid = $2::oid and a.attnum = $3 and not a.attnotnull";
    struct rows facts = {0};
    bool ok = session_query(query->session, sql,
                            ARGUMENTS(rows_cell(columns, column, COLUMN_TYPE),
                                      rows_cell(columns, column, COLUMN_TABLE),
                                      rows_cell(columns, column, COLUMN_PLACE)),
                            &facts, error);
    if (ok) {
        long long type = number_at(columns, column, COLUMN_TYPE);
        long long table = number_at(columns, column, COLUMN_TABLE);
        query->type_name = string_copy(name_type(type, rows_cell(&facts, 0, 0)));
        query->watermark_is_integer = type == OID_INT2 || type == OID_INT4 || type == OID_INT8;
        query->table = string_copy(rows_cell(&facts, 0, 1));
        query->table_column = string_copy(rows_cell(&facts, 0, 2));
        find_key(query, columns, table, rows_cell(&facts, 0, 3));
        query->hash = hash_of(query, columns, table);
    }
    rows_deinit(&facts);
    return ok;
}

/* Runs a statement about `start`, and takes `sql`. Release `first_cell` with free(). */
static bool ask(const struct row_query *query, char *sql, char **first_cell, struct error *error)
{
    struct rows rows = {0};
    bool ok = session_query(query->session, sql, ARGUMENTS(query->settings->start), &rows, error);
    *first_cell = ok ? string_copy(rows_cell(&rows, 0, 0)) : NULL;
    rows_deinit(&rows);
    free(sql);
    return ok;
}

static bool find_origin(struct row_query *query, long long type, struct error *error)
{
    if (type == OID_DATE || type == OID_TIMESTAMP || type == OID_TIMESTAMPTZ)
        return ask(query, string_format("select $1::%s::text", query->type_name), &query->origin, error);
    query->origin = string_copy(query->settings->start);
    return true;
}

static bool describe(struct row_query *query, struct error *error)
{
    const char *name = query->settings->watermark;
    char *sql = string_format("select * from %s pulled limit 0", query->subquery);
    struct rows columns = {0};
    size_t column = 0;
    bool ok =
        session_describe(query->session, sql, ARGUMENTS(query->settings->start), &columns, error) &&
        (count_named(&columns, name, &column) == 1 ||
         error_set(error, "the query must return one column that is named \"%s\", as watermark says", name));
    if (ok) {
        struct buffer plain = {0};
        struct buffer identity = {0};
        append_column(&plain, name);
        append_identity(&identity, &columns, column);
        query->watermark = (char *)plain.data;
        query->watermark_identity = (char *)identity.data;
    }
    ok = ok && read_catalog(query, &columns, column, error) &&
         find_origin(query, number_at(&columns, column, COLUMN_TYPE), error);
    rows_deinit(&columns);
    free(sql);
    return ok;
}

static bool check_has_no_limit(const struct row_query *query, struct error *error)
{
    char *top_node = NULL;
    bool ok = ask(query, string_format("explain (costs off) %s", query->subquery), &top_node, error) &&
              (!strings_equal(top_node, "Limit") ||
               error_set(error, "the query has a LIMIT, which hides rows that tie or commit late; remove it, "
                                "since a pull commits in portions by itself, or set recheck_rows: 0"));
    free(top_node);
    return ok;
}

bool row_query_open(struct row_query *query, const struct pull_settings *settings,
                    bool (*go_on)(void *context), void *context, struct error *error)
{
    struct bytes text = text_trim(bytes_of_string(settings->sql.query));
    text.size -= text.data[text.size - 1] == ';';
    query->settings = &settings->sql;
    query->subquery = string_format("(%.*s\n)", (int)text.size, (const char *)text.data);

    const struct database_settings database = {settings->sql.url, settings->timeout_ms};
    if (!session_open_to(&database, SERVER_ANY, &query->session, error))
        return error_hint(error, "check source.pull.sql.url, and that the server is running");
    session_set_timeout(query->session, settings->timeout_ms);
    session_set_patience(query->session, go_on, context);
    /* A watermark must read back as the same value. Compiling a statement would take longer than running it.
     */
    static const char prepare[] =
        "select set_config('datestyle', 'iso', true), set_config('jit', 'off', true),"
        "       set_config('extra_float_digits', '1', true)";
    return session_query(query->session, "begin isolation level repeatable read read only", NO_ARGUMENTS,
                         NULL, error) &&
           session_query(query->session, prepare, NO_ARGUMENTS, NULL, error) && describe(query, error) &&
           (settings->sql.recheck_rows == 0 || check_has_no_limit(query, error));
}

void row_query_deinit(struct row_query *query)
{
    session_free(query->session);
    char *texts[] = {query->type_name,          query->origin,   query->subquery, query->watermark,
                     query->watermark_identity, query->key,      query->hash,     query->table,
                     query->table_column,       query->tie_break};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
}

bool row_query_check_nulls(const struct row_query *query, bool has_seen_one, struct error *error)
{
    if (query->settings->waits_for_nulls)
        return true;
    struct rows rows = {0};
    bool ok = true;
    if (!has_seen_one && query->table != NULL) {
        char *sql =
            string_format("select 1 from %s where %s is null limit 1", query->table, query->table_column);
        ok = session_query(query->session, sql, NO_ARGUMENTS, &rows, error);
        has_seen_one = ok && rows_count(&rows) > 0;
        free(sql);
    }
    rows_deinit(&rows);
    if (!has_seen_one)
        return ok;
    return error_set(
        error,
        "%s has rows whose watermark \"%s\" is null, and those cannot be pulled; give them a value, "
        "or set null_watermark: wait if each will get one when it is due",
        query->table == NULL ? "the query" : query->table, query->settings->watermark);
}

/* Watermarks are passed as parameters without a type, so the source reads each as its column's. */
struct statement {
    const struct row_query *query;
    struct buffer sql;
    ARRAY_OF(const char *) arguments;
};

/* `after` is what the user's query gets as $1, or NULL for the start. */
static struct statement statement_after(const struct row_query *query, const char *after)
{
    struct statement statement = {.query = query};
    *ARRAY_PUSH(statement.arguments) = after == NULL ? query->origin : after;
    return statement;
}

static struct arguments arguments_of(const struct statement *statement)
{
    return (struct arguments){statement->arguments.items, statement->arguments.count};
}

static void statement_deinit(struct statement *statement)
{
    buffer_deinit(&statement->sql);
    free((void *)statement->arguments.items);
}

static void append_comparison(struct statement *statement, const char *before, const char *sign,
                              const char *value)
{
    *ARRAY_PUSH(statement->arguments) = value;
    buffer_append_format(&statement->sql, " %s %s %s $%zu", before, statement->query->watermark, sign,
                         statement->arguments.count);
}

/* Appends a binary search for the index of a row's range. */
// NOLINTNEXTLINE(misc-no-recursion): each call halves the ranges
static void append_range_index(struct statement *statement, struct span span, size_t first, size_t last)
{
    if (first == last) {
        buffer_append_format(&statement->sql, " %zu", first);
        return;
    }
    size_t middle = first + (last - first) / 2;
    append_comparison(statement, "case when", "<=", span.ranges[middle].through);
    buffer_append_string(&statement->sql, " then");
    append_range_index(statement, span, first, middle);
    buffer_append_string(&statement->sql, " else");
    append_range_index(statement, span, middle + 1, last);
    buffer_append_string(&statement->sql, " end");
}

/* The lower bound is repeated outside the user's query, which may compare with >= or reach further back. */
static void append_source(struct statement *statement, struct span span, size_t first, size_t last)
{
    buffer_append_format(&statement->sql, " from %s pulled", statement->query->subquery);
    append_comparison(statement, "where", "<=", span.ranges[last].through);
    if (span.ranges[first].after != NULL)
        append_comparison(statement, "and", ">", span.ranges[first].after);
}

bool row_query_checksums(const struct row_query *query, struct span span, int64_t *checksums,
                         struct error *error)
{
    struct statement statement = statement_after(query, span.ranges[0].after);
    buffer_append_string(&statement.sql, "select");
    append_range_index(&statement, span, 0, span.count - 1);
    buffer_append_format(&statement.sql, ", sum(%s) %% %" PRId64, query->hash, CHECKSUM_MASK + 1);
    append_source(&statement, span, 0, span.count - 1);
    buffer_append_string(&statement.sql, " group by 1");

    struct rows rows = {0};
    bool ok =
        session_query(query->session, buffer_string(&statement.sql), arguments_of(&statement), &rows, error);
    memset(checksums, 0, span.count * sizeof *checksums);
    for (size_t i = 0; ok && i < rows_count(&rows); i++) {
        size_t range = (size_t)number_at(&rows, i, 0);
        if (range < span.count)
            checksums[range] = number_at(&rows, i, 1);
    }
    rows_deinit(&rows);
    statement_deinit(&statement);
    return ok;
}

/* Goes on with the expression for ROW_RANGE, and then with the source. */
static void append_row_columns(struct statement *statement)
{
    const struct row_query *query = statement->query;
    buffer_append_format(&statement->sql,
                         "select json, watermark::text, identity, key, hash, dense_rank() over (order by "
                         "watermark), range from ("
                         "select row_to_json(pulled.*)::text, %s, %s, %s, %s, %s,",
                         query->watermark, query->watermark_identity,
                         query->key == NULL ? "null" : query->key, query->hash, query->tie_break);
}

static bool stream(struct statement *statement, rows_fn *take, void *context, struct error *error)
{
    buffer_append_string(&statement->sql, ") found (json, watermark, identity, key, hash, tie_break, range)"
                                          " order by found.watermark, tie_break");
    bool ok = session_stream(statement->query->session, buffer_string(&statement->sql),
                             arguments_of(statement), take, context, error);
    statement_deinit(statement);
    return ok;
}

bool row_query_stream_ranges(const struct row_query *query, struct span span, const bool *wanted,
                             rows_fn *take, void *context, struct error *error)
{
    size_t first = 0;
    size_t last = span.count - 1;
    while (!wanted[first])
        first++;
    while (!wanted[last])
        last--;
    struct statement statement = statement_after(query, span.ranges[first].after);
    append_row_columns(&statement);
    append_range_index(&statement, span, first, last);
    append_source(&statement, span, first, last);
    buffer_append_string(&statement.sql, " and");
    append_range_index(&statement, span, first, last);
    for (size_t i = first; i <= last; i++) {
        if (wanted[i])
            buffer_append_format(&statement.sql, "%s%zu", i == first ? " in (" : ", ", i);
    }
    buffer_append_byte(&statement.sql, ')');
    return stream(&statement, take, context, error);
}

bool row_query_stream_beyond(const struct row_query *query, const char *watermark, rows_fn *take,
                             void *context, struct error *error)
{
    struct statement statement = statement_after(query, watermark);
    append_row_columns(&statement);
    buffer_append_format(&statement.sql, " 0 from %s pulled", query->subquery);
    if (watermark != NULL) {
        append_comparison(&statement, "where", ">", watermark);
        buffer_append_format(&statement.sql, " or %s is null", query->watermark);
    }
    return stream(&statement, take, context, error);
}
