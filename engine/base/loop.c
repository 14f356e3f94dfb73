#include "base/loop.h"

#include "base/attributes.h"
#include "base/numbers.h"
#include "base/system.h"

#include <event2/event_struct.h>

enum {
    WAIT_MAX_MS = 60 * 1000
};

struct event_base *loop_new(void)
{
    struct event_config *config = event_config_new();
    REQUIRE(config != NULL);
    /* No change list: it acts on a descriptor after its close, when another thread may have the number. */
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    REQUIRE(base != NULL);
    return base;
}

static void on_time(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what, (void)context;
}

void loop_wait(struct event_base *base, int64_t until_ms)
{
    int64_t now_ms = system_now_ms();
    struct event timer;
    event_assign(&timer, base, -1, 0, on_time, NULL);
    loop_arm(&timer, until_ms <= now_ms ? 0 : min_i64(until_ms - now_ms, WAIT_MAX_MS));
    int status = event_base_loop(base, EVLOOP_ONCE);
    REQUIRE(status >= 0);
    event_del(&timer);
}

void loop_arm(struct event *event, int64_t delay_ms)
{
    delay_ms = max_i64(delay_ms, 0);
    int status = event_add(event, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
    REQUIRE(status == 0);
}
