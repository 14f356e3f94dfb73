/* Finds where the lines of a growing file end, without decoding it. It borrows its input, on any thread. */
#pragma once

#include "message/split/split.h"

/* Whether the first `size` bytes stop in the middle of a line that goes on behind them. */
MUST_CHECK bool last_line_goes_on(struct input file, int64_t size, bool *goes_on, struct error *error);

/* For a file that has grown from `earlier_size` to `*size`: takes a last line that has no end off `*size`.
 * A file that had no line end at `earlier_size` is not written in whole lines, and keeps its size. */
MUST_CHECK bool last_line_leave_out(struct input file, int64_t earlier_size, int64_t *size,
                                    struct error *error);

/* Whether the first `size` bytes stop at the end of a line. */
MUST_CHECK bool last_line_is_whole(struct input file, int64_t size, bool *is_whole, struct error *error);

/* Takes a last line that has no end off `*size`, whatever the file was like before. */
MUST_CHECK bool last_line_cut_off(struct input file, int64_t *size, struct error *error);
