#include "answers.h"

#include "base/text.h"

#include <inttypes.h>

static void append_stream(struct buffer *out, const char *name, const struct stream_result *result)
{
    buffer_append_format(out, "stream %s: status %d, halt reason %s, resets %" PRId32 ", checkpoint ", name,
                         result->status, result->halt_reason == NULL ? "none" : result->halt_reason,
                         result->resets);
    text_append_hex(out, result->checkpoint);
    buffer_append_string(out, ", receipts ");
    text_append_hex(out, result->receipts);
    buffer_append_byte(out, '\n');
}

void answers_append_step(struct buffer *out, const struct step *step, const struct step_result *result,
                         int64_t next_due_ms)
{
    buffer_append_format(out, "step: suspension %d, next due in %" PRId64 "\n", result->suspension,
                         next_due_ms);
    for (size_t i = 0; i < step->streams.count; i++)
        append_stream(out, step->streams.items[i].name, &result->streams[i]);
    for (size_t i = 0; i < step->look_ups.count; i++)
        buffer_append_format(out, "look-up %zu: parked %d, spread %d\n", i, result->parked[i],
                             result->spread[i]);
}

void answers_append_round(struct buffer *out, const struct round_result *result)
{
    buffer_append_format(
        out, "round: alive %d, suspension %d, taken %" PRId32 ", next due in %" PRId64 ", plan %d\n",
        result->alive, result->suspension, result->taken, result->next_due_ms, result->plan);
}

static void append_mark(struct buffer *out, const struct mark *mark)
{
    const struct message *message = mark->message;
    buffer_append_format(out, "mark on message %" PRId64 ": ", mark->message_id);
    text_append_hex(out, (struct bytes){message->identity.bytes, sizeof message->identity.bytes});
    buffer_append_string(out, ", group ");
    buffer_append_bytes(out, message->group);
    buffer_append_format(out,
                         ", %zu bytes, %" PRId32 " tries, %" PRId32 " attempts, failed %" PRId64
                         " ago, delivered since %d, unread %d\n",
                         message_stored_size(message), mark->tally.tries, mark->tally.attempts,
                         mark->failed_ago_ms, mark->delivered_since, mark->is_unread);
}

static int compare_marks(const void *left, const void *right)
{
    return ((const struct mark *)left)->message_id < ((const struct mark *)right)->message_id ? -1 : 1;
}

void answers_append_marks(struct buffer *out, struct mark *marks, size_t count)
{
    if (count > 0)
        qsort(marks, count, sizeof *marks, compare_marks);
    for (size_t i = 0; i < count; i++)
        append_mark(out, &marks[i]);
}
