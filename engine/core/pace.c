#include "core/pace.h"

#include "base/numbers.h"

#include <math.h>

enum {
    LONG_AGO_MS = 24 * 60 * 60 * 1000,
    TIMER_SLACK_MS = 20,
    BATCH_GATHERS_MS = 2,
    SHARE_ANSWERS = 32,        /* roughly how many answers the throttled share is taken over */
    RAMP_AFTER_S = 8,          /* The rate ramps up again after growing for this long without a cut. */
    LIFT_AFTER_MS = 60 * 1000, /* The pace ends after this long without throttling. */
    PERIOD_MIN_MS = 1000,
    PERIOD_ACCEPTED_MIN = 8,
    FALLING_PERIODS_MAX = 3,
    TOLERANCE_MS = 60 * 1000,
    RUN_SPACING_MAX_MS = 2000,
    RUN_FOR_SMALLER_BATCH = 3,
    RUN_FOR_QUIET = 10,
    /* Retry-After counts whole seconds, so it overstates the wait of a target that takes some requests in
     * every second. The whole route keeps to it only once nothing has been accepted for this long. */
    QUIET_AFTER_MS = 1100,
    THROTTLES_OF_GROUP_LIMIT = 3,
    OTHERS_ACCEPTED_MS = 2000,
};

static const double RATE_MIN = 1.0 / 60;
static const double FIRST_RATE_MIN = 2;
static const double FIRST_THROTTLED_SHARE = 0.2; /* No pace begins below this share. */

void pace_init(struct pace *pace, int32_t batch_size_max, int64_t now_ms)
{
    int64_t long_ago_ms = now_ms - LONG_AGO_MS;
    *pace = (struct pace){
        .batch_size_max = batch_size_max,
        .batch_size = batch_size_max,
        .accepted_ms = long_ago_ms,
        .tolerated_until_ms = long_ago_ms,
        .throttled_ms = long_ago_ms,
        .quiet_until_ms = long_ago_ms,
    };
}

/* While every request is throttled, as for the rest of a window whose quota is used up, the rate is kept for
 * later and the requests back off instead. At a low rate they come sooner at first, so that a request which
 * was a little early does not cost a whole interval. */
static double spacing_ms(const struct pace *pace)
{
    double spacing_ms = 1000 / pace->rate;
    if (pace->run.count == 0)
        return spacing_ms;
    double backoff_ms = fmin((double)(pace->throttled_ms - pace->run.started_ms) / 3, RUN_SPACING_MAX_MS);
    return fmax(spacing_ms > 2 * TIMER_SLACK_MS ? spacing_ms / 2 : spacing_ms, backoff_ms);
}

static int64_t next_start_ms(const struct pace *pace, int64_t now_ms)
{
    int64_t start_ms = now_ms;
    if (pace->rate > 0)
        start_ms = max_i64(start_ms, (int64_t)ceil(pace->last_start_ms + spacing_ms(pace)));
    return start_ms >= pace->accepted_ms + QUIET_AFTER_MS ? max_i64(start_ms, pace->quiet_until_ms)
                                                          : start_ms;
}

static bool is_gathering(const struct pace *pace, int64_t now_ms)
{
    return pace->batch_room > 0 && now_ms <= pace->batch_ms + BATCH_GATHERS_MS;
}

bool pace_allows(const struct pace *pace, int64_t now_ms)
{
    return next_start_ms(pace, now_ms) == now_ms || is_gathering(pace, now_ms);
}

int32_t pace_quota(const struct pace *pace, int64_t horizon_ms, int64_t now_ms)
{
    if (next_start_ms(pace, now_ms) > now_ms + horizon_ms)
        return 0;
    if (pace->rate == 0)
        return INT32_MAX;
    return (int32_t)fmin((1 + floor((double)horizon_ms / spacing_ms(pace))) * pace->batch_size, INT32_MAX);
}

int64_t pace_next_wake_ms(const struct pace *pace, int64_t horizon_ms, int64_t now_ms)
{
    int64_t start_ms = next_start_ms(pace, now_ms);
    /* No other event ends a Retry-After that has yet to take effect, so this wakes for it. */
    if (start_ms == now_ms)
        start_ms = pace->quiet_until_ms;
    if (start_ms <= now_ms)
        return NEVER_MS;
    return start_ms > now_ms + horizon_ms ? start_ms - horizon_ms : start_ms;
}

