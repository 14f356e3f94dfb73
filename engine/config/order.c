#include "config/order.h"

#include "base/json.h"
#include "config/checks.h"
#include "config/completion.h"
#include "config/keys.h"
#include "config/quantity.h"

#include <string.h>

#define ORDER(member) MEMBER(struct route_settings, order.member)
#define WAIT_KEY(name, default)                                                                              \
    {                                                                                                        \
        name, KEY_DURATION, ORDER(wait_ms), .preset = (default), .min = "1ms", .max = "365d"                 \
    }
#define REMEMBER_KEY                                                                                         \
    {                                                                                                        \
        "remember", KEY_DURATION, ORDER(remember_ms), .preset = "365d", .min = "1s", .max = "36500d"         \
    }

static const cyaml_strval_t ON_GAP[] = {{"block", false}, {"skip", true}, {0}};
static const cyaml_strval_t ON_LATE[] = {
    {"block", ON_LATE_BLOCK}, {"deliver", ON_LATE_DELIVER}, {"drop", ON_LATE_DROP}, {0}};

static const cyaml_strval_t SAME_NUMBER[] = {{"number_and_content", false}, {"number", true}, {0}};
static const cyaml_strval_t SAME_VERSION[] = {{"version_and_content", false}, {"version", true}, {0}};
static const cyaml_strval_t SAME_ID[] = {{"id_and_content", false}, {"id", true}, {0}};
/* A time has all of these but the first. */
static const cyaml_strval_t FORMATS[] = {{"number", TIME_NUMBER},
                                         {"auto", TIME_AUTO},
                                         {"seconds", TIME_SECONDS},
                                         {"milliseconds", TIME_MILLISECONDS},
                                         {"microseconds", TIME_MICROSECONDS},
                                         {"nanoseconds", TIME_NANOSECONDS},
                                         {"compact", TIME_COMPACT},
                                         {0}};

static bool check_start(const struct value *value, struct error *error)
{
    int64_t start = 0;
    return strcmp(value->text, "first") == 0 ||
           (quantity_count(value->text, &start, error) && start <= INT64_C(1000000000000)) ||
           check_fails(error, "is not a start", "write a whole number from 0 to 1000000000000, or first");
}

static const struct key SEQUENCE_KEYS[] = {
    {"by", KEY_TEXT, ORDER(by[ORDERING_SEQUENCE]), .example = "json:/seq"},
    {"start", KEY_TEXT, ORDER(start), .preset = "1", .check = check_start},
    {"step", KEY_COUNT, ORDER(step), .preset = "1", .min = "1", .max = "1000000000"},
    WAIT_KEY("gap_timeout", "5m"),
    {"on_gap", KEY_CHOICE, ORDER(skips_gaps), .preset = "block", .choices = ON_GAP},
    {"same_by", KEY_CHOICE, ORDER(ignores_content), .preset = "number_and_content", .choices = SAME_NUMBER},
    REMEMBER_KEY,
    {0},
};

static const struct key EVENT_TIME_KEYS[] = {
    {"by", KEY_TEXT, ORDER(by[ORDERING_EVENT_TIME]), .example = "json:/at"},
    {"format", KEY_CHOICE, ORDER(format), .preset = "auto", .choices = FORMATS + 1},
    WAIT_KEY("window", "5s"),
    {"on_late", KEY_CHOICE, ORDER(on_late), .preset = "block", .choices = ON_LATE},
    REMEMBER_KEY,
    {0},
};

static const struct key LATEST_KEYS[] = {
    {"by", KEY_TEXT, ORDER(by[ORDERING_LATEST]), .example = "json:/version"},
    {"format", KEY_CHOICE, ORDER(format), .preset = "auto", .choices = FORMATS},
    {"same_by", KEY_CHOICE, ORDER(ignores_content), .preset = "version_and_content", .choices = SAME_VERSION},
    {"collapse", KEY_CHOICE, ORDER(collapses), .preset = "false", .choices = BOOLEANS},
    REMEMBER_KEY,
    {0},
};

static const struct key PARENT_KEYS[] = {
    {"is", KEY_TEXT, ORDER(roles[ROLE_PARENT].value), .example = "table"},
    {"id", KEY_TEXT, ORDER(roles[ROLE_PARENT].parent_id), .example = "json:/id"},
    {"as", KEY_TEXT, ORDER(roles[ROLE_PARENT].name), .preset = "parent"},
    {0},
};

