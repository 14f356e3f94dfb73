#include "route/unread_messages.h"

#include "message/parts.h"
#include "stages/admission.h"
#include "store/parts_store.h"

enum {
    CALL_BYTES = 8 * 1024 * 1024 /* The parts of small batches share a transaction, up to about this size. */
};

/* One message is in the stages at a time, and none while parts are being committed, which bounds the memory.
 */
struct unread_messages {
    struct drain *drain;
    struct chain chain;
    struct passage passage;
    struct unread current;
    bool is_waiting; /* for a stage, or for a commit */

    struct parts_store *store;
    ARRAY_OF(struct unread) batches; /* Those whose parts the store has. */
    size_t part_bytes;
};

static void take_answers(struct passage *passage)
{
    struct unread_messages *messages = CONTAINER_OF(passage, struct unread_messages, passage);
    struct stage_result *split = &passage->results[STAGE_SPLIT];
    messages->is_waiting = false;
    if (split->answer == STAGE_UNASKED) {
        struct buffer answers = {0};
        admission_append_answers(passage, &answers);
        drain_read(messages->drain, &messages->current, (char *)answers.data, NULL);
    } else if (split->answer == STAGE_REFUSE) {
        drain_read(messages->drain, &messages->current, NULL, buffer_string(&split->reason));
    } else if (passage->message.parts.size > PARTS_BYTES_MAX / 2) {
        drain_read(messages->drain, &messages->current, NULL,
                   "the body cannot be split here: its records have over 128 MiB");
    } else {
        parts_store_add(messages->store, &messages->current, &passage->message);
        *ARRAY_PUSH(messages->batches) = messages->current;
        messages->part_bytes += passage->message.parts.size;
    }
    buffer_clear(&split->value);
}

static void on_recorded(void *context)
{
    struct unread_messages *messages = context;
    for (size_t i = 0; i < messages->batches.count; i++)
        drain_read(messages->drain, &messages->batches.items[i], NULL, NULL);
    messages->batches.count = 0;
    messages->part_bytes = 0;
    messages->is_waiting = false;
}

struct unread_messages *unread_messages_new(struct event_base *base, const struct route_settings *route,
                                            int32_t route_id, const struct log *log, struct link *link,
                                            struct drain *drain)
{
    struct unread_messages *messages = NEW(struct unread_messages);
    *messages = (struct unread_messages){.drain = drain,
                                         .chain = {route, base, log},
                                         .passage.resumed = take_answers,
                                         .store = parts_store_new(link, route_id, on_recorded, messages)};
    return messages;
}

void unread_messages_free(struct unread_messages *messages)
{
    chain_deinit(&messages->chain);
    passage_deinit(&messages->passage);
    parts_store_free(messages->store);
    free(messages->batches.items);
    free(messages);
}

void unread_messages_tick(struct unread_messages *messages)
{
    while (!messages->is_waiting && messages->part_bytes < CALL_BYTES &&
           drain_next_unread(messages->drain, &messages->current)) {
        messages->is_waiting = true;
        if (admission_reread(&messages->chain, &messages->passage, messages->current.mark->message))
            take_answers(&messages->passage);
    }
    if (!messages->is_waiting && messages->batches.count > 0) {
        messages->is_waiting = true;
        parts_store_commit(messages->store, messages->part_bytes > 2 * (size_t)CALL_BYTES);
    }
}

bool unread_messages_wait_for_a_stage(const struct unread_messages *messages)
{
    return passage_is_waiting(&messages->passage);
}
