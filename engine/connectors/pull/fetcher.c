#include "connectors/pull/fetcher.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "connectors/pull/settings.h"
#include "core/retry.h"
#include "message/headers.h"
#include "net/client.h"
#include "net/judgement.h"

#include <inttypes.h>
#include <string.h>

enum {
    FAULT_BYTES_MAX = 300
};

struct slot {
    const struct pull_settings *settings;
    struct request request;
    bool is_open;
    bool has_answer;
    struct page page;
    enum outcome_class class;
    int64_t retry_after_ms;
    struct buffer summary;
};

void fetcher_init(struct fetcher *fetcher, struct feed *feed)
{
    const struct pull_settings *pull = pull_of(feed->route.settings);
    int32_t width = pull->pages == PAGES_PARALLEL ? pull->concurrency : 1;
    struct slot *slots = memory_zeroed((size_t)width, sizeof *slots);
    for (int32_t i = 0; i < width; i++) {
        slots[i] = (struct slot){.settings = pull, .request.method = "GET"};
        for (size_t h = 0; h < pull->headers.count; h++) {
            const struct name_value *header = &pull->headers.items[h];
            header_line_append(&slots[i].request.lines, header->name, header->value);
        }
    }
    struct client_options options = {&pull->access, pull->timeout_ms, (size_t)pull->page_bytes,
                                     .decompresses = true, .keeps_head = true};
    *fetcher = (struct fetcher){feed, client_new(feed->base, options, &feed->log), slots, .width = width};
}

void fetcher_deinit(struct fetcher *fetcher)
{
    client_free(fetcher->client);
    for (int32_t i = 0; i < fetcher->width; i++) {
        request_deinit(&fetcher->slots[i].request);
        buffer_deinit(&fetcher->slots[i].page.headers);
        buffer_deinit(&fetcher->slots[i].page.body);
        buffer_deinit(&fetcher->slots[i].summary);
    }
    free(fetcher->slots);
}

static enum outcome_class class_of(const struct slot *slot, const struct answer *answer,
                                   const struct judgement *judgement)
{
    enum outcome_class class = judgement->outcome.class;
    /* A page that a rule cannot read may be a gateway's, and asking again does no harm. */
    if (judgement->outcome.needs_person)
        return OUTCOME_TRANSIENT;
    if (judgement->is_by_rule || class != OUTCOME_PERMANENT || answer->status < 400)
        return class;
    if (answer->status == 404 && slot->settings->ends_on_404)
        return OUTCOME_SUCCESS;
    /* Some APIs throttle with a 403. A refusal that says when to come back is not for good. */
    bool says_when =
        headers_find(buffer_bytes(&judgement->headers), HEADER_KIND_HEADER, "retry-after").data != NULL;
    return says_when ? OUTCOME_THROTTLED : class;
}

static void on_answer(void *context, const struct answer *answer)
{
    struct slot *slot = context;
    struct judgement judgement;
    judgement_init(&judgement, &slot->settings->rules, "GET", answer);
    slot->is_open = false;
    slot->has_answer = true;
    slot->class = class_of(slot, answer, &judgement);
    slot->page.is_end = answer->status >= 300;
    slot->page.says_no_content = answer->status == 204;
    slot->page.is_accepted_by_rule = judgement.is_by_rule;
    slot->retry_after_ms = min_i64(answer->retry_after_ms, RETRY_AFTER_MAX_MS);
    bool is_cut = answer->status / 100 == 2 && (answer->body_is_cut || answer->head_is_cut);
    slot->class = is_cut ? OUTCOME_PERMANENT : slot->class;
    struct bytes words = is_cut ? BYTES_ABSENT : text_prefix(judgement.outcome.fault, FAULT_BYTES_MAX);
    buffer_clear(&slot->summary);
    buffer_append_format(&slot->summary, "%s%s",
                         is_cut ? "it is larger than page_bytes" : judgement.outcome.summary,
                         words.size > 0 ? ": " : "");
    text_append_line(&slot->summary, words);
    if (answer->status == 404 && slot->settings->paging == PAGING_PAGE && !judgement.is_by_rule)
        buffer_append_string(&slot->summary, "; if that is how the API ends, set not_found: end");
    buffer_append_bytes(&slot->page.headers, buffer_bytes(&judgement.headers));
    buffer_append_bytes(&slot->page.body, buffer_bytes(&answer->body));
    judgement_deinit(&judgement);
}

static bool is_for(const struct slot *slot, const char *url)
{
    return (slot->is_open || slot->has_answer) && strcmp(buffer_string(&slot->request.url), url) == 0;
}

void fetcher_start(struct fetcher *fetcher, int64_t number, const char *url)
{
    struct slot *slot = &fetcher->slots[number % fetcher->width];
    if (slot->is_open || is_for(slot, url))
        return;
    slot->is_open = true;
    slot->has_answer = false;
    buffer_clear(&slot->page.headers);
    buffer_clear(&slot->page.body);
    buffer_clear(&slot->request.url);
    buffer_append_string(&slot->request.url, url);
    client_call(fetcher->client, &slot->request, system_now_ms() + slot->settings->timeout_ms, on_answer,
                slot);
}

/* The slot's answer is then used up, so that the same page can be asked for again. */
static bool await_answer(struct fetcher *fetcher, int64_t number, const char *url, struct error *error)
{
    struct slot *slot = &fetcher->slots[number % fetcher->width];
    feed_note_asking(fetcher->feed);
    for (fetcher_start(fetcher, number, url); slot->is_open; fetcher_start(fetcher, number, url)) {
        if (!feed_wait(fetcher->feed, NEVER_MS, error))
            return false;
    }
    slot->has_answer = false;
    return true;
}

bool fetcher_get(struct fetcher *fetcher, int64_t number, const char *url, const struct page **page,
                 struct error *error)
{
    struct feed *feed = fetcher->feed;
    const struct retry_policy *retry = &feed->route.settings->policy.retry;
    struct slot *slot = &fetcher->slots[number % fetcher->width];
    for (int32_t attempt = 1; await_answer(fetcher, number, url, error); attempt++) {
        *page = &slot->page;
        if (slot->class == OUTCOME_SUCCESS && attempt > 1)
            intake_store_note_fault(feed->store, NULL);
        if (slot->class == OUTCOME_SUCCESS) {
            feed_note_answer(feed);
            return true;
        }
        feed->is_hopeless = slot->class == OUTCOME_PERMANENT;
        if (feed->is_hopeless || attempt >= retry->attempts) {
            feed->retry_after_ms = slot->retry_after_ms;
            fetcher->met_server_fault =
                !feed->is_hopeless && slot->class != OUTCOME_THROTTLED && slot->retry_after_ms == 0;
            return error_set(error, "%s", buffer_string(&slot->summary));
        }
        log_warning(&feed->log, "page_failed",
                    "page %" PRId64 ": %s on try %" PRId32 "; it will be tried again", number + 1,
                    buffer_string(&slot->summary), attempt);
        /* Being told to wait once is how some APIs page. */
        if (slot->class != OUTCOME_THROTTLED || attempt > 1)
            intake_store_note_fault(feed->store, buffer_string(&slot->summary));
        feed_note_answer(feed);
        if (!feed_sleep(feed, max_i64(retry_backoff_ms(retry, attempt), slot->retry_after_ms), error))
            return false;
    }
    return false;
}

const struct page *fetcher_probe(struct fetcher *fetcher, const char *url)
{
    struct error ignored;
    bool has_come = await_answer(fetcher, 0, url, &ignored) && fetcher->slots[0].class == OUTCOME_SUCCESS;
    return has_come ? &fetcher->slots[0].page : NULL;
}
