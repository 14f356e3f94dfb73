#include "connectors/pull/counting_link.h"

#include "base/base64.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "message/unicode.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT_DIGITS_MAX = 9, /* a time in seconds has more */
    ROUND_SIZE_MAX = 1000
};

static const char DIGITS[] = "0123456789";

/* These are patterns for a parameter's name, in lower case and with only its letters. Any other name may
 * count. The first kind names a record, the second may hold a cursor, and the third says nothing of the
 * place. */
static const char *const KEY_NAMES[] = {"*id", "*since*"};
static const char *const CURSOR_NAMES[] = {"*after*",  "*before*", "*cursor*", "*token*", "*since*",
                                           "*marker*", "*scroll*", "*last*",   "*id",     "*key"};
static const char *const SIZE_NAMES[] = {"*limit", "*size", "*perpage", "top", "total*"};

#define IS_AMONG(name, patterns) matches_any(name, patterns, COUNT_OF(patterns))

struct parameter {
    char *name;
    char *value;
};

struct address {
    struct buffer path; /* without its segments that have a digit, which are parameters */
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

static struct address address_of(const char *url)
{
    size_t path_size = strcspn(url, "?#");
    struct address address = {0};
    for (const char *at = url, *before = url; at < url + path_size; before = at, at += strcspn(at, "/") + 1) {
        size_t size = strcspn(at, "/?#");
        /* A segment is named by its place, and by the one before it, as in /page/3. */
        if (strcspn(at, DIGITS) < size)
            *ARRAY_PUSH(address.parameters) =
                (struct parameter){string_format("%zu/%zu/%.*s", address.path.size, address.parameters.count,
                                                 (int)strcspn(before, "0123456789/"), before),
                                   decode(at, size)};
        else
            buffer_append(&address.path, at, size);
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
    buffer_deinit(&address->path);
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

/* Many a cursor is a text such as `offset:20` in Base64. Release with free(). */
static char *plain_text_of(const char *value)
{
    struct buffer decoded = {0};
    bool is_encoded = base64_decode(value, &decoded) && unicode_is_text(buffer_bytes(&decoded)) &&
                      value[strspn(value, DIGITS)] != '\0' &&
                      strpbrk(buffer_string(&decoded), DIGITS) != NULL;
    char *text = string_copy(is_encoded ? buffer_string(&decoded) : value);
    buffer_deinit(&decoded);
    return text;
}

/* Returns the number that `text` has in place of another in `earlier`, and puts the other in `start`. If
 * `earlier` is empty, it returns the text's only number, and `start` is -1. It returns -1 if there is no such
 * number. */
static int64_t changed_number_in(const char *text, const char *earlier, int64_t *start)
{
    size_t at = earlier[0] == '\0' ? strcspn(text, DIGITS) : 0;
    while (earlier[0] != '\0' && text[at] != '\0' && text[at] == earlier[at])
        at++;
    while (at > 0 && isdigit((unsigned char)text[at - 1]))
        at--;
    size_t size = strspn(text + at, DIGITS);
    char *rest = NULL;
    *start =
        earlier[0] == '\0' || !isdigit((unsigned char)earlier[at]) ? -1 : strtoll(earlier + at, &rest, 10);
    bool is_alone = earlier[0] == '\0' ? strpbrk(text + at + size, DIGITS) == NULL
                                       : strings_equal(rest, text + at + size);
    return is_alone && size > 0 && size <= COUNT_DIGITS_MAX ? strtoll(text + at, NULL, 10) : -1;
}

/* An offset rises by the page's records, or by a fixed size if the API leaves some out. A count without a
 * `start` began at 0 or 1, or at -1 if it names the last record's place. */
static bool counts_on(int64_t start, int64_t number, int64_t record_count)
{
    if (start < 0)
        return number == 1 || number == 2 || llabs(number - record_count) <= 1 ||
               (number > record_count && number <= ROUND_SIZE_MAX && number % 5 == 0);
    return number > start && (number - start == record_count || number % (number - start) <= 1);
}

/* Returns the number by which a parameter's value counts on from `earlier`, or 0. */
static int64_t count_in(const char *name, const char *value, const char *earlier, int64_t record_count)
{
    char *text = plain_text_of(value);
    char *earlier_text = plain_text_of(earlier);
    char *inner_name = letters_of(text);
    int64_t start = 0;
    int64_t number = changed_number_in(text, earlier_text, &start);
    bool names_key =
        (IS_AMONG(name, KEY_NAMES) && strstr(name, "page") == NULL) || IS_AMONG(inner_name, KEY_NAMES);
    bool counts = number > 0 && counts_on(start, number, record_count) && !names_key;
    free(inner_name);
    free(earlier_text);
    free(text);
    return counts ? number : 0;
}

int64_t link_count_of(const char *url, const char *next, int64_t record_count)
{
    struct address own = address_of(url);
    struct address link = address_of(next);
    bool has_same_path = strings_equal(buffer_string(&own.path), buffer_string(&link.path));
    int64_t sum = 0;
    bool differs_otherwise = false;
    for (size_t i = 0; i < link.parameters.count; i++) {
        const struct parameter *parameter = &link.parameters.items[i];
        const char *earlier = value_in(&own, parameter);
        char *name = letters_of(parameter->name);
        if (!strings_equal(earlier, parameter->value) && !IS_AMONG(name, SIZE_NAMES)) {
            int64_t count = count_in(name, parameter->value, earlier == NULL ? "" : earlier, record_count);
            /* An API's first link often spells out the path and the defaults, such as `sort`, in its own way.
             */
            differs_otherwise |=
                earlier == NULL ? count == 0 && IS_AMONG(name, CURSOR_NAMES) : count == 0 || !has_same_path;
            sum += count;
        }
        free(name);
    }
    address_deinit(&own);
    address_deinit(&link);
    return differs_otherwise ? 0 : sum;
}
