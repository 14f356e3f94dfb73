/* Prints what the commands have to say. No control character from a message or a target reaches the
 * terminal. */
#pragma once

#include "base/error.h"
#include "base/rows.h"

#include <stdint.h>

/* Each adds the next cell of a command's own table. The first row makes the columns, and later rows must have
 * the same. */
void report_cell_take(struct rows *report, const char *name, enum column_kind kind, char *cell);
void report_text(struct rows *report, const char *name, const char *text);
void report_number(struct rows *report, const char *name, int64_t number);

/* An aligned table, or a JSON array with an object for each row. */
void output_rows(const struct rows *rows, bool as_json);

/* One row as a JSON object, on a line. */
void output_object(const struct rows *rows, size_t row);
/* An object with the one row of `group`, and an array of its messages. */
void output_group_as_json(const struct rows *group, const struct rows *messages);
/* The first row, a field to a line. One field comes last and whole; one is left out. */
void output_record(const struct rows *rows, const char *whole, const char *left_out);
/* What an action did, with its count unless that is NULL. */
void output_done(const char *done, const char *count, bool as_json);
/* Says so on standard error if the rows fill the limit. */
void output_if_cut_short(const struct rows *rows, int64_t limit);

/* On standard error: "LABEL: message", and the hint. */
void output_problem(const char *label, const struct error *problem);

/* Fails if anything could not be written. */
MUST_CHECK bool output_flush(struct error *error);
