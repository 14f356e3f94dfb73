#include "unit.h"

#include "message/message.h"

#include <stdlib.h>

TEST(message_owns_its_bytes_and_stays_a_tombstone)
{
    char text[] = "abc";
    struct message draft = {.key = bytes_of_string(text), .topic = bytes_of_string(""), .refusal = text};
    struct message *message = message_new(&draft);
    text[0] = 'x';
    assert_true(bytes_equal(message->key, bytes_of_string("abc")));
    assert_string_equal(message->refusal, "abc");
    assert_null(message->body.data);
    assert_non_null(message->topic.data);
    assert_int_equal(message_size(message), sizeof *message + 3 + 4);
    free(message);
}

TEST(origin_has_an_offset_only_where_there_is_one)
{
    struct buffer out = {0};
    message_append_origin(&(struct message){.topic = bytes_of_string("t"), .partition = 3, .offset = 1207},
                          &out);
    message_append_origin(&(struct message){.topic = bytes_of_string(" q"), .partition = -1}, &out);
    assert_string_equal(buffer_string(&out), "t/3@1207 q");
    buffer_deinit(&out);
}
