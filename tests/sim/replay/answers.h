/* Writes the answers of a step and a round as lines of text. Both sides use it, and their texts must be
 * equal. */
#pragma once

#include "core/round.h"
#include "core/step.h"

void answers_append_step(struct buffer *out, const struct step *step, const struct step_result *result,
                         int64_t next_due_ms);
/* Without its marks. */
void answers_append_round(struct buffer *out, const struct round_result *result);
/* Puts the marks in the order of their messages' ids, since the SQL leaves the order of some of them to the
 * query planner. A group is given by its key, because the two sides draw different ids. */
void answers_append_marks(struct buffer *out, struct mark *marks, size_t count);
