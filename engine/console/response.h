/* Writes the console's responses: a refusal, or a statement's rows as JSON, CSV or a spreadsheet. Whoever
 * makes a response owns it and its writer, and one thread at a time uses them. */
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "spreadsheet/spreadsheet.h"

/* Starts zeroed. */
struct response {
    int status;
    struct buffer body;
    const char *file_name; /* NULL unless the body is a download, and not JSON */
    const char *file_type; /* of a download */
};

/* `code` is a word or an SQLSTATE, for which the page may have words of its own. */
void response_refuse(struct response *response, int status, const char *code, const char *message);

struct response_writer {
    struct response *response;
    const char *file_name; /* it ends in .xlsx or .csv, or is NULL for JSON */
    struct json array;
    struct buffer row;
    bool has_heading;
    struct spreadsheet *sheet;
    bool has_failed;
    struct error error;
};

void response_begin(struct response_writer *writer, struct response *response, const char *file_name);
/* This is a rows_fn, with the writer as its context. */
bool response_add(void *context, const struct rows *rows);
/* Releases what the writer has. Unless the statement `has_failed`, it also completes the response, or makes
 * it a refusal if it is too large or could not be written. */
void response_end(struct response_writer *writer, bool has_failed, const struct log *log);
