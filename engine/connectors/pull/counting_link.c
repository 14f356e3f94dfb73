#include "connectors/pull/counting_link.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* These are patterns for a parameter's name, in lower case and with only its letters. The number alone does
 * not tell, since the keys of a list without gaps rise just as its offsets do. */
static const char *const PAGE_NAMES[] = {"p",       "pg",       "*page",       "paged",     "*pageno",
                                         "*pagenr", "*pagenum", "*pagenumber", "*pageindex"};
static const char *const OFFSET_NAMES[] = {"*offset",       "*skip",       "skipcount",   "startat",
                                           "startposition", "*startindex", "startrecord", "startrow"};
static const char *const OFFSET_OR_KEY_NAMES[] = {"start", "from"};
static const char *const KEY_NAMES[] = {"*after*",  "*before*", "*cursor*", "*token*", "*since*",
                                        "*marker*", "*scroll*", "*last*",   "*id",     "*key"};

#define IS_AMONG(name, patterns) matches_any(name, patterns, COUNT_OF(patterns))

struct parameter {
    char *name;
    char *value;
};

struct address {
    char *path;
    ARRAY_OF(struct parameter) parameters;
};

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

/* Release with free(). */
static char *decode(const char *text, size_t size)
{
    char *decoded = size == 0 ? NULL : curl_easy_unescape(NULL, text, (int)size, NULL);
    char *copy = string_copy(decoded == NULL ? "" : decoded);
    curl_free(decoded);
    for (char *plus = copy; (plus = strchr(plus, '+')) != NULL;)
        *plus = ' ';
    return copy;
}

/* A path that ends in /page/3 counts as one without that, and with the parameter page=3. */
static struct address address_of(const char *url)
{
    size_t path_size = strcspn(url, "?#");
    struct address address = {.path = decode(url, path_size)};
    char *page = strstr(address.path, "/page/");
    if (page != NULL) {
        const char *number = page + strlen("/page/");
        *ARRAY_PUSH(address.parameters) =
            (struct parameter){string_copy("page"), decode(number, strcspn(number, "/"))};
        *page = '\0';
    }
    for (const char *at = url + path_size; *at == '?' || *at == '&';) {
        size_t name_size = strcspn(++at, "=&#");
        const char *value = at + name_size + (at[name_size] == '=');
        size_t value_size = strcspn(value, "&#");
        *ARRAY_PUSH(address.parameters) =
            (struct parameter){decode(at, name_size), decode(value, value_size)};
        at = value + value_size;
    }
    return address;
}

static void address_deinit(struct address *address)
{
    for (size_t i = 0; i < address->parameters.count; i++) {
        free(address->parameters.items[i].name);
        free(address->parameters.items[i].value);
    }
    free(address->parameters.items);
    free(address->path);
}

/* A name may come several times. Returns the value that equals the parameter's, or else another, or NULL. */
static const char *value_in(const struct address *address, const struct parameter *parameter)
{
    const char *value = NULL;
    for (size_t i = 0; i < address->parameters.count && !strings_equal(value, parameter->value); i++) {
        if (strings_equal(address->parameters.items[i].name, parameter->name))
            value = address->parameters.items[i].value;
    }
    return value;
}

/* Release with free(). */
static char *letters_of(const char *name)
{
    char *letters = string_copy(name);
    char *end = letters;
    for (const char *at = name; *at != '\0'; at++) {
        if (isalpha((unsigned char)*at))
            *end++ = (char)tolower((unsigned char)*at);
    }
    *end = '\0';
    return letters;
}

/* Returns -1 for anything but a number. */
static int64_t number_of(const char *text)
{
    size_t size = strlen(text);
    return size > 0 && size < 18 && strspn(text, "0123456789") == size ? strtoll(text, NULL, 10) : -1;
}

/* `earlier` is NULL if the page's own URL lacks the parameter. Then the count began at 0 or at 1. */
static bool counts_on(const char *name, const char *earlier, const char *value, int64_t record_count)
{
    int64_t number = number_of(value);
    bool is_offset =
        IS_AMONG(name, OFFSET_NAMES) || (IS_AMONG(name, OFFSET_OR_KEY_NAMES) && number % record_count == 0);
    int64_t start = number - (is_offset ? record_count : 1);
    return (is_offset || IS_AMONG(name, PAGE_NAMES)) && start >= 0 &&
           (earlier == NULL ? start <= 1 : start == number_of(earlier));
}

bool link_is_counting(const char *url, const char *next, int64_t record_count)
{
    struct address own = address_of(url);
    struct address link = address_of(next);
    bool counts = false;
    bool differs_otherwise = false;
    for (size_t i = 0; i < link.parameters.count; i++) {
        const struct parameter *parameter = &link.parameters.items[i];
        const char *earlier = value_in(&own, parameter);
        if (strings_equal(earlier, parameter->value))
            continue;
        /* An API's first link often spells out the path and the defaults, such as `limit`, in its own way. */
        char *name = letters_of(parameter->name);
        if (counts_on(name, earlier, parameter->value, record_count))
            counts |= earlier == NULL || strings_equal(own.path, link.path);
        else
            differs_otherwise |= earlier != NULL || IS_AMONG(name, KEY_NAMES);
        free(name);
    }
    address_deinit(&own);
    address_deinit(&link);
    return counts && !differs_otherwise;
}
