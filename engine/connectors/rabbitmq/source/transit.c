#include "connectors/rabbitmq/source/transit.h"

#include <string.h>

enum {
    NOTE_EVERY_MS = 1000
};

void transit_note(struct transit *transit, uint64_t last_tag, int64_t now_ms)
{
    if (transit->notes.count > 0) {
        const struct transit_note *newest = &transit->notes.items[transit->notes.count - 1];
        if (last_tag == newest->last_tag || now_ms - newest->at_ms < NOTE_EVERY_MS)
            return;
    }
    *ARRAY_PUSH(transit->notes) = (struct transit_note){last_tag, now_ms};
}

static void drop_oldest(struct transit *transit)
{
    memmove(transit->notes.items, transit->notes.items + 1,
            --transit->notes.count * sizeof *transit->notes.items);
}

void transit_clear(struct transit *transit, int64_t before_ms)
{
    while (transit->notes.count > 0 && transit->notes.items[0].at_ms < before_ms)
        drop_oldest(transit);
}

int64_t transit_waited_ms(struct transit *transit, uint64_t tag, int64_t now_ms)
{
    while (transit->notes.count > 0 && transit->notes.items[0].last_tag < tag)
        drop_oldest(transit);
    return transit->notes.count > 0 ? now_ms - transit->notes.items[0].at_ms : 0;
}
