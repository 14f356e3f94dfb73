/* The values that steps and rounds have in common. Private to the store. */
#pragma once

#include "core/flow_control.h"
#include "core/retry.h"
#include "message/message.h"
#include "store/wire.h"

/* As siding._failure reads it. NULL is null. */
void put_failure(struct param *param, const struct failure *failure);
/* Adds the hash of the group that the message holds back, if there is one. */
void put_keyless_failure(struct param *param, const struct failure *failure, struct bytes apparent_group);
void put_identity(struct param *param, const struct identity *identity);
enum suspension get_suspension(struct row *row);
