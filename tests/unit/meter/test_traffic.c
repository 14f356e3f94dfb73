#include "meter/traffic.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

static void count(struct traffic *traffic, const char *key)
{
    struct message message = {.group = bytes_of_string(key), .group_hash = digest_of(bytes_of_string(key))};
    traffic_count_group(traffic, &message);
}

TEST_WITH(traffic, finds_a_hot_group_among_any_number_of_others)
{
    for (int i = 0; i < 65000; i++) {
        char key[16];
        (void)snprintf(key, sizeof key, "%d", i);
        count(traffic, i >= 13000 && i % 20 == 0 ? "hot" : key);
    }
    struct buffer json = {0};
    traffic_append_json(traffic, 1000, &json);

    const char *group = strstr(buffer_string(&json), "\"group\"");
    assert_non_null(strstr(group, "686f74"));
    assert_null(strstr(group + 1, "\"group\""));
    assert_in_range(strtol(strstr(group, "count\":") + strlen("count\":"), NULL, 10), 2600 - 1000, 2600);
    buffer_deinit(&json);
}
