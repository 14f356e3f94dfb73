/* What the tests of splitting share. */
#pragma once

#include "unit.h"

#include "message/split/split.h"

#include <inttypes.h>
#include <string.h>

/* Writes a record as LINE:BODY, with ' for each " to keep the tests legible, and ! before a faulty one. */
static inline bool write_record(void *context, struct split_record record, struct error *error)
{
    (void)error;
    struct buffer *out = context;
    buffer_append_format(out, "%s%s%" PRId64 ":", record.number > 1 ? " " : "",
                         record.fault != NULL ? "!" : "", record.line);
    size_t start = out->size;
    buffer_append_bytes(out, record.body);
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] == '"' ? '\'' : out->data[i];
    return true;
}

static inline bool run_split(struct split split, const char *document, struct buffer *records,
                             struct error *error)
{
    struct bytes bytes = bytes_of_string(document);
    split.record_bytes_max = 16 << 20;
    return split_run(&split, input_of_bytes(&bytes), write_record, records, error);
}

static inline void assert_records(struct split split, const char *document, const char *expected)
{
    struct buffer records = {0};
    struct error error;
    if (!run_split(split, document, &records, &error))
        fail_msg("%.200s\nis refused: %s", document, error.message);
    if (strcmp(buffer_string(&records), expected) != 0)
        fail_msg("%.200s\ngives %.200s", document, buffer_string(&records));
    buffer_deinit(&records);
}

/* `cause` is a part of the reason. */
static inline void assert_refused(struct split split, const char *document, const char *cause)
{
    struct buffer records = {0};
    struct error error;
    if (run_split(split, document, &records, &error))
        fail_msg("%.200s\ngives %.200s", document, buffer_string(&records));
    if (!error.is_users_input || strstr(error.message, cause) == NULL)
        fail_msg("%.200s\nis refused for another cause: %s", document, error.message);
    buffer_deinit(&records);
}
