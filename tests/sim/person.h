/* Models the operator, who acts at random during the storm, and afterwards does only what a person has to. */
#pragma once

#include "event.h"

void person_hold(struct world *world);
/* Fixes, skips or releases something, whether it needs it or not. */
void person_repair(struct world *world);
void person_pause(struct world *world);
/* Locks a parked group's state for a while. */
void person_open_transaction(struct world *world);
/* Repairs blocked groups, resets halted streams, resumes a halted route, and stands in for cron on a
 * scheduled route. */
void person_tidy(struct world *world);
