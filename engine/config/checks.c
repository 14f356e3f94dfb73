#include "config/checks.h"

#include "base/memory.h"
#include "config/quantity.h"
#include "message/encoding.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <libpq-fe.h>
#include <libxml/tree.h>
#include <string.h>

enum {
    ROUTE_NAME_LENGTH_MAX = 100,
    SHORT_NAME_BYTES_MAX = 255,
};

bool check_fails(struct error *error, const char *message, const char *hint)
{
    error_set(error, "%s", message);
    return error_hint(error, "%s", hint);
}

bool is_word(const char *text, const char *others)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (!(isascii(*at) && isalnum((unsigned char)*at)) && strchr(others, *at) == NULL)
            return false;
    }
    return text[0] != '\0';
}

bool has_control_character(const char *text)
{
    while (*text != '\0' && !iscntrl((unsigned char)*text))
        text++;
    return *text != '\0';
}

bool address_parse(const char *text, struct buffer *host, uint16_t *port)
{
    bool is_ipv6 = text[0] == '[';
    const char *start = is_ipv6 ? text + 1 : text;
    const char *rest = strchrnul(start, is_ipv6 ? ']' : ':');
    buffer_append(host, start, (size_t)(rest - start));
    struct in6_addr address;
    if (is_ipv6 ? *rest++ != ']' || inet_pton(AF_INET6, buffer_string(host), &address) != 1
                : !is_word(buffer_string(host), "._-"))
        return false;
    int64_t number = 0;
    struct error ignored;
    bool has_port = *rest == ':' && quantity_count(rest + 1, &number, &ignored);
    *port = (uint16_t)number;
    return *rest == '\0' || (has_port && number >= 1 && number <= UINT16_MAX);
}

bool check_route_name(const struct value *value, struct error *error)
{
    return (is_word(value->text, "_-.") && strlen(value->text) <= ROUTE_NAME_LENGTH_MAX) ||
           check_fails(error, "is not a route's name", "use at most 100 ASCII letters, digits, _, - and .");
}

bool check_short_name(const struct value *value, struct error *error)
{
    return (!has_control_character(value->text) && strlen(value->text) <= SHORT_NAME_BYTES_MAX) ||
           check_fails(error, "is not a name", "use at most 255 bytes, on one line");
}

bool check_whole_seconds(const struct value *value, struct error *error)
{
    int64_t duration_ms = 0;
    return quantity_duration(value->text, &duration_ms, error) &&
           (duration_ms % 1000 == 0 ||
            check_fails(error, "is not a whole number of seconds", "write it as in 10s"));
}

/* A file that this user may not read passes: the one who migrates need not hold the subscriber's key. */
bool check_path(const struct value *value, struct error *error)
{
    if (has_control_character(value->text))
        return check_fails(error, "is not a path", "give the path of a PEM file, not its content");
    char *path = environment_path(value->environment, value->text);
    struct buffer content = {0};
    int failure = value->environment->read_file(path, &content);
    buffer_append_string(value->replacement, path);
    buffer_deinit(&content);
    free(path);
    if (failure == 0 || failure == EACCES || failure == EFBIG)
        return true;
    error_set(error, "names no file: %s", strerror(failure));
    return error_hint(error, "give the path of a PEM file; a relative one starts at %s",
                      value->environment->directory);
}

bool check_directory(const struct value *value, struct error *error)
{
    if (has_control_character(value->text))
        return check_fails(error, "is not a path", "write one such as /srv/in");
    char *path = environment_path(value->environment, value->text);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    buffer_append(value->replacement, path, length);
    free(path);
    return true;
}

bool host_is_loopback(const char *host)
{
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 || strcmp(host, "[::1]") == 0 ||
           (strncmp(host, "127.", 4) == 0 && strspn(host, "0123456789.") == strlen(host));
}

bool address_is_loopback(const char *text)
{
    struct buffer host = {0};
    uint16_t port = 0;
    bool is_loopback = address_parse(text, &host, &port) && host_is_loopback(buffer_string(&host));
    buffer_deinit(&host);
    return is_loopback;
}

static bool zone_exists(const char *name, const struct environment *environment)
{
    const char *directory = environment->variable("TZDIR");
    char *path = string_format("%s/%s", directory == NULL ? "/usr/share/zoneinfo" : directory, name);
    struct buffer content = {0};
    bool exists =
        environment->read_file(path, &content) == 0 && strncmp(buffer_string(&content), "TZif", 4) == 0;
    buffer_deinit(&content);
    free(path);
    return exists;
}

/* The files that start in lower case, such as localtime and right/UTC, are not zones. */
bool check_timezone(const struct value *value, struct error *error)
{
    const char *name = value->text;
    /* PostgreSQL reads these as abbreviations, with no summer time. */
    if (strlen(name) == 3 && strstr("CET EET MET WET", name) != NULL)
        return check_fails(error, "is ambiguous about summer time", "write a place, such as Europe/Berlin");
    bool is_name = isupper((unsigned char)name[0]) && is_word(name, "/_+-") && strstr(name, "//") == NULL;
    return strcmp(name, "UTC") == 0 || (is_name && zone_exists(name, value->environment)) ||
           check_fails(error, "is not a time zone in this system's tzdata",
                       "write a name such as Europe/Berlin or UTC, and check that tzdata is installed");
}

bool check_listen(const struct value *value, struct error *error)
{
    struct buffer host = {0};
    uint16_t port = 0;
    bool sound = address_parse(value->text, &host, &port) && port != 0;
    buffer_deinit(&host);
    return sound || check_fails(error, "is not a host with a port from 1 to 65535",
                                "write 127.0.0.1:8420, \"[::1]:8420\", or 0.0.0.0:8420 for every interface");
}

/* libpq's own error can quote the password. */
bool check_database_url(const struct value *value, struct error *error)
{
    PQconninfoOption *options = PQconninfoParse(value->text, NULL);
    bool sound = options != NULL;
    PQconninfoFree(options);
    return sound ||
           check_fails(error, "is not a libpq connection string",
                       "write postgresql://USER:PASSWORD@HOST:5432/DATABASE, with special characters "
                       "percent-encoded, or host=HOST dbname=DATABASE user=USER");
}

bool check_namespace_prefix(const char *name, struct error *error)
{
    return (xmlValidateNCName((const xmlChar *)name, false) == 0 && strcmp(name, "xml") != 0 &&
            strcmp(name, "xmlns") != 0) ||
           check_fails(error, "this cannot be a namespace prefix",
                       "choose a word such as soap; a document's default namespace needs one too");
}

bool check_namespace_uri(const struct value *value, struct error *error)
{
    return (value->text[0] != '\0' && !has_control_character(value->text)) ||
           check_fails(error, "is not a namespace's URI", "copy it from the document's xmlns attribute");
}

bool check_encoding(const struct value *value, struct error *error)
{
    return encoding_is_known(value->text) ||
           check_fails(error, "is not an encoding", "write one that iconv --list has, such as windows-1252");
}
