#include "stages/chain.h"

static const struct stage *const STAGES[STAGE_COUNT] = {
    [STAGE_SPLIT] = &SPLIT_STAGE, [STAGE_FILTER] = &FILTER_STAGE, [STAGE_GROUP] = &GROUP_STAGE,
    [STAGE_ORDER] = &ORDER_STAGE, [STAGE_ENRICH] = &ENRICH_STAGE,
};

void chain_deinit(struct chain *chain)
{
    for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
        if (chain->states[id] != NULL)
            STAGES[id]->free_state(chain->states[id]);
    }
    parsed_body_deinit(&chain->parsed);
}

void passage_deinit(struct passage *passage)
{
    for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
        buffer_deinit(&passage->results[id].value);
        buffer_deinit(&passage->results[id].reason);
    }
    buffer_deinit(&passage->headers);
}

const char *stage_name(enum stage_id id)
{
    return STAGES[id]->name;
}

bool chain_has_any(const struct route_settings *route, enum stage_id first, enum stage_id end)
{
    while (first < end && !STAGES[first]->applies(route))
        first++;
    return first < end;
}

/* A message that is refused on the way in goes on, since it needs its group in order to be parked there. A
 * batch goes no further than the split, whose records take the rest of the chain in its place. */
static bool goes_on(const struct passage *passage)
{
    enum stage_answer answer = passage->results[passage->stage].answer;
    if (answer == STAGE_UNASKED)
        return true;
    if (answer == STAGE_LATER || passage->stage == STAGE_SPLIT)
        return false;
    if (answer == STAGE_DROP)
        return passage->is_parked;
    return answer == STAGE_PASS || passage->stage < STAGES_OUT;
}

static bool ask_the_rest(struct chain *chain, struct passage *passage)
{
    for (; passage->stage < passage->end; passage->stage++) {
        const struct stage *stage = STAGES[passage->stage];
        struct stage_result *result = &passage->results[passage->stage];
        struct bytes body = passage->message.body;
        passage->message.parsed = &chain->parsed;
        if (stage->applies(chain->route))
            result->answer = stage->run(chain, passage, result);
        passage->message.parsed = NULL;
        if (!goes_on(passage))
            break;
        if (passage->message.body.data != body.data)
            parsed_body_clear(&chain->parsed);
    }
    parsed_body_clear(&chain->parsed);
    return !passage_is_waiting(passage);
}

bool chain_run(struct chain *chain, struct passage *passage, enum stage_id first, enum stage_id end)
{
    for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
        passage->results[id].answer = STAGE_UNASKED;
        buffer_clear(&passage->results[id].value);
        buffer_clear(&passage->results[id].reason);
    }
    buffer_clear(&passage->headers);
    passage->stage = first;
    passage->end = end;
    return ask_the_rest(chain, passage);
}

void chain_resume(struct chain *chain, struct passage *passage, enum stage_answer answer)
{
    passage->results[passage->stage].answer = answer;
    if (goes_on(passage)) {
        passage->stage++;
        if (!ask_the_rest(chain, passage))
            return;
    }
    passage->resumed(passage);
}

bool passage_is_waiting(const struct passage *passage)
{
    return passage->stage < passage->end && passage->results[passage->stage].answer == STAGE_LATER;
}

bool passage_is_dropped(const struct passage *passage)
{
    for (enum stage_id id = 0; id < STAGE_COUNT && passage->message.refusal == NULL; id++) {
        enum stage_answer answer = passage->results[id].answer;
        if (answer == STAGE_DROP || answer == STAGE_REFUSE)
            return answer == STAGE_DROP;
    }
    return false;
}

const char *passage_refusal(const struct passage *passage)
{
    for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
        if (passage->results[id].answer == STAGE_REFUSE)
            return buffer_string(&passage->results[id].reason);
    }
    return NULL;
}
