/* Converts the values that steps and rounds have in common. It keeps no state, and is private to the
 * store. */
#pragma once

#include "core/flow_control.h"
#include "core/retry.h"
#include "message/message.h"
#include "store/wire.h"

/* Writes the JSON that siding._failure reads, or null for NULL. `apparent_group` is the group that must wait
 * for a message without a key, and may be absent. */
void put_failure(struct param *param, const struct failure *failure, struct bytes apparent_group);
void put_identity(struct param *param, const struct identity *identity);
enum suspension get_suspension(struct row *row);
