/* A queue's receipts are the identities of settled messages whose ack may yet be lost. Each step stores the
 * new ones, and says which older ones can be forgotten. The queue's state owns them, on the route's
 * thread. */
#pragma once

#include "core/hash_set.h"
#include "message/message.h"

enum {
    /* A broker confirms an ack before it has it on disk, so a receipt is kept until it answers again this
     * much later. */
    RECEIPTS_GRACE_MS = 5000,
    /* One answer counts at most this much towards that, since it may have waited for a frozen process. */
    RECEIPTS_CONFIRM_EVERY_MS = 1000,
    /* A new owner inherits the newest ones up to this size, four times the largest prefetch. */
    RECEIPTS_INHERITED_BYTES_MAX = 4 * 1024 * 1024,
};

/* What the database need no longer keep. */
struct forgetting {
    int64_t through_step; /* of this owner; 0: none */
    bool inherited;
};

/* Starts zeroed. */
struct receipts {
    struct buffer inherited;          /* sorted, each once */
    bool *is_used;                    /* for each of those */
    struct hash_set unsettled_groups; /* groups that have had a redelivery without a receipt */
    bool has_gaps;                    /* a reset has deleted receipts that may still have been needed */
    struct buffer added;              /* since the last step */
    bool redelivery_ended;
    bool has_candidate;
    struct forgetting candidate; /* confirmed once, and waiting out its grace */
    int64_t candidate_age_ms;
    int64_t confirmed_ms;
    struct forgetting ripe; /* for the next step */
};

void receipts_load(struct receipts *receipts, struct bytes stored);
void receipts_deinit(struct receipts *receipts);

enum receipt_verdict {
    RECEIPT_NONE,
    RECEIPT_SETTLED,  /* the message was settled before, and its ack was lost */
    RECEIPT_OF_A_TWIN /* its identity has a receipt, but that is another message's */
};

/* Notes the delivery of a message that has an id. */
enum receipt_verdict receipts_read(struct receipts *receipts, const struct message *message,
                                   bool redelivered);
/* A message has come for the first time, so all that were handed back have come too. */
void receipts_end_redelivery(struct receipts *receipts);
void receipts_add(struct receipts *receipts, const struct identity *identity);
/* The broker has answered a call that was made after the acks of `step`. */
void receipts_confirm(struct receipts *receipts, int64_t step, int64_t now_ms);
/* Hands a step the new receipts, and returns what it may forget. */
struct forgetting receipts_take(struct receipts *receipts, struct buffer *added);