static const struct key CHILD_KEYS[] = {
    {"is", KEY_TEXT, ORDER(roles[ROLE_CHILD].value), .example = "column"},
    {"id", KEY_TEXT, ORDER(roles[ROLE_CHILD].child_id), .example = "json:/id"},
    {"as", KEY_TEXT, ORDER(roles[ROLE_CHILD].name), .preset = "children"},
    {0},
};

static const struct key LINK_KEYS[] = {
    {"is", KEY_TEXT, ORDER(roles[ROLE_LINK].value), .example = "link"},
    {"parent", KEY_TEXT, ORDER(roles[ROLE_LINK].parent_id), .example = "json:/table_id"},
    {"child", KEY_TEXT, ORDER(roles[ROLE_LINK].child_id), .example = "json:/column_id"},
    {0},
};

static const struct key LINKED_KEYS[] = {
    {"by", KEY_TEXT, ORDER(role_by), .example = "json:/type"},
    {"parent", KEY_SECTION, .keys = PARENT_KEYS, .example = "{is: table, id: \"json:/id\"}"},
    {"child", KEY_SECTION, .keys = CHILD_KEYS, .example = "{is: column, id: \"json:/id\"}"},
    {"link", KEY_SECTION, .keys = LINK_KEYS,
     .example = "{is: link, parent: \"json:/table_id\", child: \"json:/column_id\"}"},
    {"orphan_timeout", KEY_DURATION, ORDER(orphan_ms), .preset = "24h", .min = "1s", .max = "365d"},
    {0},
};

static const struct key ASSEMBLE_KEYS[] = {
    {"count", KEY_TEXT, ORDER(count), .example = "json:/parts"},
    {"part_id", KEY_TEXT, ORDER(by[ORDERING_ASSEMBLE])},
    {"timeout", KEY_DURATION, ORDER(wait_ms), .preset = "10m", .min = "1ms", .max = "24d"},
    {"remember", KEY_DURATION, ORDER(remember_ms), .preset = "30d", .min = "0s", .max = "36500d"},
    {"linked", KEY_SECTION, .keys = LINKED_KEYS},
    {0},
};

const struct key ORDER_KEYS[] = {
    {"sequence", KEY_SECTION, .keys = SEQUENCE_KEYS, .kind = ORDERING_SEQUENCE},
    {"event_time", KEY_SECTION, .keys = EVENT_TIME_KEYS, .kind = ORDERING_EVENT_TIME},
    {"latest", KEY_SECTION, .keys = LATEST_KEYS, .kind = ORDERING_LATEST},
    {"assemble", KEY_SECTION, .keys = ASSEMBLE_KEYS, .kind = ORDERING_ASSEMBLE},
    {0},
};

const struct key DEDUPE_KEYS[] = {
    {"by", KEY_TEXT, ORDER(dedupe_by), .example = "header:event-id"},
    {"for", KEY_DURATION, ORDER(dedupe_ms), .preset = "24h", .min = "1s", .max = "3650d"},
    {"same_by", KEY_CHOICE, ORDER(dedupe_ignores_content), .preset = "id_and_content", .choices = SAME_ID},
    {0},
};

static bool compile(const struct completion *completion, const struct order_settings *order,
                    const struct node *route_node, struct ordering *compiled)
{
    const struct node *kind =
        order->kind == ORDERING_NONE ? route_node : node_child(route_node, "order")->children.items[0];
    const struct role_settings *roles = order->roles;
    const struct {
        const char *text;
        const struct node *node;
        struct selector **selector;
    } selectors[] = {
        {order->by[order->kind], node_nearest(kind, order->kind == ORDERING_ASSEMBLE ? "part_id" : "by"),
         &compiled->by},
        {order->count, node_nearest(kind, "count"), &compiled->count},
        {order->dedupe_by, node_nearest(route_node, "dedupe.by"), &compiled->dedupe_by},
        {order->role_by, node_nearest(kind, "linked.by"), &compiled->role_by},
        {roles[ROLE_PARENT].parent_id, node_nearest(kind, "linked.parent.id"),
         &compiled->parent_id[ROLE_PARENT]},
        {roles[ROLE_CHILD].child_id, node_nearest(kind, "linked.child.id"), &compiled->child_id[ROLE_CHILD]},
        {roles[ROLE_LINK].parent_id, node_nearest(kind, "linked.link.parent"),
         &compiled->parent_id[ROLE_LINK]},
        {roles[ROLE_LINK].child_id, node_nearest(kind, "linked.link.child"), &compiled->child_id[ROLE_LINK]},
    };
    compiled->kind = order->kind;
    compiled->format = order->format;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        compiled->role_values[role] = roles[role].value;
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        if (!complete_selector(completion, selectors[i].text, selectors[i].node, selectors[i].selector))
            return false;
    }
    return true;
}

