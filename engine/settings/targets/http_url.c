/* A URL with {selector} in its path or query. */
#include "settings/checks.h"
#include "settings/targets/http_parts.h"

#include <string.h>
#include <strings.h>

/* Takes one character off `rest`, and decodes it if it is one that matters to a segment. */
static uint8_t next_decoded(struct reader *rest)
{
    static const char *const escapes[] = {"%2E.", "%2F/", "%5C\\", "%3B;"};
    for (size_t i = 0; i < COUNT_OF(escapes) && rest->rest.size >= 3; i++) {
        if (strncasecmp((const char *)rest->rest.data, escapes[i], 3) == 0) {
            reader_bytes(rest, 3);
            return (uint8_t)escapes[i][3];
        }
    }
    return reader_byte(rest);
}

/* Some servers read \ as /, and some drop what follows a semicolon. */
bool http_path_has_dot_segment(struct bytes path)
{
    size_t dots = 0;
    bool only_dots = true;
    for (struct reader rest = {.rest = path}; !rest.failed;) {
        uint8_t character = next_decoded(&rest);
        bool ends_segment = rest.failed || character == '/' || character == '\\';
        if ((ends_segment || character == ';') && only_dots && (dots == 1 || dots == 2))
            return true;
        only_dots = ends_segment || (only_dots && character == '.');
        dots = ends_segment ? 0 : dots + 1;
    }
    return false;
}

/* `sample` is the URL with a letter in place of each selector. */
static bool check_places(const struct text_template *compiled, const char *sample, struct error *error)
{
    const char *start = compiled->parts[0].text;
    const char *authority = start == NULL ? NULL : strstr(start, "://");
    if (authority == NULL || strpbrk(authority + 3, "/?") == NULL || strchr(sample, '#') != NULL)
        return check_fails(error, "has a {selector} outside its path and query, or a #",
                           "a message cannot choose the scheme, user, host or port; use a route for each");
    return !http_path_has_dot_segment(bytes_prefix(bytes_of_string(sample), strcspn(sample, "?"))) ||
           check_fails(error, "has . or .. in its path", "write the path without them");
}

static bool check_template(const struct text_template *compiled, const char *sample, struct error *error)
{
    if (strpbrk(sample, "{}") != NULL)
        return check_fails(error, "holds { or } around something that is not a selector",
                           "write a selector, as in {json:/id} or {key}, or %7B and %7D for literal braces");
    return (!template_has_selector(compiled) || check_places(compiled, sample, error)) &&
           check_http_url(&(struct value){.text = sample}, error);
}

bool complete_url_template(const struct completion *completion, const char *url, const struct node *node,
                           struct text_template *compiled)
{
    if (!complete_template(completion, url, node, compiled))
        return false;
    struct buffer sample = {0};
    for (size_t i = 0; i < compiled->count; i++)
        buffer_append_string(&sample, compiled->parts[i].text == NULL ? "x" : compiled->parts[i].text);
    bool sound = check_template(compiled, buffer_string(&sample), completion->error);
    buffer_deinit(&sample);
    return sound || node_blame_value(node, true, completion->error);
}
