#include "connectors/rabbitmq/target/outbox.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "net/cutting.h"

#include <fcntl.h>
#include <unistd.h>

struct outbox *outbox_new(void)
{
    struct outbox *outbox = NEW(struct outbox);
    *outbox = (struct outbox){.references = 2, .socket = -1};
    mailbox_init(&outbox->waiting, sizeof(struct publication *), wakeup_open());
    mailbox_init(&outbox->answered, sizeof(struct publication *), wakeup_open());
    pthread_mutex_init(&outbox->lock, NULL);
    return outbox;
}

void outbox_release(struct outbox *outbox)
{
    if (atomic_fetch_sub(&outbox->references, 1) > 1)
        return;
    close(outbox->waiting.wakeup);
    close(outbox->answered.wakeup);
    mailbox_deinit(&outbox->waiting);
    mailbox_deinit(&outbox->answered);
    pthread_mutex_destroy(&outbox->lock);
    free(outbox->obstacle);
    free(outbox);
}

static void cut(const struct outbox *outbox)
{
    if (outbox->socket >= 0)
        socket_cut(outbox->socket);
}

struct publication *outbox_withdraw(struct outbox *outbox, struct publication *publication,
                                    struct buffer *obstacle, bool *is_in_doubt)
{
    pthread_mutex_lock(&outbox->lock);
    enum publication_state state = publication->state;
    *is_in_doubt = state == PUBLICATION_TAKEN;
    if (state == PUBLICATION_ANSWERED) {
        mailbox_withdraw(&outbox->answered, &publication, sizeof(struct publication *));
    } else if (state == PUBLICATION_WAITING) {
        mailbox_withdraw(&outbox->waiting, &publication, sizeof(struct publication *));
        /* Nothing is known to be in the way and nothing is under way, so the connection is dead. */
        if (outbox->obstacle == NULL && outbox->taken_count == 0)
            cut(outbox);
    } else {
        publication->request = NULL;
        /* If the broker has read it, only its queue is slow, and the other groups can keep the connection. */
        if (publication->serial > outbox->confirmed_serial)
            cut(outbox);
    }
    if (outbox->obstacle != NULL)
        buffer_append_string(obstacle, outbox->obstacle);
    pthread_mutex_unlock(&outbox->lock);
    wakeup_signal(outbox->waiting.wakeup);
    if (state == PUBLICATION_WAITING)
        publication_free(publication);
    return state == PUBLICATION_ANSWERED ? publication : NULL;
}

void outbox_stop(struct outbox *outbox, bool must_cut)
{
    pthread_mutex_lock(&outbox->lock);
    mailbox_close(&outbox->waiting);
    if (must_cut || outbox->taken_count > 0 || outbox->obstacle != NULL)
        cut(outbox);
    pthread_mutex_unlock(&outbox->lock);
}

struct publication *outbox_next(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    int64_t now_ms = system_now_ms();
    struct publication *next = NULL;
    /* One whose deadline has passed is dropped here, and freed when the loop withdraws it. */
    while (!mailbox_is_closed(&outbox->waiting) && mailbox_take(&outbox->waiting, &next) &&
           next->deadline_ms <= now_ms)
        next = NULL;
    if (next != NULL) {
        next->state = PUBLICATION_TAKEN;
        next->serial = ++outbox->last_serial;
        outbox->taken_count++;
    }
    pthread_mutex_unlock(&outbox->lock);
    return next;
}

bool outbox_is_withdrawn(struct outbox *outbox, const struct publication *publication)
{
    pthread_mutex_lock(&outbox->lock);
    bool is_withdrawn = publication->request == NULL;
    pthread_mutex_unlock(&outbox->lock);
    return is_withdrawn;
}

void outbox_answer(struct outbox *outbox, struct publication *publication, enum outcome_class class,
                   const char *summary, struct bytes response)
{
    publication->class = class;
    publication->summary = string_copy(summary);
    buffer_append_bytes(&publication->response, response);
    pthread_mutex_lock(&outbox->lock);
    outbox->taken_count--;
    if (class == OUTCOME_SUCCESS)
        outbox->confirmed_serial = max_i64(outbox->confirmed_serial, publication->serial);
    bool is_awaited = publication->request != NULL;
    publication->state = PUBLICATION_ANSWERED;
    if (is_awaited)
        mailbox_post(&outbox->answered, &publication, 1);
    pthread_mutex_unlock(&outbox->lock);
    if (!is_awaited)
        publication_free(publication);
}

bool outbox_set_socket(struct outbox *outbox, int socket)
{
    pthread_mutex_lock(&outbox->lock);
    if (outbox->socket >= 0)
        close(outbox->socket);
    outbox->socket = socket < 0 ? -1 : fcntl(socket, F_DUPFD_CLOEXEC, 0);
    bool is_set = outbox->socket >= 0;
    pthread_mutex_unlock(&outbox->lock);
    return is_set;
}

void outbox_set_obstacle(struct outbox *outbox, const char *obstacle)
{
    pthread_mutex_lock(&outbox->lock);
    free(outbox->obstacle);
    outbox->obstacle = string_copy(obstacle);
    pthread_mutex_unlock(&outbox->lock);
}
