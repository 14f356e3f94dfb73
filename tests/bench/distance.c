/* Puts a server a millisecond further away: what it says is held for that long. Usage: distance PORT
 * SERVER_PORT */
#include "loopback.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <signal.h>

static const char *server_port;

struct link {
    struct bufferevent *client;
    struct bufferevent *server;
    struct event *held;
};

static void on_question(struct bufferevent *client, void *context)
{
    struct link *link = context;
    bufferevent_write_buffer(link->server, bufferevent_get_input(client));
}

static void on_answer(struct bufferevent *server, void *context)
{
    (void)server;
    struct link *link = context;
    if (!evtimer_pending(link->held, NULL))
        evtimer_add(link->held, (&(struct timeval){0, 1000}));
}

static void on_due(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct link *link = context;
    bufferevent_write_buffer(link->client, bufferevent_get_input(link->server));
}

static void on_end(struct bufferevent *side, short what, void *context)
{
    (void)side, (void)what;
    struct link *link = context;
    bufferevent_free(link->client);
    bufferevent_free(link->server);
    event_free(link->held);
    free(link);
}

static void on_client(struct event_base *base, int client)
{
    struct sockaddr_in address = loopback_address(server_port);
    int server = without_delay(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(server, (struct sockaddr *)&address, sizeof address) != 0)
        exit(1);
    evutil_make_socket_nonblocking(client);
    evutil_make_socket_nonblocking(server);
    struct link *link = malloc(sizeof *link);
    *link = (struct link){bufferevent_socket_new(base, client, BEV_OPT_CLOSE_ON_FREE),
                          bufferevent_socket_new(base, server, BEV_OPT_CLOSE_ON_FREE),
                          evtimer_new(base, on_due, link)};
    bufferevent_setcb(link->client, on_question, NULL, on_end, link);
    bufferevent_setcb(link->server, on_answer, NULL, on_end, link);
    bufferevent_enable(link->client, EV_READ);
    bufferevent_enable(link->server, EV_READ);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    server_port = argv[argc - 1];
    return argc == 3 ? loopback_serve(argv[1], on_client) : 2;
}
