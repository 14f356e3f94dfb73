#include "connectors/rabbitmq/source/vacancy.h"

enum {
    BROKER_GIVES_UP_MS = 250, /* how long the broker waits for a quorum queue's leader */
    /* Only this many changes between blank and other answers restart the wait. With no bound, a queue whose
     * messages expire would never be read. */
    FLIPS_MAX = 2
};

bool vacancy_note(struct vacancy *vacancy, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms)
{
    bool is_blank = counts.ready == 0 && counts.consumers == 0;
    bool was_given_up = is_blank && answered_ms - asked_ms >= BROKER_GIVES_UP_MS;
    bool has_flipped = vacancy->has_answer && is_blank != vacancy->is_blank && vacancy->flips < FLIPS_MAX;
    vacancy->flips = counts.consumers > 0 || was_given_up ? 0 : vacancy->flips + has_flipped;
    if (!vacancy->has_answer || was_given_up || has_flipped)
        vacancy->steady_since_ms = answered_ms;
    vacancy->has_answer = true;
    vacancy->is_blank = is_blank;
    vacancy->is_vacant = counts.consumers == 0 && !was_given_up;
    return !was_given_up;
}

bool vacancy_has_lasted(const struct vacancy *vacancy, int64_t wait_ms, int64_t now_ms)
{
    return vacancy->is_vacant && now_ms - vacancy->steady_since_ms >= wait_ms;
}
