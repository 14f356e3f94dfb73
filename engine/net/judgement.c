#include "net/judgement.h"

#include "message/encoding.h"
#include "message/headers.h"
#include "net/fault.h"

#include <stdlib.h>
#include <string.h>

/* This is an answer while the rules are being tried on it. */
struct reading {
    const struct answer_rules *rules;
    const struct answer *answer;
    struct judgement *judgement;
    struct buffer note;       /* headers that say that the body is UTF-8 by now; empty until it is */
    struct buffer unreadable; /* why a rule could not be applied; of several, one that might have refused */
    bool is_too_long;
    bool might_have_refused;
};

static enum outcome_class default_class(const struct answer_rules *rules, long status)
{
    /* Multi-Status says that each part of a batch has its own. */
    if (status == 207 && rules->is_for_batches)
        return OUTCOME_PERMANENT;
    if (status >= 200 && status < 300)
        return OUTCOME_SUCCESS;
    if (status == 429)
        return OUTCOME_THROTTLED;
    if (status == 401 || status == 407 || (status >= 502 && status <= 504))
        return OUTCOME_OUTAGE;
    if (status == 408 || status == 409 || status == 425 || status >= 500 || status < 200)
        return OUTCOME_TRANSIENT;
    return OUTCOME_PERMANENT;
}

/* These come from a gateway whose own request was cut off or timed out. 524 is Cloudflare's 504. */
static bool is_gateways_failure(long status)
{
    return status == 502 || status == 504 || status == 524;
}

/* The body is converted only when it is first needed, which for most successes is never. */
static const struct answer_text *text_of(struct reading *reading)
{
    if (reading->note.size == 0) {
        answer_text_init(&reading->judgement->text, reading->answer, reading->rules);
        encoding_note(&reading->note, "UTF-8");
    }
    return &reading->judgement->text;
}

static bool reads_body(const struct selector *selector)
{
    return selector != NULL && selector_kind(selector) != SELECTOR_HEADER;
}

static struct message message_for(struct reading *reading, const struct selector *selector)
{
    if (!reads_body(selector))
        return (struct message){.headers = buffer_bytes(&reading->judgement->headers)};
    struct bytes body = text_of(reading)->text;
    return (struct message){.body = body, .headers = buffer_bytes(&reading->note)};
}

static bool is_cut_for(struct reading *reading, const struct selector *selector)
{
    return reads_body(selector) ? text_of(reading)->is_cut : reading->answer->head_is_cut;
}

static enum truth test_answer(struct reading *reading, const struct condition *when, struct buffer *reason)
{
    if (when->selector == NULL)
        return TRUTH_YES;
    if (reading->answer->trouble != NULL || (!reads_body(when->selector) && reading->answer->head_is_cut)) {
        buffer_append_string(reason, reading->answer->trouble != NULL ? "it did not arrive whole"
                                                                      : "its headers are too long");
        return TRUTH_UNKNOWN;
    }
    struct message message = message_for(reading, when->selector);
    if (!reads_body(when->selector) || text_of(reading)->fault.size == 0)
        return condition_test(when, &message, reason);
    /* A match among the readable characters counts. Without one, the rest might still hide a match. */
    if (selector_kind(when->selector) == SELECTOR_BODY && !text_of(reading)->is_cut &&
        condition_test(when, &message, reason) == TRUTH_YES)
        return TRUTH_YES;
    buffer_clear(reason);
    buffer_append_bytes(reason, buffer_bytes(&text_of(reading)->fault));
    return TRUTH_UNKNOWN;
}

static bool has_status(const struct names *statuses, long status)
{
    for (size_t i = 0; i < statuses->count; i++) {
        const char *text = statuses->items[i];
        if (strtol(text, NULL, 10) == (text[1] == 'x' ? status / 100 : status))
            return true;
    }
    return statuses->count == 0;
}

static bool rule_applies(struct reading *reading, const struct response_rule *rule, const char *method)
{
    bool has_method = rule->methods.count == 0 || names_have(&rule->methods, method);
    if (!has_method || !has_status(&rule->statuses, reading->answer->status))
        return false;
    struct buffer reason = {0};
    enum truth truth = test_answer(reading, &rule->when.compiled, &reason);
    bool may_refuse = rule->class != OUTCOME_SUCCESS;
    if (truth == TRUTH_UNKNOWN &&
        (reading->unreadable.size == 0 || (may_refuse && !reading->might_have_refused))) {
        buffer_clear(&reading->unreadable);
        buffer_append_bytes(&reading->unreadable, buffer_bytes(&reason));
        reading->is_too_long = is_cut_for(reading, rule->when.compiled.selector);
        reading->might_have_refused = may_refuse;
    }
    buffer_deinit(&reason);
    return truth == TRUTH_YES;
}

/* Returns the first rule that applies, or NULL. */
static const struct response_rule *find_rule(struct reading *reading, const char *method)
{
    for (size_t i = 0; i < reading->rules->response_count; i++) {
        if (rule_applies(reading, &reading->rules->responses[i], method))
            return &reading->rules->responses[i];
    }
    return NULL;
}

static void read_fault(struct reading *reading, const struct selector *selector, struct buffer *fault)
{
    struct buffer ignored = {0};
    struct message message = message_for(reading, selector);
    selector_evaluate(selector, &message, fault, &ignored);
    buffer_deinit(&ignored);
}

/* Whether a rule that could not be applied might have decided otherwise. That does not matter if a later rule
 * has read the body and refused it. */
