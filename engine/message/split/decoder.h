/* Reads text in any encoding as UTF-8, with no byte-order mark, and with a line feed at the end of each line.
 */
#pragma once

#include "message/split/split.h"

#include <iconv.h>

struct decoder {
    struct input input;
    char encoding[48];
    bool converts;
    iconv_t converter;
    int64_t start; /* behind the mark */
    int64_t offset;
    bool has_return; /* the last chunk ended in one */
    uint8_t *raw;
    struct buffer converted;
    struct buffer text;
};

/* Unless `encoding` or a mark says which it is, reads the whole text to find out. Even if it fails,
 * decoder_deinit is due. */
MUST_CHECK bool decoder_init(struct decoder *decoder, struct input input, const char *encoding,
                             struct error *error);
void decoder_deinit(struct decoder *decoder);
/* The chunk is valid until the next call, and is empty only at the end. */
MUST_CHECK bool decoder_next(struct decoder *decoder, struct bytes *chunk, struct error *error);
void decoder_rewind(struct decoder *decoder);

/* Says what is wrong with the document, reading on from "it". Returns false. */
bool document_fails(struct error *error, const char *format, ...) PRINTF_LIKE(2);
