#include "batch/intake/link_header.h"

#include "base/memory.h"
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

static char *resolve(const char *url, const char *target)
{
    CURLU *page = curl_url();
    CURLU *next = curl_url();
    char *whole = NULL;
    if (curl_url_set(page, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_set(next, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_set(next, CURLUPART_URL, target, 0) == CURLUE_OK && share(page, next, CURLUPART_SCHEME) &&
        share(page, next, CURLUPART_HOST) && share(page, next, CURLUPART_PORT)) {
        char *path = NULL;
        char *query = NULL;
        curl_url_get(next, CURLUPART_PATH, &path, 0);
        curl_url_get(next, CURLUPART_QUERY, &query, 0);
        whole = string_format("%s%s%s", path == NULL ? "/" : path, query == NULL ? "" : "?",
                              query == NULL ? "" : query);
        curl_free(path);
        curl_free(query);
    }
    curl_url_cleanup(page);
    curl_url_cleanup(next);
    return whole;
}

bool link_find_next(struct bytes headers, const char *url, char **next, struct error *error)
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
    *next = target == NULL ? NULL : resolve(url, target);
    bool ok = target == NULL || *next != NULL;
    free(target);
    return ok ||
           error_set(error,
                     "its Link leads away from the configured scheme, host and port, and is not followed");
}
