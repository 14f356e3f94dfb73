#include "capture.h"

#include "base/log.h"

#include <string.h>

TEST(text_event_is_one_line)
{
    struct log log = {LOG_LEVEL_INFO, LOG_FORMAT_TEXT, "orders"};
    struct capture capture;
    capture_start(&capture);
    log_warning(&log, "parked", "two\r\n%s", "lines");
    assert_string_equal(strchr(capture_end(&capture), 'Z'), "Z warning [orders] parked: two lines\n");
}

TEST(json_event_is_one_object)
{
    struct log log = {LOG_LEVEL_INFO, LOG_FORMAT_JSON, "orders"};
    struct capture capture;
    capture_start(&capture);
    log_error(&log, "failed", "\"a\"\n");
    const char *line = capture_end(&capture);
    assert_memory_equal(line, "{\"time\":\"", 9);
    assert_string_equal(strchr(line, 'Z'),
                        "Z\",\"level\":\"error\",\"event\":\"failed\",\"route\":\"orders\","
                        "\"message\":\"\\\"a\\\"\\n\"}\n");
}

TEST(event_below_the_level_is_dropped)
{
    struct log log = {LOG_LEVEL_WARNING, LOG_FORMAT_TEXT, NULL};
    struct capture capture;
    capture_start(&capture);
    log_debug(&log, "detail", "a");
    log_info(&log, "started", "b");
    assert_string_equal(capture_end(&capture), "");
}
