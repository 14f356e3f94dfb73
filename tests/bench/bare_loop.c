/* The ceilings that take one thing after another, with no promise to keep. Each runs until it is killed.
 *   bare_loop copy BROKERS TOPIC OTHER_TOPIC    reads a topic and writes another
 *   bare_loop relay BROKERS TOPIC URL           reads a topic and posts each record
 *   bare_loop commit DATABASE_URL URL           posts, and commits an update */
#include <curl/curl.h>
#include <libpq-fe.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int is_so, const char *what)
{
    if (!is_so) {
        fprintf(stderr, "error: %s failed\n", what);
        exit(1);
    }
}

static rd_kafka_t *client_new(rd_kafka_type_t type, const char *brokers, const char *const settings[][2])
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", brokers, NULL, 0);
    for (size_t i = 0; settings[i][0] != NULL; i++)
        require(rd_kafka_conf_set(conf, settings[i][0], settings[i][1], NULL, 0) == RD_KAFKA_CONF_OK,
                settings[i][0]);
    return rd_kafka_new(type, conf, NULL, 0);
}

/* A queue that never fills, or the library would rest for a second each time that it did. */
static rd_kafka_t *subscribe(const char *brokers, const char *topic, const char *group)
{
    rd_kafka_t *consumer = client_new(RD_KAFKA_CONSUMER, brokers,
                                      (const char *const[][2]){{"group.id", group},
                                                               {"auto.offset.reset", "earliest"},
                                                               {"queued.min.messages", "10000000"},
                                                               {"queued.max.messages.kbytes", "2000000"},
                                                               {"socket.nagle.disable", "true"},
                                                               {NULL, NULL}});
    rd_kafka_poll_set_consumer(consumer);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, topic, RD_KAFKA_PARTITION_UA);
    require(rd_kafka_subscribe(consumer, topics) == 0, "subscribing");
    return consumer;
}

static rd_kafka_message_t *next_record(rd_kafka_t *consumer)
{
    rd_kafka_message_t *record = rd_kafka_consumer_poll(consumer, -1);
    require(record != NULL && record->err == 0, "reading");
    return record;
}

static void post(const char *url, const void *body, size_t size)
{
    static CURL *request;
    if (request == NULL) {
        request = curl_easy_init();
        curl_easy_setopt(request, CURLOPT_URL, url);
        curl_easy_setopt(request, CURLOPT_PROXY, "");
        curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    }
    curl_easy_setopt(request, CURLOPT_POSTFIELDSIZE, (long)size);
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, body);
    require(curl_easy_perform(request) == CURLE_OK, "posting");
}

static void copy(const char *brokers, const char *from, const char *to)
{
    rd_kafka_t *consumer = subscribe(brokers, from, to);
    rd_kafka_t *producer =
        client_new(RD_KAFKA_PRODUCER, brokers,
                   (const char *const[][2]){
                       {"enable.idempotence", "true"}, {"socket.nagle.disable", "true"}, {NULL, NULL}});
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, to, NULL);
    for (;;) {
        rd_kafka_message_t *record = next_record(consumer);
        while (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, record->payload,
                                record->len, record->key, record->key_len, NULL) != 0)
            rd_kafka_poll(producer, 1);
        rd_kafka_message_destroy(record);
    }
}

static void relay(const char *brokers, const char *topic, const char *url)
{
    for (rd_kafka_t *consumer = subscribe(brokers, topic, topic);;) {
        rd_kafka_message_t *record = next_record(consumer);
        post(url, record->payload, record->len);
        rd_kafka_message_destroy(record);
    }
}

static void commit(const char *database_url, const char *url)
{
    char body[256];
    memset(body, 'x', sizeof body);
    PGconn *connection = PQconnectdb(database_url);
    PQclear(PQexec(
        connection,
        "create table sent as select 1 as id, 0::bigint as count; alter table sent add primary key (id)"));
    PQclear(PQprepare(connection, "", "update sent set count = count + 1 where id = 1", 0, NULL));
    for (;;) {
        post(url, body, sizeof body);
        PGresult *result = PQexecPrepared(connection, "", 0, NULL, NULL, NULL, 0);
        require(PQresultStatus(result) == PGRES_COMMAND_OK, "committing");
        PQclear(result);
    }
}

int main(int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "copy") == 0)
        copy(argv[2], argv[3], argv[4]);
    if (argc == 5 && strcmp(argv[1], "relay") == 0)
        relay(argv[2], argv[3], argv[4]);
    if (argc == 4 && strcmp(argv[1], "commit") == 0)
        commit(argv[2], argv[3]);
    fprintf(stderr, "usage: see bare_loop.c\n");
    return 2;
}
