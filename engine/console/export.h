/* Turns the rows of a question into a file to download, of the kind that the end of its name says. */
#pragma once

#include "console/questions.h"

struct export_file;

/* `name` ends in .xlsx or .csv. */
struct export_file *export_file_new(const char *name);
void export_file_free(struct export_file *file);

/* A rows_fn, with the file as its context. */
bool export_file_add(void *context, const struct rows *rows);
/* Makes the answer: the file, or a refusal if it is too large or could not be written. */
void export_file_answer(struct export_file *file, const struct log *log, struct answer *answer);
