#include "selecting.h"

#include "message/parsed_body.h"

#include <pthread.h>

static const char *const SELECTORS[] = {
    "json:/a",       "json:/b/1",          "json:/b", "json:",      "json:/c/d",
    "xpath:/o:r/@a", "xpath:count(//o:b)", "body",    "key:json:/a"};

static const char *const BODIES[] = {
    "{\"a\": \"x\\\"y\", \"b\": [1, {\"a\": 2}], \"c\": {\"d\": null}}",
    "<r xmlns='urn:orders' a='1'><b/><b/></r>",
    "{\"a\": 1, \"a\": 2, \"b\": [3, 4], \"c\": {\"d\": true}}", /* Only /a is ambiguous. */
    "{\"b\": [5, 6], \"a\": ",
    "{\"a\": \"\xff\"}",
    "<r xmlns='urn:orders' a='2'><b>",
    "{}",
};

enum {
    ANSWERS = COUNT_OF(BODIES) * COUNT_OF(SELECTORS) * 2
};

struct reading {
    struct selector **selectors;
    bool shares;
    struct buffer answers;
};

static void *read_all(void *context)
{
    struct reading *reading = context;
    struct parsed_body body = {0};
    struct buffer value = {0};
    for (size_t i = 0; i < ANSWERS; i++) {
        size_t number = i / (COUNT_OF(SELECTORS) * 2);
        struct message message = {.key = bytes_of_string("{\"a\": \"key\"}"),
                                  .body = bytes_of_string(BODIES[number]),
                                  .parsed = reading->shares ? &body : NULL};
        if (i % (COUNT_OF(SELECTORS) * 2) == 0)
            parsed_body_clear(&body);
        enum selection selection =
            selector_evaluate_as(reading->selectors[(i / 2 + number) % COUNT_OF(SELECTORS)], &message,
                                 i % 2 ? VALUE_AS_JSON : VALUE_AS_TEXT, &value, &reading->answers);
        buffer_append_format(&reading->answers, " %d %s\n", selection, buffer_string(&value));
    }
    buffer_deinit(&value);
    parsed_body_deinit(&body);
    return NULL;
}

TEST(threads_that_share_selectors_get_what_a_lone_selector_gets)
{
    struct selector *selectors[COUNT_OF(SELECTORS)];
    for (size_t i = 0; i < COUNT_OF(SELECTORS); i++)
        selectors[i] = parsed(SELECTORS[i]);
    struct reading alone = {.selectors = selectors};
    read_all(&alone);
    assert_non_null(strstr(buffer_string(&alone.answers), "name twice"));

    struct reading readings[4];
    pthread_t threads[COUNT_OF(readings)];
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        readings[i] = (struct reading){.selectors = selectors, .shares = true};
        assert_int_equal(pthread_create(&threads[i], NULL, read_all, &readings[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        pthread_join(threads[i], NULL);
        assert_string_equal(buffer_string(&readings[i].answers), buffer_string(&alone.answers));
        buffer_deinit(&readings[i].answers);
    }
    buffer_deinit(&alone.answers);
    for (size_t i = 0; i < COUNT_OF(SELECTORS); i++)
        selector_free(selectors[i]);
}
