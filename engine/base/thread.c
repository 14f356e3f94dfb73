#include "base/thread.h"

#include "base/attributes.h"

#include <signal.h>

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    sigset_t asynchronous;
    sigset_t before;
    sigemptyset(&asynchronous);
    sigaddset(&asynchronous, SIGTERM);
    sigaddset(&asynchronous, SIGINT);
    sigaddset(&asynchronous, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &asynchronous, &before);
    pthread_t thread;
    int status = pthread_create(&thread, NULL, run, context);
    REQUIRE(status == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}
