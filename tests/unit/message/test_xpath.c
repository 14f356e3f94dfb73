#include "../base/capture.h"
#include "selecting.h"

#include "base/memory.h"
#include "message/xml.h"

#include <pthread.h>

TEST(prefix_stands_for_its_uri)
{
    assert_value("xpath:/o:a/o:id", "<a xmlns='urn:orders'><id>1</id></a>", "1");
    assert_value("xpath:/o:a/@id", "<p:a xmlns:p='urn:orders' id='2'/>", "2");
    assert_missing("xpath:/o:a/@id", "<o:a xmlns:o='urn:other' id='3'/>");
    assert_missing("xpath:/a/@id", "<a xmlns='urn:orders' id='4'/>");
}

TEST(value_is_the_trimmed_text_of_the_first_match)
{
    assert_value("xpath://id", "<a><b><id>\r\n  4 2\n</id></b><id>5</id></a>", "4 2");
    assert_value("xpath://c | //b", "<a><b>1</b><c>2</c></a>", "1");
    assert_value("xpath:/a/text()", "<a>x&amp;<![CDATA[<y>]]>&#233;</a>", "x&<y>é");
    assert_value("xpath:a", "<a/>", "");
    assert_structure("xpath:/a", "<a><b>1</b><c>2</c></a>", "12");
}

TEST(expression_may_compute_its_value)
{
    assert_value("xpath:concat(/a/@x, '-', /a/@y)", "<a x='1' y='2'/>", "1-2");
    assert_value("xpath:count(/a/b[@x and (1 = 1)])", "<a><b x=''/><b/></a>", "1");
    assert_missing("xpath:number(/a)", "<a>x</a>");
}

TEST(broken_document_is_unreadable_and_nothing_is_printed)
{
    static const char *const bodies[] = {
        "<a><id>1</id><secret></a>", "<a><id>1</id>", "<a/>secret", "{\"secret\": 1}", "<secret:a/>",
        "<a>&secret;</a>",           "\xef\xbb\xbf",
    };
    struct capture capture;
    capture_start(&capture);
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_unreadable("xpath://id", bodies[i], "XML");
    assert_unreadable("xpath://id", "<a>secret\xff</a>", "is not UTF-8 at byte 10");
    assert_unreadable("xpath://id", "<?xml version='1.0' encoding='secret'?><a/>",
                      "encoding that is unknown");
    assert_unreadable("xpath://id", "<?xml version='1.0' encoding='Shift_JIS'?><a>secret\x81\x20\xff</a>",
                      "is not Shift_JIS at byte 52");
    assert_unreadable("xpath:/a[count(1)]", "<a/>", "cannot be evaluated");
    assert_string_equal(capture_end(&capture), "");
}

