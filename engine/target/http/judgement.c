#include "target/http/judgement.h"

#include "message/headers.h"
#include "message/unicode.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The answer as selectors read it. */
struct reading {
    const struct answer *answer;
    struct bytes headers;
    struct buffer text;  /* the body, if it had to be converted */
    struct buffer doubt; /* why the first rule that might have refused could not be applied */
    bool doubt_is_size;
    bool needs_body;
};

static enum outcome_class default_class(const struct http_target_settings *http, long status)
{
    /* Multi-Status says that each part of a batch has its own. */
    if (status == 207 && http->batch.size > 0)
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

/* Takes one header's line off `rest`, with the lines that continue it. */
static void next_field(struct reader *rest, struct buffer *field)
{
    buffer_clear(field);
    while (rest->rest.size > 0) {
        uint8_t byte = reader_byte(rest);
        if (byte == '\n' && (rest->rest.size == 0 || !isblank(rest->rest.data[0])))
            break;
        if (byte != '\r' && byte != '\n')
            buffer_append_byte(field, byte);
    }
}

static void read_headers(struct buffer *headers, struct bytes head)
{
    struct buffer field = {0};
    for (struct reader rest = {.rest = head}; rest.rest.size > 0;) {
        next_field(&rest, &field);
        size_t colon = strcspn(buffer_string(&field), ":");
        if (colon == field.size)
            continue;
        for (size_t i = 0; i < colon; i++)
            field.data[i] = (uint8_t)tolower(field.data[i]);
        size_t start = colon + 1 + strspn(buffer_string(&field) + colon + 1, " \t");
        size_t end = field.size;
        while (end > start && isblank(field.data[end - 1]))
            end--;
        headers_append(headers, (struct header){.kind = HEADER_KIND_HEADER,
                                                .name = {field.data, colon},
                                                .value = {field.data + start, end - start}});
    }
    buffer_deinit(&field);
}

static struct message message_for(struct reading *reading, const struct selector *selector)
{
    struct bytes body = buffer_bytes(&reading->answer->body);
    /* A pattern would find nothing in UTF-16. The other selectors convert by themselves. */
    buffer_clear(&reading->text);
    if (selector_kind(selector) == SELECTOR_BODY && !unicode_to_utf8(&body, &reading->text))
        body = buffer_bytes(&reading->answer->body);
    return (struct message){.body = body, .headers = reading->headers};
}

static bool is_cut_for(const struct answer *answer, const struct selector *selector)
{
    return selector_kind(selector) == SELECTOR_HEADER ? answer->head_is_cut : answer->body_is_cut;
}

static enum truth test_answer(struct reading *reading, const struct condition *when, struct buffer *reason)
{
    if (when->selector == NULL)
        return TRUTH_YES;
    if (reading->answer->trouble != NULL || is_cut_for(reading->answer, when->selector)) {
        buffer_append_string(reason, selector_kind(when->selector) == SELECTOR_HEADER
                                         ? "its headers are too long"
                                         : "its body is longer than response_bytes");
        return TRUTH_UNKNOWN;
    }
    struct message message = message_for(reading, when->selector);
    return condition_test(when, &message, reason);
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

static bool has_method(const struct names *methods, const char *method)
{
    for (size_t i = 0; i < methods->count; i++) {
        if (strcmp(methods->items[i], method) == 0)
            return true;
    }
    return methods->count == 0;
}

static bool rule_applies(struct reading *reading, const struct response_rule *rule, const char *method)
{
    if (!has_status(&rule->statuses, reading->answer->status) || !has_method(&rule->methods, method))
        return false;
    struct buffer reason = {0};
    enum truth truth = test_answer(reading, &rule->when.compiled, &reason);
    if (truth == TRUTH_UNKNOWN && rule->class != OUTCOME_SUCCESS && reading->doubt.size == 0) {
        buffer_append_bytes(&reading->doubt, buffer_bytes(&reason));
        reading->doubt_is_size = is_cut_for(reading->answer, rule->when.compiled.selector);
    }
    buffer_deinit(&reason);
    return truth == TRUTH_YES;
}

static void read_fault(struct reading *reading, const struct selector *selector, struct buffer *fault)
{
    struct buffer ignored = {0};
    struct message message = message_for(reading, selector);
    selector_evaluate(selector, &message, fault, &ignored);
    buffer_deinit(&ignored);
}

/* siding._reason groups errors that start with "HTTP 500: " by the whole response, and others by their own
 * words. So a word stands before the colon wherever those say more. */
static void conclude(struct judgement *judgement, struct reading *reading, const struct response_rule *rule)
{
    const struct answer *answer = reading->answer;
    struct outcome *outcome = &judgement->outcome;
    if (outcome->class == OUTCOME_SUCCESS && answer->trouble != NULL) {
        outcome->class = OUTCOME_OUTAGE;
        buffer_append_string(&judgement->summary, answer->trouble);
    } else if (outcome->class == OUTCOME_SUCCESS && reading->doubt.size > 0) {
        /* An answer that is too long will be so again. One that is garbled may be a gateway's. */
        outcome->class = reading->doubt_is_size ? OUTCOME_PERMANENT : OUTCOME_TRANSIENT;
        buffer_append_format(&judgement->summary, "HTTP %ld that a rule cannot read", answer->status);
        buffer_append_bytes(&judgement->fault, buffer_bytes(&reading->doubt));
    } else if (outcome->class == OUTCOME_SUCCESS && reading->needs_body && answer->body_is_cut) {
        outcome->class = OUTCOME_PERMANENT;
        buffer_append_format(&judgement->summary, "HTTP %ld with a body over response_bytes", answer->status);
    } else if (outcome->class != OUTCOME_SUCCESS) {
        if (rule != NULL && rule->error_selector != NULL)
            read_fault(reading, rule->error_selector, &judgement->fault);
        bool is_fault = judgement->fault.size > 0 || (rule != NULL && answer->status < 300);
        buffer_append_format(&judgement->summary, "HTTP %ld%s", answer->status, is_fault ? " fault" : "");
    }
    outcome->summary = outcome->class == OUTCOME_SUCCESS ? "accepted" : buffer_string(&judgement->summary);
    outcome->fault = buffer_bytes(&judgement->fault);
}

void judgement_init(struct judgement *judgement, const struct http_target_settings *http, const char *method,
                    const struct answer *answer)
{
    *judgement = (struct judgement){
        .outcome = {.class = OUTCOME_OUTAGE,
                    .retry_after_ms = answer->retry_after_ms,
                    .summary = answer->trouble,
                    .is_in_doubt = answer->status == 0 && answer->was_written && !http->needs_answer,
                    .is_unreachable = answer->status == 0 && !answer->was_written},
    };
    if (answer->status == 0)
        return;
    read_headers(&judgement->headers, buffer_bytes(&answer->head));
    struct reading reading = {answer, buffer_bytes(&judgement->headers), .needs_body = http->needs_answer};
    judgement->outcome.content_type = headers_find(reading.headers, HEADER_KIND_HEADER, "content-type");
    const struct response_rule *rule = NULL;
    for (size_t i = 0; rule == NULL && i < http->response_count; i++) {
        if (rule_applies(&reading, &http->responses[i], method))
            rule = &http->responses[i];
    }
    judgement->outcome.class = rule != NULL ? rule->class : default_class(http, answer->status);
    judgement->is_by_rule = rule != NULL;
    judgement->outcome.response = buffer_bytes(&answer->body);
    conclude(judgement, &reading, rule);
    judgement->outcome.is_in_doubt = is_gateways_failure(answer->status) && !http->needs_answer &&
                                     judgement->outcome.class != OUTCOME_SUCCESS;
    buffer_deinit(&reading.text);
    buffer_deinit(&reading.doubt);
}

void judgement_deinit(struct judgement *judgement)
{
    buffer_deinit(&judgement->summary);
    buffer_deinit(&judgement->fault);
    buffer_deinit(&judgement->headers);
}
