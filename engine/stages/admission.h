/* The way in: turns what a source has read into a message, by taking it through the route's inbound stages.
 * It gets its group and its identity, or a reason to be blocked or dropped. An admission belongs to one
 * thread, which it blocks for as long as a stage has to wait. */
#pragma once

#include "stages/chain.h"

/* It starts zeroed but for `chain.route`. */
struct admission {
    struct chain chain;
    struct passage passage; /* That of the last message. */
    struct buffer own_group;
    struct buffer size_refusal;
    bool leaves_unsplit; /* Batches are left for the drain to split, once they are released. */
};

void admission_deinit(struct admission *admission);

/* `id` is what the producer called the message. One with neither an id nor an offset gets a random identity:
 * it could not be told from an equal message, which a target would then drop as a repeat.
 *
 * On a route with `split`, the result has parts, or else a refusal and the group UNSPLIT_GROUP. */
struct message *admit(struct admission *admission, struct message draft, struct bytes id);
/* The same for a record that has been split off already, and may bring a refusal. */
struct message *admit_record(struct admission *admission, struct message draft, struct bytes id);
/* As admit_record, but the result is a draft that is valid only until the admission is next used. */
const struct message *admission_read(struct admission *admission, struct message draft, struct bytes id);

/* Fails if the record that has just been read makes the route refuse its whole batch. */
MUST_CHECK bool admission_check_fit(const struct admission *admission, struct split_record record,
                                    struct error *error);
/* The same for a batch that is too large for `admit`, and is checked to its end before its records are
 * admitted one by one. `batch` has its key and headers. */
MUST_CHECK bool admission_check_record(struct admission *admission, struct message batch,
                                       struct split_record record, struct error *error);
/* For a file that is one message. Fails if the filter cannot judge it. */
MUST_CHECK bool admission_check_filter(struct admission *admission, const struct message *draft,
                                       struct error *error);

/* Takes a parked message through the same stages, with the result of chain_run. Every stage is asked, since
 * the database decides which answers count. */
bool admission_reread(struct chain *chain, struct passage *passage, const struct message *parked);
/* Appends those answers as siding._record_reading takes them, for a message that was no batch. */
void admission_append_answers(const struct passage *passage, struct buffer *out);
