/* The body of one message, decoded and parsed once however many selectors read it. A thread keeps one and
 * uses it for message after message, by setting it as the message's `parsed`. It has that thread's own
 * compiled form of each XPath, so threads can share a route's selectors without a lock. It must not outlive
 * them. */
#pragma once

#include "base/memory.h"
#include "message/json_pointer.h"
#include "message/xpath.h"

/* It starts zeroed. */
struct parsed_body {
    bool is_decoded;
    struct bytes text;
    struct buffer converted;  /* The text, if the body was not in UTF-8. */
    struct buffer text_fault; /* Each fault reads on from "the body", and is empty if there is none. */

    /* Every pointer that has been asked for, so that one pass over the next body answers them all. */
    ARRAY_OF(struct json_query) queries;
    size_t answered_count;
    struct buffer json_fault;

    xmlDoc *tree;
    struct buffer xml_fault;
    ARRAY_OF(struct own_xpath {
        const struct xpath *original;
        struct xpath *compiled;
    })
    xpaths;
};

/* Lets go of the present body. Call it before a selector reads another. */
void parsed_body_clear(struct parsed_body *parsed);
void parsed_body_deinit(struct parsed_body *parsed);

/* Sets `text`, or else `text_fault`. The last two arguments are those of encoding_label. */
MUST_CHECK bool parsed_body_decode(struct parsed_body *parsed, struct bytes body, struct bytes headers,
                                   const char *setting);

/* These are json_pointer_select and xpath_select on `text`. */
enum selection parsed_body_select_json(struct parsed_body *parsed, const struct json_pointer *pointer,
                                       bool keeps_quotes, struct buffer *value, struct buffer *fault);
enum selection parsed_body_select_xml(struct parsed_body *parsed, const struct xpath *xpath,
                                      struct buffer *value, struct buffer *fault);
/* This thread's own compiled form. */
struct xpath *parsed_body_xpath(struct parsed_body *parsed, const struct xpath *original);
