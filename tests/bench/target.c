/* The benchmark's HTTP target. It writes every message that it gets to a file, for the judge; see
 * recorder.py. Usage: target PORT FILE DELAY_MS POISON_EVERY With POISON_EVERY, it refuses the first message
 * of each group whose number is a multiple of that. */
#include "loopback.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    RECORDS_MAX = 8 * 1000 * 1000,
    REQUEST_BYTES_MAX = 256 * 1024
};

struct record {
    double started;
    double ended;  /* 0 while it is open */
    int32_t group; /* -1 if the body names none */
    int32_t number;
    int64_t status;
};

static struct ledger {
    int64_t record_count;
    int64_t accepted_count;
    struct record records[RECORDS_MAX];
} * ledger;

static struct timeval delay;
static long poison_every;

struct client {
    struct event *readable;
    struct event *delayed;
    struct record *first; /* of the open request */
    struct record *end;
    size_t size;
    char input[REQUEST_BYTES_MAX + 1];
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void answer(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct client *client = context;
    const struct record *first = client->first;
    bool is_refused = poison_every > 0 && first->number == 1 && first->group % poison_every == 0;
    double ended = now();
    for (struct record *record = client->first; record < client->end; record++) {
        record->ended = ended;
        record->status = is_refused ? 422 : 200;
        ledger->accepted_count += !is_refused;
    }
    const char *text = is_refused ? "HTTP/1.1 422 Refused\r\nContent-Length: 0\r\n\r\n"
                                  : "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
    send(event_get_fd(client->readable), text, strlen(text), MSG_NOSIGNAL);
}

static void record_request(struct client *client, char *body)
{
    static const char CUSTOMER[] = "\"customer\": \"c";
    double started = now();
    client->first = client->end = &ledger->records[ledger->record_count];
    for (char *at = strstr(body, CUSTOMER); at != NULL; at = strstr(at, CUSTOMER)) {
        int32_t group = (int32_t)strtol(at + strlen(CUSTOMER), &at, 10);
        *client->end++ =
            (struct record){started, 0, group, (int32_t)strtol(at + strlen("-\", \"n\": "), NULL, 10), 0};
    }
    if (client->end == client->first)
        *client->end++ = (struct record){.started = started, .group = -1};
    ledger->record_count = client->end - ledger->records;
}

static void on_readable(evutil_socket_t socket, short what, void *context)
{
    (void)what;
    struct client *client = context;
    ssize_t got = recv(socket, client->input + client->size, REQUEST_BYTES_MAX - client->size, 0);
    if (got <= 0) {
        event_free(client->readable);
        event_free(client->delayed);
        close(socket);
        free(client);
        return;
    }
    client->size += (size_t)got;
    client->input[client->size] = '\0';
    char *headers_end = strstr(client->input, "\r\n\r\n");
    const char *length = strstr(client->input, "Content-Length:");
    if (headers_end == NULL || length == NULL ||
        client->input + client->size < headers_end + 4 + strtol(strchr(length, ':') + 1, NULL, 10))
        return;
    record_request(client, headers_end);
    client->size = 0;
    if (timerisset(&delay))
        event_add(client->delayed, &delay);
    else
        answer(-1, 0, client);
}

static void on_client(struct event_base *base, int socket)
{
    struct client *client = calloc(1, sizeof *client);
    client->readable = event_new(base, socket, EV_READ | EV_PERSIST, on_readable, client);
    client->delayed = evtimer_new(base, answer, client);
    event_add(client->readable, NULL);
}

int main(int argc, char **argv)
{
    int file = argc == 5 ? open(argv[2], O_RDWR | O_CREAT, 0600) : -1;
    if (file < 0 || ftruncate(file, sizeof *ledger) != 0 ||
        (ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) == MAP_FAILED) {
        fprintf(stderr, "usage: target PORT FILE DELAY_MS POISON_EVERY\n");
        return 2;
    }
    long delay_ms = strtol(argv[3], NULL, 10);
    delay = (struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000};
    poison_every = strtol(argv[4], NULL, 10);
    return loopback_serve(argv[1], on_client);
}
