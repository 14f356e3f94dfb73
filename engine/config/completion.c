#include "config/completion.h"

#include "config/checks.h"
#include "config/connector.h"

#include <stdio.h>
#include <string.h>

/* Release `items` with free(). */
static struct xml_namespaces namespaces_of(const struct route_settings *route)
{
    struct xml_namespace *items = memory_zeroed(route->namespaces.count, sizeof *items);
    for (size_t i = 0; i < route->namespaces.count; i++)
        items[i] = (struct xml_namespace){route->namespaces.items[i].name, route->namespaces.items[i].value};
    return (struct xml_namespaces){items, route->namespaces.count};
}

/* Fits the selector to the route's source, if that can supply its value. */
static bool fit_to_source(const struct completion *completion, struct selector *selector)
{
    const struct source_kind *source = completion->route->source.kind;
    enum selector_kind kind = selector_kind(selector);
    const char *column = column_of_selector(selector_spelling(selector));
    if (column != NULL)
        *ARRAY_PUSH(completion->split->spellings) = string_copy(column);
    selector_set_encoding(selector, completion->route->message_encoding);
    if (source->has_http_headers)
        selector_ignore_case(selector);
    if (kind == SELECTOR_PROPERTY && !source->has_properties)
        return check_fails_without(TRAIT(has_properties), completion->error,
                                   "is a property, which messages have only if the source is",
                                   source->has_key ? "use header:NAME or key" : "use header:NAME");
    if ((kind == SELECTOR_PARTITION || kind == SELECTOR_OFFSET) && !source->has_offsets)
        return check_fails_without(
            TRAIT(has_offsets), completion->error, "is something that messages have only if the source is",
            source->has_properties ? "use topic for the queue's name, or key for the routing key"
                                   : "use header:NAME, or a part of the body");
    return true;
}

bool compile_selector(const struct completion *completion, const char *text, const struct node *node,
                      struct selector **selector)
{
    if (text == NULL)
        return true;
    struct xml_namespaces namespaces = namespaces_of(completion->route);
    bool parsed = selector_parse(text, namespaces, selector, completion->error);
    free((void *)namespaces.items);
    return (parsed && fit_to_source(completion, *selector)) ||
           node_blame_value(node, false, completion->error);
}

bool complete_selector(const struct completion *completion, const char *text, const struct node *node,
                       struct selector **selector)
{
    bool ok = compile_selector(completion, text, node, selector);
    *ARRAY_PUSH(completion->settings->belongings.selectors) = *selector;
    return ok;
}

bool complete_template(const struct completion *completion, const char *text, const struct node *node,
                       struct text_template *compiled)
{
    if (text == NULL)
        return true;
    struct xml_namespaces namespaces = namespaces_of(completion->route);
    *ARRAY_PUSH(completion->settings->belongings.templates) = compiled;
    bool parsed = template_parse(text, namespaces, compiled, completion->error);
    free((void *)namespaces.items);
    if (!parsed)
        return node_blame_value(node, true, completion->error);
    for (size_t i = 0; i < compiled->count; i++) {
        struct selector *selector = compiled->parts[i].selector;
        if (selector != NULL && !fit_to_source(completion, selector)) {
            error_prefix(completion->error, "{%s}", selector_spelling(selector));
            return node_blame(node, completion->error);
        }
    }
    return true;
}

bool complete_condition(const struct completion *completion, struct condition_settings *condition,
                        const struct node *node)
{
    struct condition *compiled = &condition->compiled;
    if (condition->in.count > 0 && condition->matches != NULL)
        return completion_fails(completion, node, "a condition has either in or matches",
                                "keep one of the two");
    *ARRAY_PUSH(completion->settings->belongings.conditions) = compiled;
    compiled->values = condition->in.items;
    compiled->value_count = condition->in.count;
    return compile_selector(completion, condition->by, node_nearest(node, "by"), &compiled->selector) &&
           (condition->matches == NULL ||
            pattern_compile(condition->matches, &compiled->pattern, completion->error) ||
            node_blame_value(node_nearest(node, "matches"), false, completion->error));
}

bool complete_tls(const struct completion *completion, const struct tls_settings *tls, const char *url,
                  const char *secure_scheme, const struct node *node)
{
    if ((tls->cert == NULL) != (tls->key == NULL))
        return completion_fails(completion, node, "cert and key go together",
                                "give both; they may name the same file");
    if (url == NULL || (tls->ca == NULL && tls->cert == NULL) ||
        strncasecmp(url, secure_scheme, strlen(secure_scheme)) == 0)
        return true;
    error_set(completion->error, "this has no effect, because the URL does not use TLS");
    error_hint(completion->error, "start the URL with %s, or remove tls", secure_scheme);
    return node_blame(node, completion->error);
}

bool completion_fails(const struct completion *completion, const struct node *node, const char *message,
                      const char *hint)
{
    check_fails(completion->error, message, hint);
    return node_blame(node, completion->error);
}

bool completion_refuses(const struct completion *completion, const struct node *node, const char *message,
                        const char *hint)
{
    check_fails(completion->error, message, hint);
    return node_blame_value(node, false, completion->error);
}

void completion_warn(const struct completion *completion, const struct node *node, const char *format, ...)
{
    struct error warning = {0};
    FORMAT_INTO(warning.message, format);
    node_blame(node, &warning);
    *ARRAY_PUSH(completion->settings->warnings) = string_copy(warning.message);
}
