#include "connectors/kafka/source/asker.h"

#include "base/memory.h"
#include "base/thread.h"
#include "base/wakeup.h"

struct asker {
    question_fn *put;
    rd_kafka_t *client;
    int timeout_ms;
    int wakeup;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t news;
    rd_kafka_topic_partition_list_t *question;
    rd_kafka_topic_partition_list_t *answer;
    bool stop;
};

static void replace(rd_kafka_topic_partition_list_t **place, rd_kafka_topic_partition_list_t *list)
{
    if (*place != NULL)
        rd_kafka_topic_partition_list_destroy(*place);
    *place = list;
}

static void *put_questions(void *context)
{
    struct asker *asker = context;
    pthread_mutex_lock(&asker->lock);
    while (!asker->stop) {
        rd_kafka_topic_partition_list_t *list = asker->question;
        if (list == NULL) {
            pthread_cond_wait(&asker->news, &asker->lock);
            continue;
        }
        asker->question = NULL;
        pthread_mutex_unlock(&asker->lock);
        asker->put(asker->client, list, asker->timeout_ms);
        pthread_mutex_lock(&asker->lock);
        replace(&asker->answer, list);
        if (asker->wakeup >= 0)
            wakeup_signal(asker->wakeup);
    }
    pthread_mutex_unlock(&asker->lock);
    return NULL;
}

static void ask_for_offsets(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int timeout_ms)
{
    (void)rd_kafka_offsets_for_times(client, list, timeout_ms);
}

struct asker *asker_new(rd_kafka_t *client, int timeout_ms, int wakeup)
{
    return asker_new_for(ask_for_offsets, client, timeout_ms, wakeup);
}

struct asker *asker_new_for(question_fn *put, rd_kafka_t *client, int timeout_ms, int wakeup)
{
    struct asker *asker = NEW(struct asker);
    *asker = (struct asker){.put = put, .client = client, .timeout_ms = timeout_ms, .wakeup = wakeup};
    pthread_mutex_init(&asker->lock, NULL);
    pthread_cond_init(&asker->news, NULL);
    asker->thread = thread_start(put_questions, asker);
    return asker;
}

void asker_free(struct asker *asker)
{
    if (asker == NULL)
        return;
    pthread_mutex_lock(&asker->lock);
    asker->stop = true;
    pthread_cond_signal(&asker->news);
    pthread_mutex_unlock(&asker->lock);
    pthread_join(asker->thread, NULL);
    replace(&asker->question, NULL);
    replace(&asker->answer, NULL);
    pthread_cond_destroy(&asker->news);
    pthread_mutex_destroy(&asker->lock);
    free(asker);
}

void asker_ask(struct asker *asker, rd_kafka_topic_partition_list_t *question)
{
    pthread_mutex_lock(&asker->lock);
    replace(&asker->question, question);
    pthread_cond_signal(&asker->news);
    pthread_mutex_unlock(&asker->lock);
}

rd_kafka_topic_partition_list_t *asker_take(struct asker *asker)
{
    pthread_mutex_lock(&asker->lock);
    rd_kafka_topic_partition_list_t *answer = asker->answer;
    asker->answer = NULL;
    pthread_mutex_unlock(&asker->lock);
    return answer;
}