TEST(encoding_does_not_change_the_value)
{
    assert_value("xpath:/a", "\xef\xbb\xbf<a>é</a>", "é");
    assert_value("xpath:/a", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", "é");
    assert_value("xpath:/a", "<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>", "€");
    assert_value("xpath:/a", "<?xml version='1.0' encoding='utf-16'?><a>é</a>", "é");
    assert_value("xpath:/a", "\xef\xbb\xbf<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>", "é");
    assert_value_when_wide("xpath:/a", "<?xml version='1.0' encoding='UTF-16'?><a>\xe9</a>", "é");
    assert_value_when_wide("xpath:/a", "<?xml version='1.0' encoding='UTF-8'?><a>\xe9</a>", "é");
}

static void assert_file_is_not_read(const char *content, const char *before, const char *after,
                                    const char *reason)
{
    char path[] = "/tmp/siding-xml-XXXXXX";
    int file = mkstemp(path);
    assert_true(write(file, content, strlen(content)) > 0);
    close(file);
    char *body = string_format("%s'%s'%s", before, path, after);
    assert_unreadable("xpath:/a", body, reason);
    unlink(path);
    free(body);
}

TEST(nothing_outside_the_message_is_read)
{
    const char *declaration = "<!ENTITY e 'secret'>";
    assert_file_is_not_read("secret", "<!DOCTYPE a [<!ENTITY e SYSTEM ", ">]><a>&e;</a>", "external entity");
    assert_file_is_not_read(declaration, "<!DOCTYPE a [<!ENTITY % p SYSTEM ", "> %p;]><a>&e;</a>",
                            "external entity");
    assert_file_is_not_read(declaration, "<!DOCTYPE a SYSTEM ", "><a>&e;</a>", "does not declare");
    assert_value("xpath:/a", "<!DOCTYPE a SYSTEM 'order.dtd'><a>1</a>", "1");
}

TEST(only_plain_entities_expand)
{
    assert_value("xpath:concat(/a/@b, /a)", "<!DOCTYPE a [<!ENTITY e 'x&amp;y'>]><a b='&e;'>&e;&e;</a>",
                 "x&yx&yx&y");
    assert_unreadable("xpath:/a", "<!DOCTYPE a [<!ENTITY e 'x'><!ENTITY f '&e;&e;'>]><a>&f;</a>",
                      "other entities");
    assert_unreadable("xpath:/a", "<!DOCTYPE a [<!ENTITY e 'x'><!ENTITY f '&#38;e;'>]><a>&f;</a>",
                      "other entities");
    assert_unreadable("xpath:/a", "<!DOCTYPE a [<!ATTLIST a id (x|y) 'x'>]><a/>", "default value");
}

TEST(nesting_has_a_limit)
{
    for (size_t depth = XML_DEPTH_MAX; depth <= XML_DEPTH_MAX + 1; depth++) {
        struct buffer body = {0};
        append_repeated(&body, "<a id='7'>", depth);
        append_repeated(&body, "</a>", depth);
        if (depth == XML_DEPTH_MAX)
            assert_value("xpath:/a/@id", buffer_string(&body), "7");
        else
            assert_unreadable("xpath:/a/@id", buffer_string(&body), "256 levels");
        buffer_deinit(&body);
    }
}

static void assert_too_many(const char *text, const char *start, const char *repeated, size_t count,
                            const char *reason)
{
    struct buffer body = {0};
    buffer_append_string(&body, start);
    append_repeated(&body, repeated, count);
    buffer_append_string(&body, "</a>");
    assert_unreadable(text, buffer_string(&body), reason);
    buffer_deinit(&body);
}

TEST(entity_expansion_has_a_limit)
{
    char *start = string_format("<!DOCTYPE a [<!ENTITY e '%010000d'>]><a>", 0);
    assert_too_many("xpath:/a", start, "&e;", 200, "bytes from entities");
    free(start);
}

TEST(size_and_work_have_limits)
{
    assert_too_many("xpath:/a", "<a>", "<b/>", XML_NODES_MAX, "1000000 elements");
    assert_too_many("xpath:/a", "<a", " b='>'", XML_ATTRIBUTES_MAX + 1, "attributes on one element");
    assert_too_many("xpath:/a", "", "<a xmlns='urn:a' xmlns:b='urn:b' xmlns:c='urn:c' xmlns:d='urn:d'>", 251,
                    "namespace declarations");
    assert_too_many("xpath://b[../c]", "<a>", "<b/>", 6000, "steps");
}

TEST(names_have_a_limit)
{
    struct buffer body = {0};
    buffer_append_string(&body, "<a>");
    for (int i = 0; i <= XML_NAMES_MAX; i++)
        buffer_append_format(&body, "<b%d/>", i);
    assert_unreadable("xpath:/a", buffer_string(&body), "different names");
    buffer_deinit(&body);
}

static void *read_many(void *selector)
{
    struct buffer value = {0};
    struct buffer reason = {0};
    bool right = true;
    for (int i = 0; right && i < 2000; i++) {
        struct message message = {.body = bytes_of_string(i % 2 ? "<a xmlns='urn:orders'>7</a>" : "<a>")};
        selector_evaluate(selector, &message, &value, &reason);
        right = strcmp(buffer_string(&value), i % 2 ? "7" : "") == 0;
    }
    buffer_deinit(&value);
    buffer_deinit(&reason);
    return right ? selector : NULL;
}

TEST(routes_evaluate_side_by_side)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_many, parsed("xpath:string(/o:a)")), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *selector = NULL;
        pthread_join(threads[i], &selector);
        assert_non_null(selector);
        selector_free(selector);
    }
}
