/* Finds the root part of a multipart body, where MTOM and SOAP with attachments put the envelope. It keeps no
 * state, so any thread may call it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct root_part {
    struct bytes content_type; /* may be absent */
    struct bytes body;         /* with its transfer encoding undone */
    struct buffer headers;
    struct buffer decoded;
};

bool is_multipart(struct bytes content_type);

/* The root is the part that the type's `start` names, or else the first. What follows it is not looked at, so
 * `body` may be cut there. `root` starts zeroed, borrows from `body`, and needs root_part_deinit even after a
 * failure. An error is a sentence that lacks its subject, "the body", and quotes nothing. */
MUST_CHECK bool multipart_find_root(struct root_part *root, struct bytes content_type, struct bytes body,
                                    struct error *error);
void root_part_deinit(struct root_part *root);
