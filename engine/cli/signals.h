/* Delivers SIGTERM and SIGINT as events of the main thread's loop. The first asks for a clean stop, and a
 * second ends the process at once. In the other direction, it reports to systemd. */
#pragma once

#include "base/log.h"
#include "base/loop.h"

struct signals {
    struct event_base *base; /* the loop, which it owns */
    struct event *event;
    const struct log *log;
    bool stop_asked;
    bool reload_asked; /* until the reader clears it */
};

/* Call before any thread starts, so that all of them leave the signals to this. It must not be moved. */
void signals_init(struct signals *signals, const struct log *log);
void signals_deinit(struct signals *signals);

/* Until signals_init, a signal ends the process with status 0: nothing is under way yet. */
void signals_exit_at_once(void);
/* Call before signals_init. SIGHUP then sets `reload_asked`, and no longer ends the process. */
void signals_defer_reload(void);

/* Tells systemd, if it is listening, a state of sd_notify(3) such as "READY=1". */
void supervisor_tell(const char *state);
