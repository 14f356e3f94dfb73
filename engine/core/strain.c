#include "core/strain.h"

#include "base/numbers.h"

#include <math.h>

enum {
    SPAN_MIN_MS = 1000,
    /* Groups that fail sooner than this are as quickly tried as parked, so there is nothing to gain. */
    WASTE_MIN_MS = 10,
    FADE_SPANS = 2 /* Waste counts for 1/e as much after this many spans. */
};

/* The waste at which a strain begins, as a share of the slots. The lanes' is high because a strain makes them
 * spill. */
static const double LIVE_WASTE_MAX = 0.75;
static const double LIVE_WASTE_BESIDE_PARKED_MAX = 0.1; /* while the drain is under strain too */
static const double PARKED_WASTE_MAX = 0.25;

/* This many tokens are earned in each timeout, so hanging requests can fill at most a quarter of the slots
 * with them. */
static double tokens_max(const struct strain *strain)
{
    return (double)max_i64(strain->policy->concurrency / 8, 1);
}

static double tokens_per_ms(const struct strain *strain)
{
    return tokens_max(strain) / (double)strain->policy->send_timeout_ms;
}

/* Tokens are summed in floating point, so a whole one can come out a hair short. */
static double whole_tokens(const struct strain *strain)
{
    return floor(strain->tokens + 1e-9);
}

static void add_tokens(struct strain *strain, double count)
{
    strain->tokens = fmin(strain->tokens + count, tokens_max(strain));
}

void strain_init(struct strain *strain, const struct policy *policy, int64_t now_ms)
{
    struct waste none = {.as_of_ms = now_ms, .span_ms = SPAN_MIN_MS, .strained_until_ms = INT64_MIN};
    *strain = (struct strain){.policy = policy, .live = none, .parked = none};
    strain->tokens = tokens_max(strain);
}

void strain_tick(struct strain *strain, int64_t elapsed_ms)
{
    add_tokens(strain, tokens_per_ms(strain) * (double)elapsed_ms);
}

int64_t strain_next_wake_ms(const struct strain *strain, int64_t now_ms)
{
    int64_t wake_ms = NEVER_MS;
    if (whole_tokens(strain) < tokens_max(strain)) {
        double lacking = whole_tokens(strain) + 1 - 1e-9 - strain->tokens;
        wake_ms = now_ms + max_i64((int64_t)ceil(lacking / tokens_per_ms(strain)), 1);
    }
    if (strain->live.strained_until_ms > now_ms)
        wake_ms = min_i64(wake_ms, strain->live.strained_until_ms);
    if (strain->parked.strained_until_ms > now_ms)
        wake_ms = min_i64(wake_ms, strain->parked.strained_until_ms);
    return wake_ms;
}

int32_t strain_free_slots(const struct strain *strain, int32_t in_flight)
{
    return (int32_t)max_i64(max_i64(strain->policy->concurrency * 5 / 8, 1) - in_flight, 0);
}

int32_t strain_tokens(const struct strain *strain, bool is_fresh)
{
    return (int32_t)fmax(whole_tokens(strain) - (is_fresh ? 0 : ceil(tokens_max(strain) / 2)), 0);
}

bool strain_take_token(struct strain *strain)
{
    bool has_token = whole_tokens(strain) >= 1;
    strain->tokens -= has_token;
    return has_token;
}

static void add_waste(const struct policy *policy, struct waste *waste, double share_max, int64_t slot_ms,
                      int64_t now_ms)
{
    waste->slots *= exp((double)(waste->as_of_ms - now_ms) / (double)(waste->span_ms * FADE_SPANS));
    waste->as_of_ms = now_ms;
    if (slot_ms >= waste->span_ms || now_ms - waste->span_since_ms > waste->span_ms * FADE_SPANS) {
        waste->span_ms = max_i64(slot_ms, SPAN_MIN_MS);
        waste->span_since_ms = now_ms;
    }
    waste->slots += (double)slot_ms / (double)waste->span_ms;
    /* Requests that began together time out together, so a strain must last until the next such wave. */
    if (waste->slots > share_max * policy->concurrency)
        waste->strained_until_ms = max_i64(waste->strained_until_ms, now_ms + waste->span_ms * FADE_SPANS);
}

void strain_send_ended(struct strain *strain, const struct send *send, enum outcome_class class,
                       int64_t now_ms)
{
    int64_t timeout_ms = strain->policy->send_timeout_ms;
    int64_t wasted_ms = class == OUTCOME_SUCCESS ? 0 : min_i64(now_ms - send->started_ms, timeout_ms);
    if (send->has_token)
        add_tokens(strain, 1 - (double)wasted_ms / (double)timeout_ms);
    double live_max =
        now_ms < strain->parked.strained_until_ms ? LIVE_WASTE_BESIDE_PARKED_MAX : LIVE_WASTE_MAX;
    if (wasted_ms < WASTE_MIN_MS)
        return;
    if (send->claim == NULL)
        add_waste(strain->policy, &strain->live, live_max, wasted_ms, now_ms);
    else
        add_waste(strain->policy, &strain->parked, PARKED_WASTE_MAX, wasted_ms, now_ms);
}
