/* Checks and compiles a URL that may have {selector} in its path or query. */
#include "config/checks.h"
#include "connectors/http/target/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Takes one character off `rest`, and decodes it if it is an escape. */
static uint8_t next_decoded(struct reader *rest)
{
    const uint8_t *at = rest->rest.data;
    if (rest->rest.size < 3 || at[0] != '%' || !isxdigit(at[1]) || !isxdigit(at[2]))
        return reader_byte(rest);
    reader_bytes(rest, 3);
    return (uint8_t)strtol((const char[]){(char)at[1], (char)at[2], '\0'}, NULL, 16);
}

/* Some servers decode first, read \ as /, trim white space, or drop what follows ; ? # or a NUL. */
bool http_path_has_dot_segment(struct bytes path)
{
    size_t dots = 0;
    bool only_dots = true;
    for (struct reader rest = {.rest = path}; !rest.failed;) {
        uint8_t character = next_decoded(&rest);
        bool ends_segment = rest.failed || character == '/' || character == '\\';
        bool may_cut = character == '\0' || strchr(";?#", character) != NULL;
        if ((ends_segment || may_cut) && only_dots && (dots == 1 || dots == 2))
            return true;
        only_dots = ends_segment || (only_dots && (character == '.' || isspace(character)));
        dots = ends_segment ? 0 : dots + (character == '.');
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
