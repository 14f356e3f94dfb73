#include "core/scope.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    LONG_AGO_MS = 24 * 60 * 60 * 1000,
    HOLD_MIN_MS = 250,
    HOLD_MAX_MS = 4000,
    DOUBT_AFTER_MS = 2000,       /* longer than a Retry-After of one second and its jitter */
    DOUBT_FOR_MS = 60 * 1000,    /* after the last throttled answer */
    EVIDENCE_MS = 5000,          /* how long an accepted request says something about the target */
    SPARED_AFTER_MS = 10 * 1000, /* longer than a hold, so that a limit on the route does not look lifted */
    ACCEPTED_FOR_PROMISE = 3,
    CONTRASTS_OF_GROUP_LIMITS = 3,
};

enum {
    REST_UNKNOWN = -1,
    /* A limit on the route fits the rests for a few answers by chance, so it must be able to build a debt. */
    SCORE_MIN = -12,
    SCORE_TO_LEAN = 4,
    SCORE_OF_GROUP_LIMITS = 8,
    SCORE_MAX = 32,
    /* An accepted request that does not fit costs only 1, since its group may simply have no limit. */
    COST_OF_THROTTLED_REST = 4,
};

/* If the limit is the route's after all, the passes that are open are throttled. They grow this slowly so
 * that those are few beside the ones that were accepted. */
static const double PASSES_PER_ACCEPTED = 0.25;
static const double PASSES_MAX = 1e6;

static const struct scope_doubt NO_DOUBT = {.since_ms = NEVER_MS};

void scope_init(struct limit_scope *scope, int64_t now_ms)
{
    int64_t long_ago_ms = now_ms - LONG_AGO_MS;
    *scope = (struct limit_scope){
        .passes = 1,
        .pass_accepted_ms = long_ago_ms,
        .pass_throttled_ms = long_ago_ms,
        .accepted_ms = long_ago_ms,
        .throttled_ms = long_ago_ms,
        .recovered_ms = long_ago_ms,
        .doubt = NO_DOUBT,
    };
}

/* The tally knows of throttling that the standings have forgotten, or that another process met. */
static bool was_throttled(struct tally tally)
{
    return tally.attempts == 0 && tally.tries > 0;
}

static bool is_clean(const struct standings *standings, const struct digest *group_hash, struct tally tally,
                     int64_t now_ms)
{
    return !was_throttled(tally) && !standings_was_throttled(standings, group_hash, now_ms);
}

bool scope_is_promising(const struct standings *standings, const struct digest *group_hash,
                        struct tally tally, bool is_fresh, int64_t now_ms)
{
    return is_clean(standings, group_hash, tally, now_ms) &&
           (is_fresh || standings_accepted_count(standings, group_hash) >= ACCEPTED_FOR_PROMISE);
}

static int64_t held_until_ms(const struct limit_scope *scope)
{
    return scope->pass_throttled_ms + scope->hold_ms;
}

int32_t scope_passes(const struct limit_scope *scope, int32_t batch_size, int64_t now_ms)
{
    if (now_ms < held_until_ms(scope))
        return 0;
    return (int32_t)fmin(fmax(floor(scope->passes) * batch_size - scope->passing, 0), PASSES_MAX);
}

bool scope_spares_clean(const struct limit_scope *scope, int64_t now_ms)
{
    return now_ms - scope->pass_accepted_ms < EVIDENCE_MS &&
           now_ms - scope->pass_throttled_ms >= SPARED_AFTER_MS;
}

bool scope_is_in_doubt(const struct limit_scope *scope, int64_t now_ms)
{
    return now_ms - DOUBT_AFTER_MS >= scope->doubt.since_ms && now_ms - scope->throttled_ms < DOUBT_FOR_MS;
}

bool scope_leans_to_groups(const struct limit_scope *scope)
{
    return scope->rests.score >= SCORE_TO_LEAN && scope->throttled_ms - scope->accepted_ms < EVIDENCE_MS;
}

bool scope_is_groups(const struct limit_scope *scope)
{
    return scope->doubt.contrasts >= CONTRASTS_OF_GROUP_LIMITS ||
           (scope_leans_to_groups(scope) && scope->rests.score >= SCORE_OF_GROUP_LIMITS);
}

int64_t scope_next_wake_ms(const struct limit_scope *scope, int64_t now_ms)
{
    int64_t wake_ms = held_until_ms(scope) > now_ms ? held_until_ms(scope) : NEVER_MS;
    if (scope->doubt.since_ms != NEVER_MS && now_ms < scope->doubt.since_ms + DOUBT_AFTER_MS)
        wake_ms = min_i64(wake_ms, scope->doubt.since_ms + DOUBT_AFTER_MS);
    return wake_ms;
}

void scope_pace_ended(struct limit_scope *scope)
{
    scope->searched_messages = 0;
    scope->passes = 1;
}

/* What was known of a request's group before its answer. */
struct record {
    bool is_repeat; /* Its last request was throttled. */
    bool is_proven; /* It is clean, and has been accepted since the doubt arose. */
};

