#include "config/footprint.h"

#include "base/digest.h"
#include "base/text.h"
#include "config/checks.h"

#include <ctype.h>
#include <libpq-fe.h>
#include <string.h>

enum {
    DIGEST_BYTES = 8
};

/* A query parameter counts as a credential if its name holds one of these. */
static const char *const CREDENTIAL_WORDS[] = {"auth", "code",   "cred", "key",  "pass",
                                               "pwd",  "secret", "sig",  "token"};

/* One end of a route: the servers, and what it uses there. */
struct end {
    struct texts addresses;
    struct buffer resource;
};

static void texts_deinit(struct texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        free(texts->items[i]);
    free((void *)texts->items);
}

bool texts_have(const struct texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++) {
        if (strings_equal(texts->items[i], text))
            return true;
    }
    return false;
}

/* `address` is HOST or HOST:PORT. Spellings that are sure to mean the same are made the same. */
static void add_address(struct end *end, const char *address, size_t length, const char *suffix)
{
    char *lower = string_format("%.*s", (int)length, address);
    for (char *at = lower; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    size_t host_length = strcspn(lower, ":");
    bool is_localhost = host_length == strlen("localhost") && strncmp(lower, "localhost", host_length) == 0;
    *ARRAY_PUSH(end->addresses) = string_format("%s%s%s", is_localhost ? "127.0.0.1" : "",
                                                is_localhost ? lower + host_length : lower, suffix);
    free(lower);
}

static void add_resource(struct end *end, const char *text)
{
    buffer_append_format(&end->resource, "%s\n", text == NULL ? "" : text);
}

static void add_brokers(struct end *end, const char *brokers)
{
    for (const char *at = brokers; *at != '\0'; at += *at == ',') {
        size_t length = strcspn(at, ",");
        const char *scheme_end = memmem(at, length, "://", strlen("://"));
        const char *address = scheme_end == NULL ? at : scheme_end + strlen("://");
        at += length;
        add_address(end, address, (size_t)(at - address), "");
    }
}

static void add_amqp_url(struct end *end, const char *url)
{
    char *place = amqp_url_place(url);
    size_t length = strcspn(place, "/");
    add_address(end, place, length, place + length);
    free(place);
}

static bool is_credential(const char *parameter)
{
    char *name = string_format("%.*s", (int)strcspn(parameter, "=&"), parameter);
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(CREDENTIAL_WORDS); i++)
        found |= strcasestr(name, CREDENTIAL_WORDS[i]) != NULL;
    free(name);
    return found;
}

static void add_http_url(struct end *end, const char *url)
{
    struct bytes login = http_url_login(url);
    const char *at = (const char *)login.data + login.size;
    size_t length = strcspn(at, "/?");
    add_address(end, at, length, "");
    at += length;
    length = strcspn(at, "?");
    buffer_append(&end->resource, at, length);
    for (at += length; *at != '\0'; at += length) {
        at++;
        length = strcspn(at, "&");
        if (!is_credential(at))
            buffer_append_format(&end->resource, "&%.*s", (int)length, at);
    }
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

static void add_database_url(struct end *end, const char *url)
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
        add_address(end, (const char *)host.data, host.size, suffix);
        free(suffix);
    }
    add_resource(end, option_of(options, "service", NULL));
    add_resource(end, option_of(options, "dbname", NULL));
    PQconninfoFree(options);
}

/* A path or a statement may itself be confidential, so only a digest is kept. */
static char *digest_text(const struct buffer *text)
{
    struct digest digest = digest_of(buffer_bytes(text));
    struct buffer hex = {0};
    text_append_hex(&hex, bytes_prefix(digest_bytes(&digest), DIGEST_BYTES));
    return (char *)hex.data;
}

static void add_names(struct texts *inputs, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        *ARRAY_PUSH(*inputs) = string_copy(names->items[i]);
}

static void add_pull(struct end *end, const struct pull_settings *pull)
{
    if (pull->url != NULL) {
        add_http_url(end, pull->url);
    } else {
        add_database_url(end, pull->sql.url);
        add_resource(end, pull->sql.query);
    }
}

static void describe_source(struct footprint *footprint, const struct source_settings *source)
{
    struct end end = {0};
    struct texts *inputs = &footprint->inputs;
    switch (source->kind) {
    case SOURCE_KAFKA:
        add_brokers(&end, source->kafka.brokers);
        add_names(inputs, &source->kafka.topics);
        break;
    case SOURCE_RABBITMQ:
        add_amqp_url(&end, source->rabbitmq.url);
        add_names(inputs, &source->rabbitmq.queues);
        break;
    case SOURCE_PUSH:
        add_address(&end, source->push.listener.listen, strlen(source->push.listener.listen), "");
        add_resource(&end, source->push.path);
        *ARRAY_PUSH(*inputs) = digest_text(&end.resource);
        break;
    case SOURCE_PULL:
        add_pull(&end, &source->pull);
        *ARRAY_PUSH(*inputs) = digest_text(&end.resource);
        break;
    case SOURCE_FILES:
        buffer_append_format(&end.resource, "%s/%s", source->files.directory, source->files.pattern);
        *ARRAY_PUSH(*inputs) = digest_text(&end.resource);
        break;
    case SOURCE_INBOX:
        *ARRAY_PUSH(*inputs) = string_copy("");
        break;
    }
    if (end.addresses.count == 0)
        add_address(&end, "", 0, "");
    footprint->addresses = end.addresses;
    buffer_deinit(&end.resource);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Also deinits the end. */
static char *digest_end(struct end *end)
{
    if (end->addresses.count > 1)
        qsort((void *)end->addresses.items, end->addresses.count, sizeof *end->addresses.items,
              compare_texts);
    for (size_t i = 0; i < end->addresses.count; i++)
        buffer_append_format(&end->resource, "\n%s", end->addresses.items[i]);
    char *digest = digest_text(&end->resource);
    texts_deinit(&end->addresses);
    buffer_deinit(&end->resource);
    return digest;
}

/* The digest is stored, so what goes into it must stay the same in later releases. */
static char *describe_target(const struct target_settings *target)
{
    struct end end = {0};
    switch (target->kind) {
    case TARGET_HTTP:
        add_resource(&end, "http");
        add_http_url(&end, target->http.url);
        break;
    case TARGET_KAFKA:
        add_resource(&end, "kafka");
        add_brokers(&end, target->kafka.brokers);
        add_resource(&end, target->kafka.topic);
        break;
    case TARGET_RABBITMQ:
        add_resource(&end, "rabbitmq");
        add_amqp_url(&end, target->rabbitmq.url);
        add_resource(&end, target->rabbitmq.exchange);
        add_resource(&end, target->rabbitmq.routing_key);
        break;
    case TARGET_SQL:
        add_resource(&end, "sql");
        add_database_url(&end, target->sql.url);
        add_resource(&end, target->sql.statement);
        break;
    case TARGET_FILES:
        add_resource(&end, "files");
        add_resource(&end, target->files.directory);
        break;
    case TARGET_NONE:
        break;
    }
    return digest_end(&end);
}

char *footprint_of_database(const char *url)
{
    struct end end = {0};
    add_database_url(&end, url);
    return digest_end(&end);
}

void footprint_init(struct footprint *footprint, const struct route_settings *route)
{
    *footprint = (struct footprint){.target = describe_target(&route->target)};
    describe_source(footprint, &route->source);
}

void footprint_deinit(struct footprint *footprint)
{
    texts_deinit(&footprint->inputs);
    texts_deinit(&footprint->addresses);
    free(footprint->target);
}