static bool is_undecided(const struct reading *reading, const struct response_rule *rule)
{
    if (reading->judgement->outcome.class == OUTCOME_SUCCESS)
        return reading->might_have_refused;
    return reading->unreadable.size > 0 && reading->answer->status / 100 == 2 &&
           (rule == NULL || !reads_body(rule->when.compiled.selector));
}

/* The target has most likely accepted the message, and would accept it again at each retry. */
static void leave_to_a_person(struct judgement *judgement, const struct answer_rules *rules)
{
    judgement->outcome.class = OUTCOME_PERMANENT;
    judgement->outcome.needs_person = true;
    if (!rules->needs_answer)
        buffer_append_string(&judgement->fault,
                             ". Skip the message if the target has it, and else release it.");
}

/* siding._reason groups errors that start with "HTTP 500: " by the whole response, and others by their own
 * words. So wherever Siding's words say more than the response, one of them stands between the status and the
 * colon. */
static void conclude(struct judgement *judgement, struct reading *reading, const struct response_rule *rule)
{
    const struct answer *answer = reading->answer;
    struct outcome *outcome = &judgement->outcome;
    if (outcome->class == OUTCOME_SUCCESS && answer->trouble != NULL) {
        outcome->class = OUTCOME_OUTAGE;
        buffer_append_string(&judgement->summary, answer->trouble);
    } else if (is_undecided(reading, rule)) {
        buffer_append_format(&judgement->summary, "HTTP %ld that a rule cannot read", answer->status);
        buffer_append_bytes(&judgement->fault, buffer_bytes(&reading->unreadable));
        /* A refusal that is too long will be so on a retry too. A garbled one may come from a gateway. */
        outcome->class = reading->is_too_long ? OUTCOME_PERMANENT : OUTCOME_TRANSIENT;
        if (answer->status / 100 == 2)
            leave_to_a_person(judgement, reading->rules);
    } else if (outcome->class == OUTCOME_SUCCESS && reading->rules->needs_answer && answer->body_is_cut) {
        outcome->class = OUTCOME_PERMANENT;
        buffer_append_format(&judgement->summary, "HTTP %ld with a body over response_bytes", answer->status);
    } else if (outcome->class != OUTCOME_SUCCESS) {
        if (rule != NULL && rule->error_selector != NULL)
            read_fault(reading, rule->error_selector, &judgement->fault);
        /* A pull logs its fault, so it quotes only what a rule has chosen. */
        if (judgement->fault.size == 0 && !reading->rules->reads_pages)
            fault_append_words(&judgement->fault, text_of(reading)->text, answer->status);
        bool is_fault = judgement->fault.size > 0 || (rule != NULL && answer->status < 300);
        buffer_append_format(&judgement->summary, "HTTP %ld%s", answer->status, is_fault ? " fault" : "");
    }
    bool is_success = outcome->class == OUTCOME_SUCCESS;
    outcome->summary = is_success ? "accepted" : buffer_string(&judgement->summary);
    outcome->fault = buffer_bytes(&judgement->fault);
    outcome->response = is_success ? buffer_bytes(&answer->body) : text_of(reading)->text;
}

static void judge_broken_acceptance(struct judgement *judgement, const struct answer_rules *rules,
                                    const struct answer *answer)
{
    const char *cause = strstr(answer->trouble, "no answer: ") == answer->trouble
                            ? answer->trouble + strlen("no answer: ")
                            : "the rest did not come within the timeout";
    buffer_append_format(&judgement->summary, "HTTP %ld that did not arrive whole", answer->broken_status);
    buffer_append_string(&judgement->fault, cause);
    leave_to_a_person(judgement, rules);
    judgement->outcome.summary = buffer_string(&judgement->summary);
    judgement->outcome.fault = buffer_bytes(&judgement->fault);
}

void judgement_init(struct judgement *judgement, const struct answer_rules *rules, const char *method,
                    const struct answer *answer)
{
    *judgement = (struct judgement){
        .outcome = {.class = OUTCOME_OUTAGE,
                    .retry_after_ms = answer->retry_after_ms,
                    .summary = answer->trouble,
                    .is_in_doubt = answer->status == 0 && answer->was_written && !rules->needs_answer,
                    .is_unreachable = answer->status == 0 && !answer->was_written},
    };
    /* A request that changes nothing can simply be repeated. */
    if (answer->broken_status != 0 && !rules->needs_answer)
        judge_broken_acceptance(judgement, rules, answer);
    if (answer->status == 0)
        return;
    head_append_as_headers(&judgement->headers, buffer_bytes(&answer->head));
    struct reading reading = {.rules = rules, .answer = answer, .judgement = judgement};
    judgement->outcome.content_type =
        headers_find(buffer_bytes(&judgement->headers), HEADER_KIND_HEADER, "content-type");
    const struct response_rule *rule = find_rule(&reading, method);
    judgement->outcome.class = rule != NULL ? rule->class : default_class(rules, answer->status);
    judgement->is_by_rule = rule != NULL;
    conclude(judgement, &reading, rule);
    judgement->outcome.is_in_doubt = is_gateways_failure(answer->status) && !rules->needs_answer &&
                                     judgement->outcome.class != OUTCOME_SUCCESS;
    buffer_deinit(&reading.note);
    buffer_deinit(&reading.unreadable);
}

void judgement_deinit(struct judgement *judgement)
{
    buffer_deinit(&judgement->summary);
    buffer_deinit(&judgement->fault);
    buffer_deinit(&judgement->headers);
    answer_text_deinit(&judgement->text);
}
