/* Reads a document as UTF-8, with no byte-order mark at any line's start, and with a line feed for each
 * CRLF or CR. A decoder owns its chunks, borrows its input, and belongs to one thread. */
#pragma once

#include "message/encoding.h"
#include "message/split/split.h"

struct decoder {
    struct input input;
    struct converter converter;
    bool follows_return; /* the last chunk ended in a CR */
    bool follows_line_end;
    uint8_t *raw;
    struct buffer converted;
    struct buffer text;
};

/* `label` is as in encoding.h, or NULL. Even if it fails, decoder_deinit is due. */
MUST_CHECK bool decoder_init(struct decoder *decoder, struct input input, const char *label,
                             struct error *error);
void decoder_deinit(struct decoder *decoder);
/* The chunk is valid until the next call, and is empty only at the end. */
MUST_CHECK bool decoder_next(struct decoder *decoder, struct bytes *chunk, struct error *error);
void decoder_rewind(struct decoder *decoder);

/* Says what is wrong with the document, reading on from "it". Returns false. */
bool document_fails(struct error *error, const char *format, ...) PRINTF_LIKE(2);
