/* Writes the answers of a step and a round as lines of text. Both sides use it, and their texts must be
 * equal. */
#pragma once

#include "core/round.h"
#include "core/step.h"

void answers_append_step(struct buffer *out, const struct step *step, const struct step_result *result,
                         int64_t next_due_ms);
/* Without its marks. */
void answers_append_round(struct buffer *out, const struct round_result *result);
/* The group is given by its key, because the two sides draw different ids. */
void answers_append_mark(struct buffer *out, const struct mark *mark);
