#include "source/rabbitmq/vacancy.h"

enum {
    BROKER_GIVES_UP_MS = 250 /* on a quorum queue's leader */
};

void vacancy_note(struct vacancy *vacancy, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms)
{
    bool is_blank = counts.ready == 0 && counts.consumers == 0;
    bool was_given_up = is_blank && answered_ms - asked_ms >= BROKER_GIVES_UP_MS;
    if (!vacancy->has_answer || was_given_up || (is_blank && !vacancy->is_blank))
        vacancy->steady_since_ms = answered_ms;
    vacancy->has_answer = true;
    vacancy->is_blank = is_blank;
    vacancy->is_vacant = counts.consumers == 0 && !was_given_up;
}

bool vacancy_has_lasted(const struct vacancy *vacancy, int64_t wait_ms, int64_t now_ms)
{
    return vacancy->is_vacant && now_ms - vacancy->steady_since_ms >= wait_ms;
}
