#include "connectors/rabbitmq/source/marks.h"

enum {
    BREAK_MS = 2000 /* a longer gap between two answers starts the marks anew */
};

void marks_note(struct marks *marks, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms,
                uint64_t last_tag)
{
    if (counts.consumers != 1) {
        *marks = (struct marks){0};
        return;
    }
    if (marks->asked_ms == 0 || answered_ms - marks->answered_ms > BREAK_MS) {
        *marks = (struct marks){.since_ms = answered_ms};
    } else if (asked_ms - marks->answered_ms < MARKS_SPACING_MS) {
        return;
    } else if (marks->pending.through_ms == 0 || marks->ready == 0) {
        marks->pending = (struct read_mark){marks->since_ms, marks->asked_ms};
        marks->was_empty = marks->ready == 0;
        marks->due_tag = last_tag + marks->ready;
    }
    marks->asked_ms = asked_ms;
    marks->answered_ms = answered_ms;
    marks->ready = counts.ready;
}

struct read_mark marks_take(struct marks *marks, uint64_t last_tag, bool has_priorities)
{
    struct read_mark due = {0};
    if (last_tag >= marks->due_tag && (marks->was_empty || !has_priorities)) {
        due = marks->pending;
        marks->pending = (struct read_mark){0};
    }
    return due;
}
