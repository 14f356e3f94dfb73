/* The one rule by which bytes become text. The encoding is the first of these that is stated:
 *
 *     the byte-order mark, Siding's own note, the route's setting, the content type, the XML declaration
 *
 * and otherwise UTF-8. The middle three make up the text's label. Nothing is guessed: bytes that do not fit
 * are refused. siding._stated_encoding is the same rule, for the views and for fixes. A converter belongs to
 * one thread, and the rest keeps no state. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <iconv.h>

/* What to say after a message's bytes were refused. */
#define ENCODING_ADVICE                                                                                      \
    "set the route's encoding to the one that it is in, which for Excel is usually windows-1252; "           \
    "that setting applies to every file or message, the waiting ones too"

/* A name for iconv, or an empty one. */
struct encoding {
    char name[48];
};

bool encoding_is_known(const char *name);

/* `setting` is the route's, or NULL. */
struct encoding encoding_label(struct bytes headers, const char *setting);
/* `text` may be just the start. */
struct encoding encoding_of(struct bytes text, const char *label);
/* Notes the encoding of a body that did not come from the route's source, and so is not subject to its
 * setting. */
void encoding_note(struct buffer *headers, const char *name);
bool encoding_is_noted(struct bytes headers);

/* Makes `text` UTF-8, with no byte-order mark and no NUL. It then points into itself or into `scratch`. An
 * error reads on from "it", and quotes nothing. After one, `text` is what could be converted, or the bytes as
 * they were if they needed no converting. `label` may be NULL. */
MUST_CHECK bool encoding_decode(struct bytes *text, const char *label, struct buffer *scratch,
                                struct error *error);

/* For people to read what encoding_decode refuses. A byte that is not text becomes an escape such as %FC,
 * which unlike a backslash leaves JSON and XML well-formed. Past such a byte only UTF-8 can be read on, so in
 * another encoding all further bytes beyond ASCII are escaped too. */
void encoding_append_escaped(struct buffer *out, struct bytes text, const char *label);

/* The same as encoding_decode, for a text that comes in chunks. */
struct converter {
    struct encoding encoding;
    iconv_t iconv;  /* NULL for UTF-8 */
    int64_t start;  /* of the text, behind its mark */
    int64_t offset; /* where the next chunk must start */
};

/* `head` is the first chunk. Even if it fails, converter_deinit is due. */
MUST_CHECK bool converter_init(struct converter *converter, struct bytes head, const char *label,
                               struct error *error);
void converter_deinit(struct converter *converter);
void converter_rewind(struct converter *converter);
/* A character that the chunk cuts in two is left for the next. */
MUST_CHECK bool converter_next(struct converter *converter, struct bytes *chunk, bool is_last,
                               struct buffer *scratch, struct error *error);

/* Appends the characters that the bytes 1 to 255 stand for, with U+FFFF for a byte that stands for none.
 * Fails unless the encoding has one byte for each character. */
MUST_CHECK bool encoding_append_code_page(struct buffer *out, const char *name);
