/* Rows as an .xlsx workbook of one sheet. Text stays text whatever it looks like, so it is never a number, a
 * date or a formula. Times become dates, in UTC. The rows wait in unnamed temporary files, not in memory. */
#pragma once

#include "base/error.h"
#include "base/rows.h"

#include <stdio.h>

struct spreadsheet;

/* `name` is the sheet's. Adding fails once the cells have more than `text_bytes_max` together. */
MUST_CHECK bool spreadsheet_open(const char *name, size_t text_bytes_max, struct spreadsheet **spreadsheet,
                                 struct error *error);
void spreadsheet_free(struct spreadsheet *spreadsheet);

/* The first call also writes the headings. Returns false once the sheet can take no more, and
 * spreadsheet_finish then says why. */
bool spreadsheet_add(struct spreadsheet *spreadsheet, const struct rows *rows);
/* Whether it was given more rows or text than it may have. */
bool spreadsheet_is_too_large(const struct spreadsheet *spreadsheet);
/* How many cells were longer than a spreadsheet allows. Each ends with a note that it was cut. */
size_t spreadsheet_cut_count(const struct spreadsheet *spreadsheet);

/* Writes the whole workbook to `out`, whose errors the caller checks. If it fails, it writes nothing. */
MUST_CHECK bool spreadsheet_finish(struct spreadsheet *spreadsheet, FILE *out, struct error *error);
