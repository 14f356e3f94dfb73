/* Says beforehand what siding._register would refuse, so that a check and a dry run fail as a start would. It
 * changes nothing, works before a migration too, and blocks. It is private to the store. */
#pragma once

#include "store/claim.h"

/* A refusal sets `is_users_input`. With `applies_group_by`, a new group_by is no reason for one. */
MUST_CHECK bool changes_check(struct session *session, const struct claim *claim, bool applies_group_by,
                              struct error *error);
