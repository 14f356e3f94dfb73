/* A binding turns a message's values into the statement's parameters. Each channel owns one. */
#pragma once

#include "connectors/sql/refusal.h"
#include "connectors/sql/settings.h"

/* It has the arrays that libpq takes, and is reused for each message. */
struct binding {
    const struct sql_target_settings *settings;
    struct buffer *buffers;
    const char **values;
    int *lengths;
    /* Whoever has had the statement described sets these two. */
    int *formats;  /* 1, binary, for a bytea */
    bool *is_json; /* its type is json or jsonb */
};

void binding_init(struct binding *binding, const struct sql_target_settings *settings);
void binding_deinit(struct binding *binding);

/* Fails if a value cannot be read, or would not arrive whole. */
MUST_CHECK bool binding_fill(struct binding *binding, const struct message *message, struct refusal *refusal);
/* Gives back the memory of large values. */
void binding_clear(struct binding *binding);
