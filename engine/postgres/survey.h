/* Asks all the hosts of a URL at once, each on a thread of its own that may outlast the call. The caller owns
 * the attempt that it gets. This header is private to its folder. */
#pragma once

#include "postgres/hosts.h"

/* Blocks, and gives the best attempt and its host. If that got an answer, its error is another host's, or is
 * empty.
 *
 * Once there is a server that may be worked on, the other hosts have two seconds from the start. One that
 * misses them is not waited for again until it has answered in time. */
struct attempt survey_hosts(struct hosts *hosts, const struct search *search, struct host **host);

/* Judges the attempt as hosts_judge does, and prepares its connection for connection_is_outdated. */
MUST_CHECK bool survey_admit(struct hosts *hosts, struct host *host, const struct search *search,
                             const struct attempt *attempt, struct error *error);
