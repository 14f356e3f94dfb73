/* A refusal says why a statement was not committed. Its request keeps it until the send ends. */
#pragma once

#include "core/outcome.h"
#include "postgres/connection.h"

#define SQLSTATE_CANCELLED "57014"
#define SQLSTATE_LOCKED "55P03"
#define SQLSTATE_READ_ONLY "25006"

/* Starts zeroed, which is a success. */
struct refusal {
    enum outcome_class class;
    bool is_blameless; /* this and the next two as in an outcome */
    bool is_unreachable;
    bool is_in_doubt;
    struct buffer summary;  /* quotes neither the message nor the server */
    struct buffer response; /* the server's words */
    size_t fault_size;      /* how much of the response is its primary message */
};

void refusal_deinit(struct refusal *refusal);
/* Both replace all of its content. */
void refusal_set(struct refusal *refusal, enum outcome_class class, const char *format, ...) PRINTF_LIKE(3);
void refusal_set_from_server(struct refusal *refusal, const PGresult *error);

/* Valid until the refusal changes. */
struct outcome refusal_outcome(const struct refusal *refusal);
