/* How one request to a target ended. A refusal is an outcome, not an error. */
#pragma once

#include "base/bytes.h"

enum outcome_class {
    OUTCOME_SUCCESS,
    OUTCOME_PERMANENT, /* the message is at fault: a person decides */
    OUTCOME_TRANSIENT, /* worth another try */
    OUTCOME_OUTAGE,    /* the target seems to be away */
};

enum {
    OUTCOME_RESPONSE_BYTES_MAX = 4096,
    OUTCOME_FAULT_BYTES_MAX = 1000,
};

/* Borrowed for the length of the call that passes it. */
struct outcome {
    enum outcome_class class;
    int64_t retry_after_ms; /* 0 unless the target named a delay */
    const char *summary;    /* fit for a log: "HTTP 422" */
    struct bytes response;  /* may repeat the payload, so never logged */
    /* The target's own words for what is wrong, never logged either. The stored error quotes them, or else
     * the start of the response. */
    struct bytes fault;
    struct bytes content_type; /* of the response, where `enrich` needs it; may be absent */
    /* The request may have reached the target and no answer came, so the target may still apply it. */
    bool is_in_doubt;
    bool is_blameless; /* an outage that the message met only by waiting behind others: it uses up no attempt
                        */
};
