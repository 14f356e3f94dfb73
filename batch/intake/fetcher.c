#include "batch/intake/fetcher.h"

#include "base/numbers.h"
#include "base/system.h"
#include "core/retry.h"
#include "target/http/client.h"
#include "target/http/judgement.h"
#include "target/http/multi.h"

#include <inttypes.h>
#include <string.h>

struct slot {
    const struct pull_settings *settings;
    struct request request;
    bool is_open;
    bool has_answer;
    struct page page;
    enum outcome_class class;
    int64_t retry_after_ms;
    char *summary;
};

struct fetcher {
    struct feed *feed;
    struct client *client;
    struct slot *slots;
    int32_t width;
};

struct fetcher *fetcher_new(struct feed *feed)
{
    const struct pull_settings *pull = &feed->route.settings->source.pull;
    struct fetcher *fetcher = NEW(struct fetcher);
    fetcher->feed = feed;
    fetcher->width = pull->pages == PAGES_PARALLEL ? pull->concurrency : 1;
    fetcher->slots = memory_zeroed((size_t)fetcher->width, sizeof(struct slot));
    fetcher->client =
        client_new(feed->base,
                   (struct client_options){&pull->access, pull->timeout_ms, (size_t)pull->page_bytes,
                                           .decompresses = true, .keeps_head = true},
                   &feed->log);
    for (int32_t i = 0; i < fetcher->width; i++) {
        struct slot *slot = &fetcher->slots[i];
        *slot = (struct slot){.settings = pull, .request.method = "GET"};
        for (size_t h = 0; h < pull->headers.count; h++) {
            const struct name_value *header = &pull->headers.items[h];
            header_line_append(&slot->request.lines, header->name, header->value);
        }
    }
    return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
    client_free(fetcher->client);
    for (int32_t i = 0; i < fetcher->width; i++) {
        request_deinit(&fetcher->slots[i].request);
        buffer_deinit(&fetcher->slots[i].page.headers);
        buffer_deinit(&fetcher->slots[i].page.body);
        free(fetcher->slots[i].summary);
    }
    free(fetcher->slots);
    free(fetcher);
}

int32_t fetcher_width(const struct fetcher *fetcher)
{
    return fetcher->width;
}

static void on_answer(void *context, const struct answer *answer)
{
    static const struct http_target_settings no_rules;
    struct slot *slot = context;
    struct judgement judgement;
    judgement_init(&judgement, &no_rules, "GET", answer);
    slot->is_open = false;
    slot->has_answer = true;
    slot->page.is_not_found = answer->status == 404 && slot->settings->ends_on_404;
    slot->class = slot->page.is_not_found ? OUTCOME_SUCCESS : judgement.outcome.class;
    slot->retry_after_ms = answer->retry_after_ms;
    bool is_cut = slot->class == OUTCOME_SUCCESS && (answer->body_is_cut || answer->head_is_cut);
    slot->class = is_cut ? OUTCOME_PERMANENT : slot->class;
    free(slot->summary);
    slot->summary = string_copy(is_cut ? "it is larger than page_bytes" : judgement.outcome.summary);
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

bool fetcher_get(struct fetcher *fetcher, int64_t number, const char *url, const struct page **page,
                 struct error *error)
{
    struct feed *feed = fetcher->feed;
    const struct retry_policy *retry = &feed->route.settings->policy.retry;
    struct slot *slot = &fetcher->slots[number % fetcher->width];
    for (int32_t attempt = 1;; attempt++) {
        for (fetcher_start(fetcher, number, url); slot->is_open; fetcher_start(fetcher, number, url)) {
            if (!feed_wait(feed, NEVER_MS, error))
                return false;
        }
        slot->has_answer = false;
        *page = &slot->page;
        if (slot->class == OUTCOME_SUCCESS)
            return true;
        feed->is_hopeless = slot->class == OUTCOME_PERMANENT;
        if (feed->is_hopeless || attempt >= retry->attempts)
            return error_set(error, "%s", slot->summary);
        log_warning(&feed->log, "page_failed",
                    "page %" PRId64 ": %s on try %" PRId32 "; it will be tried again", number + 1,
                    slot->summary, attempt);
        if (!feed_sleep(
                feed,
                max_i64(retry_backoff_ms(retry, attempt), min_i64(slot->retry_after_ms, RETRY_AFTER_MAX_MS)),
                error))
            return false;
    }
}
