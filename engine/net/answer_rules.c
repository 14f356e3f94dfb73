#include "net/answer_rules.h"

#include "config/checks.h"

#include <ctype.h>
#include <string.h>

#define RULE(member) MEMBER(struct response_rule, member)

static const cyaml_strval_t CLASSES[] = {{"success", OUTCOME_SUCCESS},     {"transient", OUTCOME_TRANSIENT},
                                         {"permanent", OUTCOME_PERMANENT}, {"outage", OUTCOME_OUTAGE},
                                         {"throttled", OUTCOME_THROTTLED}, {0}};

static bool check_status(const struct value *value, struct error *error)
{
    const char *text = value->text;
    return (strlen(text) == 3 && text[0] >= '2' && text[0] <= '5' &&
            (strspn(text, "0123456789") == 3 || strcmp(text + 1, "xx") == 0)) ||
           check_fails(error, "is not a status from 200 to 599", "write it as in 404, [404, 410] or 5xx");
}

const struct key RESPONSE_KEYS[] = {
    {"status", KEY_NAMES, RULE(statuses), .check = check_status},
    {"method", KEY_NAMES, RULE(methods), .check = check_method},
    {"when", KEY_SECTION, RULE(when), .keys = CONDITION_KEYS},
    {"is", KEY_CHOICE, RULE(class), .choices = CLASSES, .example = "permanent"},
    {"error", KEY_TEXT, RULE(error)},
    {0},
};

/* Notes which part of an answer must be kept for the selector in `text`. */
static bool prepare_selector(const struct completion *completion, struct answer_rules *rules, char *text,
                             const struct node *node)
{
    if (text == NULL)
        return true;
    if (strncmp(text, "header:", 7) == 0) {
        for (; *text != '\0'; text++)
            *text = (char)tolower((unsigned char)*text);
        rules->reads_headers = true;
        return true;
    }
    rules->reads_body = true;
    return strcmp(text, "body") == 0 || strncmp(text, "json:", 5) == 0 || strncmp(text, "xpath:", 6) == 0 ||
           completion_refuses(completion, node, "names nothing in an answer",
                              "write json:/pointer, xpath:EXPR, header:NAME or body");
}

static bool complete_rule(const struct completion *completion, struct answer_rules *rules,
                          struct response_rule *rule, const struct node *node)
{
    if (rule->class == OUTCOME_SUCCESS && rule->statuses.count == 0 && rule->when.by == NULL)
        return completion_fails(completion, node, "every refusal would count as a success",
                                "add status or when");
    if (rule->class == OUTCOME_SUCCESS && rule->error != NULL)
        return completion_fails(completion, node_nearest(node, "error"), "a success has no error",
                                "remove error, or change is");
    return prepare_selector(completion, rules, rule->when.by, node_nearest(node, "when.by")) &&
           prepare_selector(completion, rules, rule->error, node_nearest(node, "error")) &&
           complete_condition(completion, &rule->when, node_nearest(node, "when")) &&
           complete_selector(completion, rule->error, node_nearest(node, "error"), &rule->error_selector);
}

bool complete_answer_rules(const struct completion *completion, struct answer_rules *rules,
                           const struct node *node)
{
    for (size_t i = 0; i < rules->response_count; i++) {
        if (!complete_rule(completion, rules, &rules->responses[i],
                           node_item(node_child(node, "responses"), i)))
            return false;
    }
    return true;
}
