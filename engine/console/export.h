/* Turns the rows of a question into a file to download, whose format follows from its name. The thread of the
 * pool that asks the question owns the file. */
#pragma once

#include "console/questions.h"

struct export_file;

/* `name` ends in .xlsx or .csv. */
struct export_file *export_file_new(const char *name);
void export_file_free(struct export_file *file);

/* This is a rows_fn, with the file as its context. */
bool export_file_add(void *context, const struct rows *rows);
/* Makes the response: the file, or a refusal if it is too large or could not be written. */
void export_file_respond(struct export_file *file, const struct log *log, struct response *response);
