/* What the tests of the configuration share. */
#pragma once

#include "unit.h"

#include "config/environment.h"
#include "connectors/registry.h"

#include <errno.h>
#include <string.h>

/* A file is HEAD (lines 1 to 3), a source (4), a target (5), and more keys of the route (from 6). */
#define HEAD "database: {url: 'host=db'}\nroutes:\n- name: orders\n"
#define KAFKA_WITH(keys) "  source: {kafka: {brokers: k, topics: t, " keys "}}\n"
#define RABBITMQ_WITH(keys) "  source: {rabbitmq: {url: 'amqp://mq', queues: q, " keys "}}\n"
#define HTTP_WITH(keys) "  target: {http: {url: 'https://erp/', " keys "}}\n"
#define KAFKA KAFKA_WITH("")
#define RABBITMQ RABBITMQ_WITH("")
#define HTTP HTTP_WITH("")
#define PLAIN_ROUTE HEAD KAFKA HTTP

#define TRICKY "a\", b: [c] # ${SECRET} *d \\n 'é'\u2028 \U0001f600 "

static inline const char *test_variable(const char *name)
{
    static const char *const variables[][2] = {{"SECRET", "hunter2"},     {"EMPTY", ""},
                                               {"TRICKY", TRICKY},        {"LINES", "hunter2\r\nX: y"},
                                               {"LATIN1", "hunter2\xe9"}, {"NUMBER", "7"}};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (strcmp(name, variables[i][0]) == 0)
            return variables[i][1];
    }
    return NULL;
}

static inline int test_read_file(const char *path, struct buffer *content)
{
    static const char *const files[][2] = {{"/conf/token", "\xef\xbb\xbfhunter2\r\n"},
                                           {"/conf/ca.pem", "pem"},
                                           {"/keys/client.pem", "pem"},
                                           {"/conf/binary", "hunter2\xff"},
                                           {"/usr/share/zoneinfo/Europe/Berlin", "TZif2"},
                                           {"/usr/share/zoneinfo/localtime", "TZif2"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(path, files[i][0]) == 0) {
            buffer_append_string(content, files[i][1]);
            return 0;
        }
    }
    return ENOENT;
}

static const struct environment ENVIRONMENT = {"/conf", test_variable, test_read_file};

static inline struct settings *loaded_bytes(struct bytes text)
{
    struct settings *settings = NULL;
    struct error error;
    if (!settings_parse("s.yaml", text, &ENVIRONMENT, &settings, &error))
        fail_msg("%s", error.message);
    return settings;
}

static inline struct settings *loaded(const char *text)
{
    return loaded_bytes(bytes_of_string(text));
}

/* `expected` is a part of "MESSAGE / HINT". No error may lack a hint or show the secret. */
static inline void assert_refused(const char *text, const char *expected)
{
    struct settings *settings = NULL;
    struct error error = {0};
    bool sound = settings_parse("s.yaml", bytes_of_string(text), &ENVIRONMENT, &settings, &error);
    struct buffer shown = {0};
    buffer_append_format(&shown, "%s / %s", error.message, error.hint);
    if (sound || strstr(buffer_string(&shown), expected) == NULL || error.hint[0] == '\0' ||
        strstr(buffer_string(&shown), "hunter2") != NULL)
        fail_msg("%.400s\ngave: %s\nnot: %s", text, buffer_string(&shown), expected);
    assert_true(error.is_users_input);
    assert_null(settings);
    buffer_deinit(&shown);
}

__attribute__((constructor)) static void register_connectors(void)
{
    connectors_register_all();
}
