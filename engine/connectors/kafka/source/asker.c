#include "connectors/kafka/source/asker.h"

#include "base/mailbox.h"
#include "base/thread.h"

struct asker {
    question_fn *put;
    rd_kafka_t *client;
    int timeout_ms;
    pthread_t thread;
    struct mailbox question; /* Each has at most one pointer to a list. */
    struct mailbox answer;
};

static rd_kafka_topic_partition_list_t *take(struct mailbox *mailbox)
{
    rd_kafka_topic_partition_list_t *list = NULL;
    return mailbox_take(mailbox, &list) ? list : NULL;
}

static void discard(struct mailbox *mailbox)
{
    rd_kafka_topic_partition_list_t *list = take(mailbox);
    if (list != NULL)
        rd_kafka_topic_partition_list_destroy(list);
}

static void *put_questions(void *context)
{
    struct asker *asker = context;
    while (mailbox_wait(&asker->question)) {
        rd_kafka_topic_partition_list_t *list = take(&asker->question);
        if (list == NULL)
            continue;
        (void)asker->put(asker->client, list, asker->timeout_ms);
        discard(&asker->answer);
        mailbox_post(&asker->answer, &list, 1);
    }
    return NULL;
}

struct asker *asker_new(question_fn *put, rd_kafka_t *client, int timeout_ms, int wakeup)
{
    struct asker *asker = NEW(struct asker);
    *asker = (struct asker){.put = put, .client = client, .timeout_ms = timeout_ms};
    mailbox_init(&asker->question, sizeof(rd_kafka_topic_partition_list_t *), -1);
    mailbox_init(&asker->answer, sizeof(rd_kafka_topic_partition_list_t *), wakeup);
    asker->thread = thread_start(put_questions, asker);
    return asker;
}

void asker_free(struct asker *asker)
{
    if (asker == NULL)
        return;
    mailbox_close(&asker->question);
    pthread_join(asker->thread, NULL);
    discard(&asker->question);
    discard(&asker->answer);
    mailbox_deinit(&asker->question);
    mailbox_deinit(&asker->answer);
    free(asker);
}

void asker_ask(struct asker *asker, rd_kafka_topic_partition_list_t *question)
{
    discard(&asker->question);
    mailbox_post(&asker->question, &question, 1);
}

rd_kafka_topic_partition_list_t *asker_take(struct asker *asker)
{
    return take(&asker->answer);
}
