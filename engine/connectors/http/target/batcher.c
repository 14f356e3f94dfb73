#include "connectors/http/target/batcher.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "connectors/http/target/batch_request.h"
#include "net/judgement.h"

#include <string.h>

struct batcher {
    const struct http_target_settings *settings;
    struct client *client;
    const struct target *target;
    struct request shape; /* of the message that is being added */
    struct list gathering;
    struct list sent;
};

struct batch {
    struct list link;
    struct batcher *batcher;
    struct request shape; /* the method, URL and headers that its messages share */
    struct list entries;
    int64_t count;
    size_t body_bytes;
    size_t listing_bytes;
    int64_t deadline_ms; /* the earliest of its sends' */
    int64_t sent_ms;
    struct event *wait;
    struct request request;
};

static void batch_send(struct batch *batch);

static void on_waited(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    batch_send(context);
}

static struct batch *batch_new(struct batcher *batcher, const struct request *shape)
{
    struct batch *batch = NEW(struct batch);
    batch->batcher = batcher;
    batch->shape.method = shape->method;
    buffer_append_bytes(&batch->shape.url, buffer_bytes(&shape->url));
    buffer_append_bytes(&batch->shape.lines, buffer_bytes(&shape->lines));
    batch->body_bytes = 1;
    batch->deadline_ms = NEVER_MS;
    batch->wait = evtimer_new(batcher->target->base, on_waited, batch);
    list_init(&batch->entries);
    list_append(&batcher->gathering, &batch->link);
    return batch;
}

static void batch_free(struct batch *batch)
{
    LIST_EACH (entry, &batch->entries, struct entry, link)
        entry_free(entry);
    list_remove(&batch->link);
    event_free(batch->wait);
    request_deinit(&batch->shape);
    request_deinit(&batch->request);
    free(batch);
}

static void batch_take(struct batch *batch, struct entry *entry)
{
    list_remove(&entry->link);
    list_append(&batch->entries, &entry->link);
    batch->count++;
    batch->body_bytes += entry->element.size + 1;
    batch->listing_bytes += entry->listing_bytes;
    batch->deadline_ms = min_i64(batch->deadline_ms, entry->send.deadline_ms);
}

static void report(const struct batch *batch, struct outcome outcome)
{
    const struct target *target = batch->batcher->target;
    LIST_EACH (entry, &batch->entries, struct entry, link) {
        target->done(target->context, &entry->send, &outcome);
        outcome.shares_request = true;
    }
}

/* The answer is not kept, since it may quote any of the messages. */
static void report_failure(const struct batch *batch, struct outcome outcome)
{
    char *summary = string_format("%s, for a batch", outcome.summary);
    outcome.summary = summary;
    outcome.response = BYTES_ABSENT;
    report(batch, outcome);
    free(summary);
}

/* Reports an outage or throttling, since no other class is sure not to block a message that is not at fault.
 * On its next try each message goes alone. */
static void report_to_all(const struct batch *batch, const struct outcome *outcome)
{
    enum outcome_class class = outcome->class == OUTCOME_THROTTLED ? OUTCOME_THROTTLED : OUTCOME_OUTAGE;
    report_failure(batch, (struct outcome){.class = class,
                                           .retry_after_ms = outcome->retry_after_ms,
                                           .summary = outcome->summary,
                                           .is_in_doubt = outcome->is_in_doubt,
                                           .is_unreachable = outcome->is_unreachable});
}

/* Returns the size of the parts into which a refused batch is split: halves, or single messages if there is
 * too little time to reach those by halving. It is 0 if there is no time for a request, since one that is cut
 * off might still be carried out late. */
static int64_t part_size(const struct batch *batch)
{
    int64_t now_ms = system_now_ms();
    int64_t requests_left = (batch->deadline_ms - now_ms) / max_i64(now_ms - batch->sent_ms, 1);
    int64_t halvings = 1;
    while ((INT64_C(1) << halvings) < batch->count)
        halvings++;
    /* Half of the time is kept in reserve, for answers that are slower than this one. */
    return requests_left / 2 >= halvings ? (batch->count + 1) / 2 : min_i64(requests_left, 1);
}

static void narrow(struct batch *batch, const struct outcome *outcome)
{
    int64_t size = part_size(batch);
    if (size == 0) {
        report_to_all(batch, outcome);
        return;
    }
    struct batch *part = NULL;
    LIST_EACH (entry, &batch->entries, struct entry, link) {
        if (part == NULL)
            part = batch_new(batch->batcher, &batch->shape);
        batch_take(part, entry);
        if (part->count == size || list_is_empty(&batch->entries)) {
            batch_send(part);
            part = NULL;
        }
    }
}

