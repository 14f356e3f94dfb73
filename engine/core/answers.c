#include "core/answers.h"

#include <string.h>

static void note_group(struct answers *answers, const struct digest *group_hash, bool is_permanent)
{
    uint32_t tag = 0;
    memcpy(&tag, group_hash->bytes, sizeof tag);
    size_t place = 0;
    while (place < answers->group_count && answers->groups[place].tag != tag)
        place++;
    if (place == ANSWERS_GROUPS_MAX)
        return;
    answers->groups[place] = (struct failed_group){tag, is_permanent};
    answers->group_count += place == answers->group_count;
}

void answers_note(struct answers *answers, const struct send *send, const struct outcome *outcome)
{
    if (outcome->class == OUTCOME_SUCCESS) {
        *answers = (struct answers){.has_delivered = true};
        return;
    }
    if (!answers->has_failed)
        answers->since_ms = send->started_ms;
    answers->has_failed = true;
    answers->last_class = outcome->class;
    answers->last_was_unreachable = outcome->is_unreachable;
    bool is_telling = send->before.attempts == 0 || send->before.tries < ANSWERS_TELLING_TRIES;
    if (is_telling && outcome->class != OUTCOME_THROTTLED)
        note_group(answers, &send->message->group_hash, outcome->class == OUTCOME_PERMANENT);
}
