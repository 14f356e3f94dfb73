/* C11 threads on top of pthreads, for the ThreadSanitizer build alone.
 *
 * librdkafka uses <threads.h>, whose glibc form passes by the sanitizer's interceptors: a thread that it
 * starts crashes at once, and its locks go unseen. glibc lays both families of types out alike.
 *
 * mtx_init and mtx_destroy are left to glibc. librdkafka orders them by means that the sanitizer cannot see.
 */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

struct launch {
    thrd_start_t function;
    void *argument;
};

static int status_of(int error)
{
    if (error == ETIMEDOUT)
        return thrd_timedout;
    return error == 0 ? thrd_success : thrd_error;
}

static void *run(void *given)
{
    struct launch launch = *(struct launch *)given;
    free(given);
    return (void *)(intptr_t)launch.function(launch.argument);
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    struct launch *launch = malloc(sizeof *launch);
    if (launch == NULL)
        return thrd_nomem;
    *launch = (struct launch){function, argument};
    int error = pthread_create(thread, NULL, run, launch);
    if (error != 0)
        free(launch);
    return status_of(error);
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    int error = pthread_join(thread, &returned);
    if (result != NULL)
        *result = (int)(intptr_t)returned;
    return status_of(error);
}

int mtx_lock(mtx_t *mutex)
{
    return status_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return status_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return status_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict until)
{
    return status_of(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, until));
}

void call_once(once_flag *flag, void (*function)(void))
{
    pthread_once((pthread_once_t *)flag, function);
}
