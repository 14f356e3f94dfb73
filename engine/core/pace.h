/* Finds the rate that a throttling target accepts, and spaces the route's requests to match. Flow control
 * owns the pace, on the route's thread.
 *
 * There is no pace until the target throttles. The rate then starts at what was accepted in the last second,
 * and ramps up quickly. From there it is a sawtooth: throttling cuts it by a tenth, and it grows again,
 * slowly at first. It stays near the limit that way, and still finds out within seconds that a limit has been
 * lifted.
 *
 * The pace takes the limit to be the route's. scope.h finds out whether it is.
 *
 * The pace counts requests. A batch is one, whatever it holds. */
#pragma once

#include "core/send.h"
#include "core/standings.h"

struct pace {
    double rate; /* requests a second, or 0 while there is no pace */
    bool is_ramping;
    double growth_s;      /* seconds of sending since the rate was last cut */
    double last_start_ms; /* as scheduled, so that a late timer does not lower the rate */
    int64_t cut_ms;
    bool accepted_since_cut;

    /* The batch that the last request began. */
    int32_t batch_size_max;
    int32_t batch_size; /* smaller while the target throttles one batch after another */
    int32_t batch_room;
    int64_t batch_ms;

    /* What the target has accepted: in this second and the one before, and since `period_ms`. */
    int64_t accepted_ms;
    int32_t accepted_by_second[2];
    int64_t period_ms;
    int64_t period_accepted;
    int64_t period_throttled;
    double period_rate; /* accepted in the period before */
    int32_t falling_periods;

    double throttled_share; /* of the last few dozen answers */
    double tolerated_share;
    int64_t tolerated_until_ms;

    /* The throttled answers since the last answer of any other kind. */
    struct pace_run {
        int32_t count;
        int32_t first_tries;
        int64_t started_ms;
    } run;
    int64_t throttled_ms;
    int64_t quiet_since_ms;
    int64_t quiet_until_ms;
};

void pace_init(struct pace *pace, int32_t batch_size_max, int64_t now_ms);

bool pace_allows(const struct pace *pace, int64_t now_ms);
/* How many messages could start within the horizon. */
int32_t pace_quota(const struct pace *pace, int64_t horizon_ms, int64_t now_ms);
/* Returns when the mere passing of time will next raise one of those two answers. */
int64_t pace_next_wake_ms(const struct pace *pace, int64_t horizon_ms, int64_t now_ms);

void pace_send_started(struct pace *pace, const struct send *send, int64_t now_ms);
/* `standings` must not have heard of this outcome yet. */
void pace_send_ended(struct pace *pace, const struct send *send, const struct outcome *outcome,
                     const struct standings *standings, int64_t now_ms);

/* Whether the pace is slowing requests down. */
bool pace_is_throttled(const struct pace *pace, int64_t now_ms);
/* Whether slowing down has not lessened the share that is throttled. */
bool pace_is_futile(const struct pace *pace, int64_t now_ms);
/* For how long the target has throttled every request. */
int64_t pace_stalled_for_ms(const struct pace *pace, int64_t now_ms);
