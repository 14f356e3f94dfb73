/* What commands print. No control character from a message or a target ever reaches the terminal. */
#pragma once

#include "base/error.h"
#include "base/rows.h"

/* An aligned table, or a JSON array with an object for each row. */
void output_rows(const struct rows *rows, bool as_json);

/* On standard error: "LABEL: message", and the hint. */
void output_problem(const char *label, const struct error *problem);

/* Fails if anything could not be written. */
MUST_CHECK bool output_flush(struct error *error);
