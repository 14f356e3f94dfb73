#include "config/footprint.h"

#include "base/digest.h"
#include "config/connector.h"

#include <ctype.h>
#include <libpq-fe.h>
#include <string.h>

enum {
    DIGEST_BYTES = 8
};

void location_add_address(struct location *location, const char *address, size_t length, const char *suffix)
{
    char *lower = string_format("%.*s", (int)length, address);
    for (char *at = lower; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    size_t host_length = strcspn(lower, ":");
    bool is_localhost = host_length == strlen("localhost") && strncmp(lower, "localhost", host_length) == 0;
    *ARRAY_PUSH(location->addresses) = string_format("%s%s%s", is_localhost ? "127.0.0.1" : "",
                                                     is_localhost ? lower + host_length : lower, suffix);
    free(lower);
}

void location_add_resource(struct location *location, const char *text)
{
    buffer_append_format(&location->resource, "%s\n", text == NULL ? "" : text);
}

/* An entry of one of libpq's lists. The last one stands for any beyond it, as one port does for all hosts. */
static struct bytes entry_of(const char *list, size_t index)
{
    for (; index > 0 && strchr(list, ',') != NULL; index--)
        list = strchr(list, ',') + 1;
    return bytes_prefix(bytes_of_string(list), strcspn(list, ","));
}

static const char *option_of(const PQconninfoOption *options, const char *keyword, const char *otherwise)
{
    while (options->keyword != NULL && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->keyword == NULL || options->val == NULL ? otherwise : options->val;
}

void location_add_database_url(struct location *location, const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    REQUIRE(options != NULL);
    const char *hosts = option_of(options, "host", option_of(options, "hostaddr", ""));
    size_t index = 0;
    for (const char *rest = hosts; rest != NULL; rest = strchr(rest + (*rest != '\0'), ','), index++) {
        struct bytes host = entry_of(hosts, index);
        struct bytes port = entry_of(option_of(options, "port", ""), index);
        port = port.size == 0 ? bytes_of_string("5432") : port;
        char *suffix = string_format(":%.*s", (int)port.size, (const char *)port.data);
        location_add_address(location, (const char *)host.data, host.size, suffix);
        free(suffix);
    }
    location_add_resource(location, option_of(options, "service", NULL));
    location_add_resource(location, option_of(options, "dbname", NULL));
    PQconninfoFree(options);
}

/* A query parameter counts as a credential if its name holds one of these. */
static const char *const CREDENTIAL_WORDS[] = {"auth", "code",   "cred", "key",  "pass",
                                               "pwd",  "secret", "sig",  "token"};

static bool is_credential(const char *parameter)
{
    char *name = string_format("%.*s", (int)strcspn(parameter, "=&"), parameter);
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(CREDENTIAL_WORDS); i++)
        found |= strcasestr(name, CREDENTIAL_WORDS[i]) != NULL;
    free(name);
    return found;
}

void location_add_http_url(struct location *location, const char *url)
{
    struct bytes login = http_url_login(url);
    const char *at = (const char *)login.data + login.size;
    size_t length = strcspn(at, "/?");
    location_add_address(location, at, length, "");
    at += length;
    length = strcspn(at, "?");
    buffer_append(&location->resource, at, length);
    for (at += length; *at != '\0'; at += length) {
        at++;
        length = strcspn(at, "&");
        if (!is_credential(at))
            buffer_append_format(&location->resource, "&%.*s", (int)length, at);
    }
}

/* A path or a statement may itself be confidential, so only a digest is kept. */
static char *digest_text(const struct buffer *text)
{
    return string_copy(digest_hex(digest_of(buffer_bytes(text)), DIGEST_BYTES).text);
}

static void describe_source(struct footprint *footprint, const struct source_settings *source)
{
    struct location location = {0};
    struct names *inputs = &footprint->inputs;
    if (source->kind->locate != NULL)
        source->kind->locate(source->settings, &location);
    if (source->streams != NULL)
        names_add_copies(inputs, source->streams);
    else
        *ARRAY_PUSH(*inputs) =
            source->kind->locate == NULL ? string_copy("") : digest_text(&location.resource);
    if (location.addresses.count == 0)
        location_add_address(&location, "", 0, "");
    footprint->addresses = location.addresses;
    buffer_deinit(&location.resource);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Also deinits the location. */
static char *digest_location(struct location *location)
{
    if (location->addresses.count > 1)
        qsort((void *)location->addresses.items, location->addresses.count, sizeof *location->addresses.items,
              compare_texts);
    for (size_t i = 0; i < location->addresses.count; i++)
        buffer_append_format(&location->resource, "\n%s", location->addresses.items[i]);
    char *digest = digest_text(&location->resource);
    names_deinit(&location->addresses);
    buffer_deinit(&location->resource);
    return digest;
}

/* The digest is stored, so what goes into it must stay the same in later releases. */
static char *describe_target(const struct target_settings *target)
{
    struct location location = {0};
    if (target->kind != NULL) {
        location_add_resource(&location, target->kind->name);
        target->kind->locate(target->settings, &location);
    }
    return digest_location(&location);
}

char *footprint_of_database(const char *url)
{
    struct location location = {0};
    location_add_database_url(&location, url);
    return digest_location(&location);
}

void footprint_init(struct footprint *footprint, const struct route_settings *route)
{
    *footprint = (struct footprint){.target = describe_target(&route->target)};
    describe_source(footprint, &route->source);
}

void footprint_deinit(struct footprint *footprint)
{
    names_deinit(&footprint->inputs);
    names_deinit(&footprint->addresses);
    free(footprint->target);
}