void pace_send_started(struct pace *pace, const struct send *send, int64_t now_ms)
{
    if (pace->rate == 0)
        return;
    bool shares_batch = tally_allows_batch(send->before);
    if (shares_batch && is_gathering(pace, now_ms)) {
        pace->batch_room--;
        return;
    }
    pace->last_start_ms = fmax(pace->last_start_ms + spacing_ms(pace), (double)(now_ms - TIMER_SLACK_MS));
    pace->batch_room = shares_batch ? pace->batch_size - 1 : 0;
    pace->batch_ms = now_ms;
}

static void count_accepted(struct pace *pace, int64_t now_ms)
{
    int64_t seconds = now_ms / 1000 - pace->accepted_ms / 1000;
    if (seconds > 0) {
        pace->accepted_by_second[1] = seconds == 1 ? pace->accepted_by_second[0] : 0;
        pace->accepted_by_second[0] = 0;
    }
    pace->accepted_by_second[0]++;
    pace->accepted_ms = now_ms;
    pace->period_accepted++;
}

/* The rate grows with each accepted request and not with time, so a rate that is not used does not rise. */
static void grow(struct pace *pace)
{
    double step_s = fmin(1 / pace->rate, 0.5);
    pace->growth_s += step_s;
    pace->is_ramping |= pace->growth_s >= RAMP_AFTER_S;
    double per_second = pace->is_ramping ? 4 : 0.02 + 0.004 * pace->growth_s * pace->growth_s;
    pace->rate *= 1 + fmin(per_second * step_s, 0.5);
    pace->batch_size = (int32_t)min_i64(2 * (int64_t)pace->batch_size, pace->batch_size_max);
}

static void note_accepted(struct pace *pace, const struct send *send, int64_t now_ms)
{
    count_accepted(pace, now_ms);
    pace->throttled_share -= pace->throttled_share / SHARE_ANSWERS;
    pace->run = (struct pace_run){0};
    pace->accepted_since_cut = true;
    if (send->started_ms > pace->quiet_since_ms)
        pace->quiet_until_ms = min_i64(pace->quiet_until_ms, now_ms);
    bool is_over = pace->is_ramping && now_ms - pace->throttled_ms >= LIFT_AFTER_MS;
    if (pace->rate > 0 && is_over)
        pace_init(pace, pace->batch_size_max, now_ms);
    else if (pace->rate > 0)
        grow(pace);
}

static void begin(struct pace *pace, int64_t now_ms)
{
    int64_t accepted = max_i64(pace->accepted_by_second[0], pace->accepted_by_second[1]);
    pace->rate = fmax(now_ms - pace->accepted_ms < 2000 ? (double)accepted : 0, FIRST_RATE_MIN);
    pace->is_ramping = true;
    pace->last_start_ms = (double)now_ms;
    pace->period_ms = now_ms;
    pace->period_accepted = pace->period_throttled = 0;
    pace->period_rate = pace->rate;
}

/* Under a real limit, cutting the rate leaves what is accepted as it is. If that keeps falling too, then the
 * target throttles a share of the requests however few they are, and slowing down only harms the rest. */
static void tolerate_if_futile(struct pace *pace, double accepted_rate, int64_t now_ms)
{
    pace->falling_periods = accepted_rate < 0.9 * pace->period_rate ? pace->falling_periods + 1 : 0;
    if (pace->falling_periods < FALLING_PERIODS_MAX)
        return;
    pace->falling_periods = 0;
    double share = (double)pace->period_throttled / (double)(pace->period_throttled + pace->period_accepted);
    pace->tolerated_share = fmin(fmax(share, 0.4) + 0.3, 0.9);
    pace->tolerated_until_ms = now_ms + TOLERANCE_MS;
    pace->is_ramping = true;
}

/* What was accepted between two cuts measures the limit. Returns the highest rate that this leaves worth
 * trying. A period with little throttling may have been idle, so it counts for less. */
static double end_period(struct pace *pace, int64_t now_ms)
{
    double accepted_rate = (double)pace->period_accepted * 1000 / (double)(now_ms - pace->period_ms);
    bool was_saturated = pace->period_throttled > pace->period_accepted;
    tolerate_if_futile(pace, accepted_rate, now_ms);
    pace->period_rate = accepted_rate;
    pace->period_ms = now_ms;
    pace->period_accepted = pace->period_throttled = 0;
    return fmax(1.25 * accepted_rate, was_saturated ? 0 : 0.5 * pace->rate);
}

