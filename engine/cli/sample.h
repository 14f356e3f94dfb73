/* `siding check --sample`: the group and the request that a message would get. It connects to nothing. */
#pragma once

#include "cli/command.h"
#include "cli/findings.h"

/* Fails if the message, or one of its parts, would be blocked. */
MUST_CHECK bool show_sample(const struct invocation *invocation, struct findings *findings,
                            struct error *error);
