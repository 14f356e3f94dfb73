#include "message/condition.h"

#include "base/memory.h"
#include "message/unicode.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
};

bool pattern_compile(const char *text, struct pattern **pattern, struct error *error)
{
    int failure = 0;
    size_t offset = 0;
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &failure, &offset, NULL);
    *pattern = NULL;
    if (code == NULL) {
        PCRE2_UCHAR cause[200];
        pcre2_get_error_message(failure, cause, sizeof cause);
        error_set(error, "is not a regular expression: %s, at byte %zu", (const char *)cause, offset);
        return error_hint(error,
                          "write it as in '^E[0-9]+$'; single quotes keep YAML from reading backslashes");
    }
    *pattern = NEW(struct pattern);
    **pattern = (struct pattern){code, pcre2_match_context_create(NULL)};
    REQUIRE((*pattern)->limits != NULL);
    pcre2_set_match_limit((*pattern)->limits, PATTERN_STEPS_MAX);
    pcre2_set_heap_limit((*pattern)->limits, PATTERN_MEMORY_KIB_MAX);
    return true;
}

void condition_deinit(struct condition *condition)
{
    selector_free(condition->selector);
    if (condition->pattern != NULL) {
        pcre2_match_context_free(condition->pattern->limits);
        pcre2_code_free(condition->pattern->code);
        free(condition->pattern);
    }
    *condition = (struct condition){0};
}

static enum truth test_pattern(const struct condition *condition, struct bytes value, struct buffer *reason)
{
    const struct pattern *pattern = condition->pattern;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    REQUIRE(match != NULL);
    int result = pcre2_match(pattern->code, value.data, value.size, 0, 0, match, pattern->limits);
    pcre2_match_data_free(match);
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return result >= 0 ? TRUTH_YES : TRUTH_NO;
    buffer_append_format(reason, "the regular expression takes too long on %s",
                         selector_spelling(condition->selector));
    return TRUTH_UNKNOWN;
}

static enum truth test_value(const struct condition *condition, struct bytes value, struct buffer *reason)
{
    if (condition->pattern != NULL)
        return test_pattern(condition, value, reason);
    for (size_t i = 0; i < condition->value_count; i++) {
        if (bytes_equal(value, bytes_of_string(condition->values[i])))
            return TRUTH_YES;
    }
    return condition->value_count == 0 ? TRUTH_YES : TRUTH_NO;
}

/* A pattern that is found among the bytes of a body that is not text holds all the same. */
static bool matches_bytes(const struct condition *condition, const struct message *message)
{
    struct buffer ignored = {0};
    bool matches = selector_kind(condition->selector) == SELECTOR_BODY &&
                   test_value(condition, message->body, &ignored) == TRUTH_YES;
    buffer_deinit(&ignored);
    return matches;
}

enum truth condition_test(const struct condition *condition, const struct message *message,
                          struct buffer *reason)
{
    struct buffer value = {0};
    struct buffer fault = {0};
    bool compares = condition->pattern != NULL || condition->value_count > 0;
    enum selection selection = selector_evaluate_as(
        condition->selector, message, compares ? VALUE_AS_TEXT : VALUE_AS_BYTES, &value, &fault);
    enum truth truth = TRUTH_NO;
    if (selection == SELECTION_UNREADABLE)
        truth = matches_bytes(condition, message) ? TRUTH_YES : TRUTH_UNKNOWN;
    if (truth == TRUTH_UNKNOWN)
        buffer_append_bytes(reason, buffer_bytes(&fault));
    buffer_deinit(&fault);
    if (selection == SELECTION_VALUE || selection == SELECTION_STRUCTURE)
        truth = test_value(
            condition, condition->trims ? unicode_trim(buffer_bytes(&value)) : buffer_bytes(&value), reason);
    if (selection == SELECTION_MISSING && condition->needs_value && message->body.data != NULL &&
        !selector_finds_null(condition->selector, message)) {
        buffer_append_format(reason, "the message has no %s (filter.missing: drop would drop it)",
                             selector_spelling(condition->selector));
        truth = TRUTH_UNKNOWN;
    }
    buffer_deinit(&value);
    return truth;
}
