/* Takes a message through a route's stages. Live, parked, fixed and sampled messages all come this way,
 * through admission.h on the way in and outbound.h on the way out. stage.h says who owns what. */
#pragma once

#include "stages/stage.h"

void chain_deinit(struct chain *chain);
void passage_deinit(struct passage *passage);

const char *stage_name(enum stage_id id);
/* Whether the route has any of the stages from `first` up to, but without, `end`. */
bool chain_has_any(const struct route_settings *route, enum stage_id first, enum stage_id end);

/* Asks those stages about the passage's message. Returns false if one has answered "later". The passage must
 * then stay where it is until its `resumed` is called. */
bool chain_run(struct chain *chain, struct passage *passage, enum stage_id first, enum stage_id end);

/* Whether a stage has answered "later", and has yet to resume it. */
bool passage_is_waiting(const struct passage *passage);
/* A drop does not count if the message had been refused before it. */
bool passage_is_dropped(const struct passage *passage);
/* The reason of the first stage that has refused the message, or NULL. */
const char *passage_refusal(const struct passage *passage);
