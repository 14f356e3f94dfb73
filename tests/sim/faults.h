/* Spreads the scenario's faults over the storm. */
#pragma once

#include "agenda.h"

void faults_start(struct world *world);
/* Now and then crashes or freezes a process that has just started a request: chance alone seldom hits that.
 */
void faults_ambush(struct world *world, struct process *process);