static void on_answer(void *context, const struct answer *answer)
{
    struct batch *batch = context;
    struct judgement judgement;
    judgement_init(&judgement, &batch->batcher->settings->rules, batch->request.method, answer);
    const struct outcome *outcome = &judgement.outcome;
    /* A rule that takes a 409 for "already there" speaks of one message, and the others may not be. */
    bool is_excused = outcome->class == OUTCOME_SUCCESS && answer->status >= 300;
    if (batch->count == 1 || (outcome->class == OUTCOME_SUCCESS && !is_excused))
        report(batch, *outcome);
    else if (outcome->needs_person) /* Narrowing would send again what the target has most likely accepted. */
        report_failure(batch, *outcome);
    else if (is_excused)
        narrow(batch, &(struct outcome){.summary = "a success that holds for single messages only"});
    else if (outcome->class == OUTCOME_OUTAGE || outcome->class == OUTCOME_THROTTLED ||
             outcome->retry_after_ms > 0 || outcome->is_in_doubt)
        report_to_all(batch, outcome);
    else
        narrow(batch, outcome);
    judgement_deinit(&judgement);
    batch_free(batch);
}

static void batch_send(struct batch *batch)
{
    struct batcher *batcher = batch->batcher;
    event_del(batch->wait);
    list_remove(&batch->link);
    list_append(&batcher->sent, &batch->link);
    batch->sent_ms = system_now_ms();
    batch_request_build(&batch->request, batcher->target->route, batcher->settings, &batch->shape,
                        &batch->entries);
    client_call(batcher->client, &batch->request, batch->deadline_ms, on_answer, batch);
}

static bool same_shape(const struct request *left, const struct request *right)
{
    return strcmp(left->method, right->method) == 0 &&
           bytes_equal(buffer_bytes(&left->url), buffer_bytes(&right->url)) &&
           bytes_equal(buffer_bytes(&left->lines), buffer_bytes(&right->lines));
}

/* Returns the unsent batch that the entry may join, or NULL. A batch that has no room for it is sent. */
static struct batch *find_batch(struct batcher *batcher, const struct entry *entry)
{
    size_t bytes_max = (size_t)batcher->settings->batch.bytes;
    LIST_EACH (batch, &batcher->gathering, struct batch, link) {
        if (!same_shape(&batch->shape, &batcher->shape))
            continue;
        if (batch->body_bytes + entry->element.size + 1 <= bytes_max &&
            batch->listing_bytes + entry->listing_bytes <= BATCH_LISTING_BYTES_MAX)
            return batch;
        batch_send(batch);
        break;
    }
    return NULL;
}

bool batcher_add(struct batcher *batcher, const struct send *send, struct buffer *reason)
{
    const struct http_target_settings *http = batcher->settings;
    const struct policy *policy = &batcher->target->route->policy;
    if (!request_shape(&batcher->shape, http, send->message, reason))
        return false;
    struct entry *entry = entry_new(http, send, batcher->shape.body, reason);
    if (entry == NULL)
        return false;
    bool goes_alone = !tally_allows_batch(send->before) || policy->one_group ||
                      entry->element.size + 2 > (size_t)http->batch.bytes;
    struct batch *batch = goes_alone ? NULL : find_batch(batcher, entry);
    if (batch == NULL)
        batch = batch_new(batcher, &batcher->shape);
    bool is_most_urgent = send->deadline_ms < batch->deadline_ms;
    batch_take(batch, entry);
    if (goes_alone || batch->count >= min_i64(http->basics.batch_size, policy->concurrency))
        batch_send(batch);
    else if (is_most_urgent)
        loop_arm(batch->wait, min_i64(http->batch.wait_ms, (send->deadline_ms - system_now_ms()) / 2));
    return true;
}

struct batcher *batcher_new(const struct target *target, const struct http_target_settings *settings,
                            struct client *client)
{
    struct batcher *batcher = NEW(struct batcher);
    *batcher = (struct batcher){.settings = settings, .client = client, .target = target};
    list_init(&batcher->gathering);
    list_init(&batcher->sent);
    return batcher;
}

void batcher_free(struct batcher *batcher)
{
    if (batcher == NULL)
        return;
    list_move_all(&batcher->sent, &batcher->gathering);
    LIST_EACH (batch, &batcher->sent, struct batch, link)
        batch_free(batch);
    request_deinit(&batcher->shape);
    free(batcher);
}