static bool check_linked(const struct completion *completion, const struct order_settings *order,
                         const struct node *route_node)
{
    const struct role_settings *roles = order->roles;
    const struct node *node = node_nearest(route_node, "order.assemble.linked");
    if (node_child(route_node, "group_by") != NULL)
        return completion_fails(completion, node_child(route_node, "group_by"),
                                "the linked form of assemble groups by the parent's id", "remove group_by");
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        if (strcmp(roles[role].value, roles[(role + 1) % ROLE_COUNT].value) == 0)
            return completion_fails(completion, node, "two of parent, child and link have the same is",
                                    "give each a value of its own");
    }
    return strcmp(roles[ROLE_PARENT].name, roles[ROLE_CHILD].name) != 0 ||
           completion_fails(completion, node, "parent and child have the same as",
                            "give each a name of its own");
}

bool order_complete(const struct completion *completion, struct route_settings *route,
                    const struct node *route_node)
{
    struct order_settings *order = &route->order;
    if (order->kind == ORDERING_ASSEMBLE &&
        (order->by[ORDERING_ASSEMBLE] == NULL) == (order->role_by == NULL))
        return completion_fails(completion, node_nearest(route_node, "order.assemble"),
                                "it needs either part_id or linked",
                                "write part_id: json:/part, unless links tie the parts together");
    if (order->kind != ORDERING_NONE && route->grouping.missing_key == MISSING_KEY_UNORDERED)
        return completion_fails(completion, node_nearest(route_node, "missing_key"),
                                "a message that is a group of its own has no place in an order",
                                "remove missing_key, or order");
    if ((order->role_by != NULL && !check_linked(completion, order, route_node)) ||
        !compile(completion, order, route_node, &route->ordering))
        return false;
    route->policy.table_only |= ordering_applies(&route->ordering);
    return true;
}

const char *order_kind_name(const struct order_settings *order)
{
    if (order->kind == ORDERING_NONE)
        return order->dedupe_by == NULL ? NULL : "arrival";
    return order->role_by != NULL ? "linked" : ORDER_KEYS[order->kind - ORDERING_SEQUENCE].name;
}

void order_append_json(const struct order_settings *order, struct buffer *out)
{
    if (order_kind_name(order) == NULL)
        return;
    struct json json = json_open_object(out);
    json_string(&json, "kind", order_kind_name(order));
    json_integer(&json, "wait_ms", order->wait_ms);
    json_integer(&json, "remember_ms", order->remember_ms);
    json_integer(&json, "step", order->step);
    json_boolean(&json, "skips_gaps", order->skips_gaps);
    json_string(&json, "on_late", ON_LATE[order->on_late].str);
    json_boolean(&json, "collapses", order->collapses);
    json_boolean(&json, "ignores_content", order->ignores_content);
    json_boolean(&json, "has_plain_versions", order->format == TIME_NUMBER);
    if (order->kind == ORDERING_SEQUENCE && strcmp(order->start, "first") != 0)
        json_string(&json, "start", order->start);
    if (order->dedupe_by != NULL) {
        json_integer(&json, "dedupe_ms", order->dedupe_ms);
        json_boolean(&json, "dedupe_ignores_content", order->dedupe_ignores_content);
    }
    if (order->role_by != NULL) {
        json_integer(&json, "orphan_ms", order->orphan_ms);
        json_string(&json, "parent_name", order->roles[ROLE_PARENT].name);
        json_string(&json, "child_name", order->roles[ROLE_CHILD].name);
    }
    json_close(&json);
}
