/* Spreads the scenario's faults over the storm, which is the first part of a run. */
#pragma once

#include "event.h"

void faults_start(struct world *world);
/* Now and then crashes or freezes a process that has just started a request: chance alone seldom hits that.
 */
void faults_ambush(struct world *world, struct process *process);
/* The process is to get its first delivery from a queue. In a run with unrest, that soon ends its reading.
 * Returns whether it can read nothing until then. */
bool faults_unsettle(struct world *world, struct process *process);
