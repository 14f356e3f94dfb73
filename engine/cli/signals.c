#include "cli/signals.h"

#include "cli/command.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void on_signal(evutil_socket_t descriptor, short what, void *context)
{
    (void)what;
    struct signals *signals = context;
    struct signalfd_siginfo info;
    if (read(descriptor, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGHUP) {
        signals->reload_asked = true;
        return;
    }
    if (signals->stop_asked) {
        log_warning(signals->log, "stopped", "a second signal: ending now, without a checkpoint");
        _exit(EXIT_FAILED);
    }
    signals->stop_asked = true;
    log_info(signals->log, "stopping", "finishing the requests that are under way");
}

void signals_init(struct signals *signals, struct event_base *base, const struct log *log)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    sigaddset(&set, SIGHUP); /* it arrives here only if it has been deferred */
    int descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    REQUIRE(descriptor >= 0);
    *signals = (struct signals){event_new(base, descriptor, EV_READ | EV_PERSIST, on_signal, signals), log,
                                false, false};
    event_add(signals->event, NULL);
}

void signals_deinit(struct signals *signals)
{
    int descriptor = event_get_fd(signals->event);
    event_free(signals->event);
    close(descriptor);
}

static void exit_done(int number)
{
    (void)number;
    _exit(EXIT_DONE);
}

void signals_exit_at_once(void)
{
    (void)signal(SIGTERM, exit_done);
    (void)signal(SIGINT, exit_done);
}

void signals_defer_reload(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}
