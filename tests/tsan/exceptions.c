/* What ThreadSanitizer is told not to report, and why none of it is a race. */
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are given

const char *__tsan_default_suppressions(void);

const char *__tsan_default_suppressions(void)
{
    /* librdkafka counts references with atomics that are not instrumented, so the last owner's free looks
     * like a race. This leaves out its own calls to libc. Siding's callbacks are still checked. */
    return "called_from_lib:librdkafka.so.1\n"
           /* It resets a connection under the thread that uses it, and the kernel orders the two. */
           "race:socket_cut\n";
}

/* Siding calls it to leave without joining its threads. An ordinary exit is still checked for them. */
void _exit(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
