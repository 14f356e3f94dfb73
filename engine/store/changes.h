/* Says beforehand what siding._register would refuse, so that a check and a dry run fail as a start would.
 * Private to the store. It changes nothing, and works before a migration too. */
#pragma once

#include "store/claim.h"

/* A refusal sets `is_users_input`. With `applies_group_by`, a new group_by is no reason for one. */
MUST_CHECK bool changes_check(struct session *session, const struct claim *claim, bool applies_group_by,
                              struct error *error);
