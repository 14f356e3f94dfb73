/* Turns what an adapter has read into a message: gives it its group and its identity, or a reason to be
 * blocked or dropped. */
#pragma once

#include "config/settings.h"

/* One thread's. Zeroed but for `route`. */
struct admission {
    const struct route_settings *route;
    bool leaves_unsplit; /* for the drain to split, once it is released */
    struct buffer group;
    struct buffer apparent_group;
    struct buffer refusal;
    struct buffer reading;
    bool is_misfit; /* the last message's group, or whether it is wanted, could not be told */
};

void admission_deinit(struct admission *admission);

/* `id` is what the producer called the message. One with neither an id nor an offset gets a random identity:
 * it could not be told from an equal message, which a target would then drop as a repeat.
 *
 * On a route with `split`, the result has parts, or else a refusal and the group UNSPLIT_GROUP. */
struct message *admit(struct admission *admission, struct message draft, struct bytes id);
/* The same for a record that has been split off already, and may bring a refusal. */
struct message *admit_record(struct admission *admission, struct message draft, struct bytes id);
/* For a batch that is too large for `admit`, and is checked to its end before its records are admitted one by
 * one. Fails if this record makes the route refuse the batch, whose key and headers `batch` has. */
MUST_CHECK bool admission_check_record(struct admission *admission, struct message batch,
                                       struct split_record record, struct error *error);
/* For a file that is one message. Fails if the filter cannot judge it. */
MUST_CHECK bool admission_check_filter(struct admission *admission, const struct message *draft,
                                       struct error *error);

/* A drain_read_fn, with an admission as its context. */
char *admit_parked(void *context, const struct message *message, struct buffer *reason);
