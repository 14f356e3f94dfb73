/* An outcome says how one request to a target ended. A refusal is an outcome, not an error. The target's
 * adapter makes it, and lends it to the core on the route's thread. */
#pragma once

#include "base/bytes.h"

enum outcome_class {
    OUTCOME_SUCCESS,
    OUTCOME_PERMANENT, /* the message is at fault: a person decides */
    OUTCOME_TRANSIENT, /* worth another try */
    OUTCOME_OUTAGE,    /* the target seems to be away */
    OUTCOME_THROTTLED, /* the target asks for fewer requests, and has not looked at the message */
};

enum {
    OUTCOME_RESPONSE_BYTES_MAX = 4096,
    OUTCOME_FAULT_BYTES_MAX = 1000,
};

struct outcome {
    enum outcome_class class;
    int64_t retry_after_ms; /* 0 unless the target named a delay */
    const char *summary;    /* fit for a log: "HTTP 422" */
    struct bytes response;  /* may repeat the payload, so never logged */
    /* The target's own words for what is wrong, never logged either. The stored error quotes them, or else
     * the start of the response. */
    struct bytes fault;
    struct bytes content_type; /* of the response, where `enrich` needs it; may be absent */
    /* The request may have reached the target, and no final answer came from the server that applies it. So
     * it may still be applied. */
    bool is_in_doubt;
    /* The outage came before anything was written, for want of a connection or a login. It says something
     * about the target, and nothing about the message. */
    bool is_unreachable;
    /* The message met the outage only by waiting behind others. It uses up no attempt. */
    bool is_blameless;
    /* The failure is permanent, but the target may well have accepted the message. It is neither sent again
     * nor skipped until a person says which. */
    bool needs_person;
    bool touched_no_row; /* of a SQL statement, whatever its class */
    /* The same answer has just been reported for another message of the same batch. */
    bool shares_request;
};
