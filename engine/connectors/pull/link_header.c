#include "connectors/pull/link_header.h"

#include "base/memory.h"
#include "base/text.h"
#include "message/headers.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

/* Takes a token, or a quoted string without its quotes. */
static struct bytes take_word(const char **at)
{
    *at += strspn(*at, " \t");
    bool is_quoted = **at == '"';
    const char *start = *at + is_quoted;
    const char *end = start + (is_quoted ? 0 : strcspn(start, " \t=;,"));
    while (is_quoted && *end != '\0' && *end != '"')
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    *at = end + (is_quoted && *end == '"');
    *at += strspn(*at, " \t");
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

static bool has_word(struct bytes words, const char *word)
{
    char *spaced = string_format(" %.*s ", (int)words.size, (const char *)words.data);
    char *wanted = string_format(" %s ", word);
    bool found = strcasestr(spaced, wanted) != NULL;
    free(spaced);
    free(wanted);
    return found;
}

static char *find_in(const char *at)
{
    while ((at = strchr(at, '<')) != NULL && strchr(at, '>') != NULL) {
        const char *target = at + 1;
        int length = (int)strcspn(target, ">");
        at = target + length + 1;
        for (at += strspn(at, " \t"); *at == ';';) {
            at++;
            bool is_relation = has_word(take_word(&at), "rel");
            at += *at == '=';
            if (has_word(take_word(&at), "next") && is_relation)
                return string_format("%.*s", length, target);
        }
    }
    return NULL;
}

static bool share(CURLU *left, CURLU *right, CURLUPart part)
{
    char *texts[2] = {NULL, NULL};
    bool same = curl_url_get(left, part, &texts[0], CURLU_DEFAULT_PORT) == CURLUE_OK &&
                curl_url_get(right, part, &texts[1], CURLU_DEFAULT_PORT) == CURLUE_OK &&
                strcasecmp(texts[0], texts[1]) == 0;
    curl_free(texts[0]);
    curl_free(texts[1]);
    return same;
}

/* Services leave spaces and letters outside ASCII in their links, as in $filter=City eq 'Łódź'. */
static void encode_leftovers(struct buffer *out, struct bytes link)
{
    for (size_t i = 0; i < link.size; i++) {
        if (link.data[i] <= ' ' || link.data[i] > '~')
            buffer_append_format(out, "%%%02X", link.data[i]);
        else
            buffer_append_byte(out, link.data[i]);
    }
}

bool link_resolve(const char *url, const char *link, char **next, struct error *error)
{
    CURLU *page = curl_url();
    CURLU *target = curl_url();
    struct buffer encoded = {0};
    encode_leftovers(&encoded, text_trim(bytes_of_string(link)));
    bool ok = (curl_url_set(page, CURLUPART_URL, url, 0) == CURLUE_OK &&
               curl_url_set(target, CURLUPART_URL, url, 0) == CURLUE_OK &&
               curl_url_set(target, CURLUPART_URL, buffer_string(&encoded), 0) == CURLUE_OK) ||
              error_set(error, "its link to the next page is not a URL");
    ok = ok && ((share(page, target, CURLUPART_SCHEME) && share(page, target, CURLUPART_HOST) &&
                 share(page, target, CURLUPART_PORT)) ||
                error_set(error, "its link to the next page leads away from the configured scheme, host and "
                                 "port, and is not followed"));
    if (ok) {
        char *path = NULL;
        char *query = NULL;
        curl_url_get(target, CURLUPART_PATH, &path, 0);
        curl_url_get(target, CURLUPART_QUERY, &query, 0);
        *next = string_format("%s%s%s", path == NULL ? "/" : path, query == NULL ? "" : "?",
                              query == NULL ? "" : query);
        curl_free(path);
        curl_free(query);
    }
    buffer_deinit(&encoded);
    curl_url_cleanup(page);
    curl_url_cleanup(target);
    return ok;
}

char *link_header_next(struct bytes headers)
{
    char *target = NULL;
    struct header header;
    for (struct reader rest = {.rest = headers}; target == NULL && headers_next(&rest, &header);) {
        if (bytes_equal(header.name, bytes_of_string("link"))) {
            char *value = string_format("%.*s", (int)header.value.size, (const char *)header.value.data);
            target = find_in(value);
            free(value);
        }
    }
    return target;
}
