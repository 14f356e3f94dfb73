#include "connectors/rabbitmq/target/outbox.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "net/cutting.h"

#include <fcntl.h>
#include <unistd.h>

struct mailbox {
    pthread_mutex_t lock;
    int references;
    int post_wakeup;
    int answer_wakeup;
    struct list waiting;
    size_t waiting_count;
    size_t taken_count;
    struct list answered;
    int64_t last_serial;
    int64_t confirmed_serial; /* the broker has read all that was written up to this one */
    int socket;               /* a duplicate, since the library closes its own when it likes */
    char *obstacle;
    bool is_stopped;
};

struct mailbox *mailbox_new(void)
{
    struct mailbox *mailbox = NEW(struct mailbox);
    *mailbox = (struct mailbox){
        .references = 2, .post_wakeup = wakeup_open(), .answer_wakeup = wakeup_open(), .socket = -1};
    pthread_mutex_init(&mailbox->lock, NULL);
    list_init(&mailbox->waiting);
    list_init(&mailbox->answered);
    return mailbox;
}

void mailbox_let_go(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    bool is_last = --mailbox->references == 0;
    pthread_mutex_unlock(&mailbox->lock);
    if (!is_last)
        return;
    list_move_all(&mailbox->answered, &mailbox->waiting);
    LIST_EACH (publication, &mailbox->answered, struct publication, link)
        publication_free(publication);
    close(mailbox->post_wakeup);
    close(mailbox->answer_wakeup);
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox->obstacle);
    free(mailbox);
}

int mailbox_answer_wakeup(const struct mailbox *mailbox)
{
    return mailbox->answer_wakeup;
}

int mailbox_post_wakeup(const struct mailbox *mailbox)
{
    return mailbox->post_wakeup;
}

void mailbox_post_take(struct mailbox *mailbox, struct publication *publication)
{
    pthread_mutex_lock(&mailbox->lock);
    list_append(&mailbox->waiting, &publication->link);
    mailbox->waiting_count++;
    pthread_mutex_unlock(&mailbox->lock);
    wakeup_signal(mailbox->post_wakeup);
}

struct publication *mailbox_collect(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct publication *publication = LIST_HEAD_OF(&mailbox->answered, struct publication, link);
    if (publication != NULL)
        list_remove(&publication->link);
    pthread_mutex_unlock(&mailbox->lock);
    return publication;
}

static void cut(const struct mailbox *mailbox)
{
    if (mailbox->socket >= 0)
        socket_cut(mailbox->socket);
}

struct publication *mailbox_withdraw(struct mailbox *mailbox, struct publication *publication,
                                     struct buffer *obstacle, bool *is_in_doubt)
{
    pthread_mutex_lock(&mailbox->lock);
    enum publication_state state = publication->state;
    *is_in_doubt = state == PUBLICATION_TAKEN;
    list_remove(&publication->link);
    if (state == PUBLICATION_WAITING) {
        mailbox->waiting_count--;
        /* Nothing is known to be in the way and nothing is under way, so the connection is dead. */
        if (mailbox->obstacle == NULL && mailbox->taken_count == 0)
            cut(mailbox);
    } else if (state == PUBLICATION_TAKEN) {
        publication->request = NULL;
        /* If the broker has read it, only its queue is slow, and the other groups can keep the connection. */
        if (publication->serial > mailbox->confirmed_serial)
            cut(mailbox);
    }
    if (mailbox->obstacle != NULL)
        buffer_append_string(obstacle, mailbox->obstacle);
    pthread_mutex_unlock(&mailbox->lock);
    wakeup_signal(mailbox->post_wakeup);
    if (state == PUBLICATION_WAITING)
        publication_free(publication);
    return state == PUBLICATION_ANSWERED ? publication : NULL;
}

void mailbox_stop(struct mailbox *mailbox, bool must_cut)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->is_stopped = true;
    if (must_cut || mailbox->taken_count > 0 || mailbox->obstacle != NULL)
        cut(mailbox);
    pthread_mutex_unlock(&mailbox->lock);
    wakeup_signal(mailbox->post_wakeup);
}

bool mailbox_is_stopped(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    bool is_stopped = mailbox->is_stopped;
    pthread_mutex_unlock(&mailbox->lock);
    return is_stopped;
}

size_t mailbox_waiting_count(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    size_t count = mailbox->waiting_count;
    pthread_mutex_unlock(&mailbox->lock);
    return count;
}

struct publication *mailbox_next(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    int64_t now_ms = system_now_ms();
    struct publication *next =
        mailbox->is_stopped ? NULL : LIST_HEAD_OF(&mailbox->waiting, struct publication, link);
    while (next != NULL && next->deadline_ms <= now_ms)
        next = LIST_AFTER(&mailbox->waiting, next, struct publication, link);
    if (next != NULL) {
        list_remove(&next->link);
        next->state = PUBLICATION_TAKEN;
        next->serial = ++mailbox->last_serial;
        mailbox->waiting_count--;
        mailbox->taken_count++;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return next;
}

bool mailbox_is_withdrawn(struct mailbox *mailbox, const struct publication *publication)
{
    pthread_mutex_lock(&mailbox->lock);
    bool is_withdrawn = publication->request == NULL;
    pthread_mutex_unlock(&mailbox->lock);
    return is_withdrawn;
}

void mailbox_answer(struct mailbox *mailbox, struct publication *publication, enum outcome_class class,
                    const char *summary, struct bytes response)
{
    publication->class = class;
    publication->summary = string_copy(summary);
    buffer_append_bytes(&publication->response, response);
    pthread_mutex_lock(&mailbox->lock);
    mailbox->taken_count--;
    if (class == OUTCOME_SUCCESS)
        mailbox->confirmed_serial = max_i64(mailbox->confirmed_serial, publication->serial);
    bool is_first = list_is_empty(&mailbox->answered);
    bool is_awaited = publication->request != NULL;
    publication->state = PUBLICATION_ANSWERED;
    if (is_awaited)
        list_append(&mailbox->answered, &publication->link);
    pthread_mutex_unlock(&mailbox->lock);
    if (!is_awaited)
        publication_free(publication);
    else if (is_first)
        wakeup_signal(mailbox->answer_wakeup);
}

bool mailbox_set_socket(struct mailbox *mailbox, int socket)
{
    pthread_mutex_lock(&mailbox->lock);
    if (mailbox->socket >= 0)
        close(mailbox->socket);
    mailbox->socket = socket < 0 ? -1 : fcntl(socket, F_DUPFD_CLOEXEC, 0);
    bool is_set = mailbox->socket >= 0;
    pthread_mutex_unlock(&mailbox->lock);
    return is_set;
}

void mailbox_set_obstacle(struct mailbox *mailbox, const char *obstacle)
{
    pthread_mutex_lock(&mailbox->lock);
    free(mailbox->obstacle);
    mailbox->obstacle = string_copy(obstacle);
    pthread_mutex_unlock(&mailbox->lock);
}