static void cut(struct pace *pace, int64_t now_ms)
{
    double rate = 0.9 * pace->rate;
    pace->is_ramping = false;
    pace->growth_s = 0;
    if (now_ms - pace->period_ms >= PERIOD_MIN_MS && pace->period_accepted >= PERIOD_ACCEPTED_MIN)
        rate = fmin(rate, end_period(pace, now_ms));
    /* At a high rate, many cuts fit into one period. They need not go far below what the target has taken. */
    double floor_rate = pace->period_rate > PERIOD_ACCEPTED_MIN ? 0.85 * pace->period_rate : RATE_MIN;
    pace->rate = fmax(rate, fmin(floor_rate, pace->rate));
}

/* A group that is throttled again and again, while others are accepted, has a limit of its own. */
static bool is_limit_of_group(const struct pace *pace, int32_t throttle_count, int64_t now_ms)
{
    return throttle_count >= THROTTLES_OF_GROUP_LIMIT && pace->run.count == 0 &&
           now_ms - pace->accepted_ms < OTHERS_ACCEPTED_MS;
}

static void extend_run(struct pace *pace, const struct send *send, const struct outcome *outcome,
                       int64_t now_ms)
{
    if (pace->run.count == 0)
        pace->run.started_ms = now_ms;
    pace->run.count += pace->run.count < INT32_MAX;
    if (pace->run.count >= RUN_FOR_SMALLER_BATCH && pace->rate > 0 && send->started_ms >= pace->throttled_ms)
        pace->batch_size = (pace->batch_size + 1) / 2;
    pace->throttled_ms = now_ms;
    /* A message that has been tried keeps to the Retry-After that it got itself. */
    if (send->before.tries > 0 || outcome->retry_after_ms == 0)
        return;
    pace->run.first_tries += pace->run.first_tries < RUN_FOR_QUIET;
    if (pace->run.first_tries == RUN_FOR_QUIET) {
        pace->quiet_since_ms = now_ms;
        pace->quiet_until_ms = now_ms + min_i64(outcome->retry_after_ms, ROUTE_RETRY_AFTER_MAX_MS);
    }
}

static bool should_slow(const struct pace *pace, const struct outcome *outcome, bool is_clean, int64_t now_ms)
{
    if (now_ms < pace->tolerated_until_ms)
        return pace->throttled_share > pace->tolerated_share;
    /* A few groups that each wait out a Retry-After never add up to a share, but leave the target idle. */
    return pace->rate > 0 || pace->throttled_share > FIRST_THROTTLED_SHARE ||
           (outcome->retry_after_ms > 0 && !is_clean);
}

static void note_throttled(struct pace *pace, const struct send *send, const struct outcome *outcome,
                           bool is_clean, int64_t now_ms)
{
    pace->period_throttled++;
    pace->throttled_share += (1 - pace->throttled_share) / SHARE_ANSWERS;
    extend_run(pace, send, outcome, now_ms);

    /* A request that began before the last cut says nothing about the new rate. */
    bool is_news = pace->accepted_since_cut && send->started_ms > pace->cut_ms;
    if (!should_slow(pace, outcome, is_clean, now_ms) || (pace->rate > 0 && !is_news))
        return;
    if (pace->rate == 0)
        begin(pace, now_ms);
    else
        cut(pace, now_ms);
    pace->cut_ms = now_ms;
    pace->accepted_since_cut = false;
}

void pace_send_ended(struct pace *pace, const struct send *send, const struct outcome *outcome,
                     const struct standings *standings, int64_t now_ms)
{
    if (outcome->shares_request || outcome->class == OUTCOME_OUTAGE)
        return;
    const struct digest *group_hash = &send->message->group_hash;
    /* A message that the target refuses for its content has got past the limit too. */
    if (outcome->class != OUTCOME_THROTTLED)
        note_accepted(pace, send, now_ms);
    else if (!is_limit_of_group(pace, standings_throttle_count(standings, group_hash), now_ms))
        note_throttled(pace, send, outcome, !standings_was_throttled(standings, group_hash, now_ms), now_ms);
}

bool pace_is_throttled(const struct pace *pace, int64_t now_ms)
{
    bool is_limiting =
        pace->rate > 0 && (pace->run.count > 0 || !pace->is_ramping || now_ms - pace->cut_ms < 2000);
    return (is_limiting && now_ms - pace->throttled_ms < LIFT_AFTER_MS) || now_ms < pace->quiet_until_ms;
}

bool pace_is_futile(const struct pace *pace, int64_t now_ms)
{
    return now_ms < pace->tolerated_until_ms ||
           (pace->rate > 0 && pace->run.count == 0 && pace->throttled_share > 0.45);
}

int64_t pace_stalled_for_ms(const struct pace *pace, int64_t now_ms)
{
    return pace->run.count == 0 ? 0 : now_ms - pace->run.started_ms;
}
