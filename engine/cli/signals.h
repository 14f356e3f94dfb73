/* Delivers SIGTERM and SIGINT as events of the main thread's loop. The first asks for a clean stop, and a
 * second ends the process at once. */
#pragma once

#include "base/log.h"
#include "base/loop.h"

struct signals {
    struct event *event;
    const struct log *log;
    bool stop_asked;
    bool reload_asked; /* until the reader clears it */
};

/* Call before any thread starts, so that all of them leave the signals to this. It must not be moved. */
void signals_init(struct signals *signals, struct event_base *base, const struct log *log);
void signals_deinit(struct signals *signals);

/* Until signals_init, a signal ends the process with status 0: nothing is under way yet. */
void signals_exit_at_once(void);
/* Call before signals_init. SIGHUP then sets `reload_asked`, and no longer ends the process. */
void signals_defer_reload(void);
