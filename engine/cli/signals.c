#include "cli/signals.h"

#include "cli/command.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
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

void signals_init(struct signals *signals, const struct log *log)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    sigaddset(&set, SIGHUP); /* it arrives here only if it has been deferred */
    int descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    REQUIRE(descriptor >= 0);
    *signals = (struct signals){.base = loop_new(), .log = log};
    signals->event = event_new(signals->base, descriptor, EV_READ | EV_PERSIST, on_signal, signals);
    event_add(signals->event, NULL);
}

void signals_deinit(struct signals *signals)
{
    int descriptor = event_get_fd(signals->event);
    event_free(signals->event);
    close(descriptor);
    event_base_free(signals->base);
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

/* The protocol is one datagram, which is not worth a dependency on libsystemd. */
void supervisor_tell(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET"); // NOLINT(concurrency-mt-unsafe): nothing sets a variable
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = path == NULL ? 0 : strlen(path);
    int door =
        length > 0 && length < sizeof address.sun_path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (door < 0)
        return;
    memcpy(address.sun_path, path, length + 1);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    (void)sendto(door, state, strlen(state), MSG_DONTWAIT, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
    close(door);
}