static void note_accepted(struct limit_scope *scope, const struct send *send, struct record record,
                          int64_t now_ms)
{
    scope->accepted_ms = now_ms;
    if (record.is_repeat) {
        scope->recovered_ms = now_ms;
        scope->doubt = NO_DOUBT;
    } else if (scope_is_in_doubt(scope, now_ms)) {
        scope->doubt.has_accepted = true;
        scope->doubt.has_accepted_proven |= record.is_proven;
    }
    if (send->has_pass && send->started_ms >= held_until_ms(scope)) {
        scope->pass_accepted_ms = now_ms;
        scope->passes = fmin(scope->passes + PASSES_PER_ACCEPTED, PASSES_MAX);
    }
}

/* The hold doubles while passes are throttled one after another. It is long at once if a throttled group has
 * lately got through, since both signs of a limit on the route are then there, unless slowing down does not
 * help. */
static void hold_passes(struct limit_scope *scope, const struct send *send, bool is_pace_futile,
                        int64_t now_ms)
{
    if (send->started_ms < held_until_ms(scope))
        return;
    bool is_run = scope->pass_accepted_ms < scope->pass_throttled_ms &&
                  now_ms - scope->pass_throttled_ms < DOUBT_FOR_MS;
    scope->hold_ms = now_ms - scope->recovered_ms < EVIDENCE_MS && !is_pace_futile ? HOLD_MAX_MS
                     : is_run ? min_i64(2 * scope->hold_ms, HOLD_MAX_MS)
                              : HOLD_MIN_MS;
    scope->pass_throttled_ms = now_ms;
    scope->passes = 1;
}

static void note_throttled(struct limit_scope *scope, struct record record, int64_t now_ms)
{
    struct scope_doubt *doubt = &scope->doubt;
    if (record.is_proven || now_ms - scope->throttled_ms >= DOUBT_FOR_MS)
        *doubt = NO_DOUBT;
    scope->throttled_ms = now_ms;
    doubt->since_ms = min_i64(doubt->since_ms, now_ms);
    /* A limit on the route also accepts one request and throttles the next. It is a contrast only if one of
     * the two groups has had the same answer before. */
    if (now_ms - scope->accepted_ms >= EVIDENCE_MS) {
        *doubt = (struct scope_doubt){.since_ms = doubt->since_ms};
    } else if (record.is_repeat ? doubt->has_accepted : doubt->has_accepted_proven) {
        doubt->contrasts += doubt->contrasts < CONTRASTS_OF_GROUP_LIMITS;
        doubt->has_accepted = doubt->has_accepted_proven = false;
    }
}

/* A group that is new, or always accepted, has no known limit to rest from, so its rest is endless. */
static int64_t rest_before_ms(const struct standings *standings, const struct send *send, int64_t now_ms)
{
    const struct digest *group_hash = &send->message->group_hash;
    if (standings_may_have_lost(standings, group_hash, now_ms))
        return REST_UNKNOWN;
    int64_t accepted_ms = standings_accepted_ms(standings, group_hash);
    if (is_clean(standings, group_hash, send->before, now_ms) &&
        (accepted_ms == 0 || standings_accepted_count(standings, group_hash) >= ACCEPTED_FOR_PROMISE))
        return NEVER_MS;
    return accepted_ms == 0 ? REST_UNKNOWN : send->started_ms - accepted_ms;
}

/* Compares an answer with the last one of the other kind. Only a change of answer between two groups adds to
 * the score: a quota on the route also accepts every first message and then throttles every second one. */
static void compare_rests(struct scope_rests *rests, const struct digest *group_hash, int64_t rest_ms,
                          bool is_throttled)
{
    if (rest_ms < 0)
        return;
    *(is_throttled ? &rests->throttled_ms : &rests->accepted_ms) = rest_ms;
    bool is_other_group = memcmp(group_hash, &rests->group_hash, sizeof *group_hash) != 0;
    if (rests->throttled_ms >= rests->accepted_ms)
        rests->score = max_i64(rests->score - (is_throttled ? COST_OF_THROTTLED_REST : 1), SCORE_MIN);
    else if (is_throttled != rests->was_throttled && is_other_group)
        rests->score = min_i64(rests->score + 1, SCORE_MAX);
    rests->was_throttled = is_throttled;
    rests->group_hash = *group_hash;
}

void scope_send_ended(struct limit_scope *scope, const struct send *send, const struct outcome *outcome,
                      const struct standings *standings, bool is_pace_futile, int64_t now_ms)
{
    scope->passing -= send->has_pass;
    if (outcome->shares_request || outcome->class == OUTCOME_OUTAGE)
        return;
    const struct digest *group_hash = &send->message->group_hash;
    struct record record = {
        .is_repeat = was_throttled(send->before) || standings_throttle_count(standings, group_hash) > 0,
        .is_proven = is_clean(standings, group_hash, send->before, now_ms) &&
                     standings_accepted_ms(standings, group_hash) / 1000 > scope->doubt.since_ms / 1000,
    };
    compare_rests(&scope->rests, group_hash, rest_before_ms(standings, send, now_ms),
                  outcome->class == OUTCOME_THROTTLED);
    if (outcome->class == OUTCOME_THROTTLED && send->has_pass)
        hold_passes(scope, send, is_pace_futile || scope_leans_to_groups(scope), now_ms);
    /* A message that the target refuses for its content has got past the limit too. */
    if (outcome->class == OUTCOME_THROTTLED)
        note_throttled(scope, record, now_ms);
    else
        note_accepted(scope, send, record, now_ms);
}
