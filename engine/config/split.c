#include "config/split.h"

#include "config/checks.h"
#include "config/completion.h"
#include "config/keys.h"

#include <string.h>

static const cyaml_strval_t DELIMITERS[] = {{"auto", 0},   {",", ','}, {";", ';'},
                                            {"tab", '\t'}, {"|", '|'}, {0}};

static const cyaml_strval_t ON_BAD_RECORD[] = {{"refuse", false}, {"park", true}, {0}};

const struct key SPLIT_KEYS[] = {
    {"by", KEY_TEXT, ROUTE(split.by), .example = "csv"},
    {"encoding", KEY_TEXT, ROUTE(split.encoding), .check = check_encoding},
    {"delimiter", KEY_CHOICE, ROUTE(split.compiled.delimiter), .preset = "auto", .choices = DELIMITERS},
    {"header_row", KEY_COUNT, ROUTE(split.compiled.header_row), .min = "1", .max = "1000"},
    {"footer_rows", KEY_COUNT, ROUTE(split.compiled.footer_rows), .min = "0", .max = "1000"},
    {"columns", KEY_NAMES, ROUTE(split.columns)},
    {"on_bad_record", KEY_CHOICE, ROUTE(split.compiled.parks_bad_records), .preset = "refuse",
     .choices = ON_BAD_RECORD},
    {0},
};

static bool read_kind(const char *by, struct split *split, struct error *error)
{
    static const char *const forms[] = {
        [SPLIT_JSON] = "json:", [SPLIT_LINES] = "lines", [SPLIT_CSV] = "csv", [SPLIT_XML] = "xpath:"};
    for (split->kind = SPLIT_JSON; split->kind <= SPLIT_XML; split->kind++) {
        size_t length = strlen(forms[split->kind]);
        if (strncmp(by, forms[split->kind], length) == 0 && (by[length] == '\0' || by[length - 1] == ':')) {
            split->path = by + length;
            return split_check_path(split, error);
        }
    }
    return check_fails(error, "is not a way to split", "write csv, lines, json:/POINTER or xpath:/PATH");
}

const char *column_of_selector(const char *text)
{
    const char *name = strncmp(text, "json:/", strlen("json:/")) == 0 ? text + strlen("json:/") : NULL;
    return name != NULL && name[0] != '\0' && strpbrk(name, "/~") == NULL ? name : NULL;
}

static void name_columns(struct route_settings *route)
{
    struct split *split = &route->split.compiled;
    const struct names *columns = &route->split.columns;
    for (size_t i = 0; i < columns->count; i++) {
        *ARRAY_PUSH(split->required) = columns->items[i];
        *ARRAY_PUSH(split->spellings) = string_copy(columns->items[i]);
    }
    for (size_t i = 0; i < route->group_by.count; i++) {
        if (column_of_selector(route->group_by.items[i]) != NULL)
            *ARRAY_PUSH(split->required) = column_of_selector(route->group_by.items[i]);
    }
}

bool complete_split(const struct completion *completion, struct route_settings *route,
                    const struct node *node)
{
    struct split_settings *settings = &route->split;
    struct split *split = &settings->compiled;
    if (settings->by == NULL)
        return true;
    split->encoding = route->source_encoding;
    split->record_bytes_max = (size_t)route->policy.limits.message_bytes;
    split->knows_footer = node_child(node_child(node, "split"), "footer_rows") != NULL;
    for (size_t i = 0; i < route->namespaces.count; i++) {
        *ARRAY_PUSH(split->namespaces) = route->namespaces.items[i].value;
        *ARRAY_PUSH(split->namespaces) = route->namespaces.items[i].name;
    }
    *ARRAY_PUSH(split->namespaces) = NULL;
    *ARRAY_PUSH(split->namespaces) = NULL;
    name_columns(route);

    node = node_nearest(node, "split.by");
    if (!read_kind(settings->by, split, completion->error))
        return node_blame_value(node, false, completion->error);
    route->grouping.trims = route->filter.compiled.trims = split->kind == SPLIT_CSV;
    return split->kind == SPLIT_CSV ||
           (split->delimiter == 0 && split->header_row == 0 && !split->knows_footer &&
            settings->columns.count == 0) ||
           completion_fails(completion, node,
                            "delimiter, header_row, footer_rows and columns are for csv alone",
                            "remove them");
}
