/* These functions append rows to the caller's buffer as JSON or CSV. Any thread may call them. */
#pragma once

#include "base/bytes.h"
#include "base/rows.h"

void rows_append_json_object(const struct rows *rows, size_t row, struct buffer *out);
/* No cell can become a formula in a spreadsheet. */
void rows_append_csv(const struct rows *rows, bool with_heading, struct buffer *out);
