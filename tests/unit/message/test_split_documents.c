/* Splitting JSON, lines and XML. */
#include "selecting.h"
#include "splitting.h"

static const struct split JSON = {SPLIT_JSON, .path = "/r"};
static const struct split XML = {SPLIT_XML, .path = "/all/one"};

TEST(each_record_knows_the_line_on_which_it_starts)
{
    assert_records(JSON, "{\"r\":\n[1, [\n2],\r\n\n3]}", "2:1 2:[\n2] 5:3");
    assert_records((struct split){.kind = SPLIT_LINES}, "a\n\nb\rc", "1:a 3:b 4:c");
    assert_records(XML, "<all>\n<one>\n</one>\n<one/></all>", "2:<one>\n</one> 4:<one/>");
}

TEST(json_error_gives_line_and_column)
{
    assert_refused(JSON, "{\"r\": [\n{\"a\": 1},\n{\"é\": 2,}\n]}", "line 3, column 9");
    assert_refused(JSON, "{\"r\": [\n\"open\n]}", "line 2, column");
    assert_refused(JSON, "{\"r\": [1,\n2", "line 2, column");
    assert_refused(JSON, " ", "line 1, column 1");
    assert_refused(JSON, "", "it is empty");
    assert_refused(XML, "\ufeff", "it is empty");

    struct buffer document = {0};
    buffer_append_string(&document, "{\"r\": [");
    append_repeated(&document, "\"é\",\n", 30000);
    append_repeated(&document, "\"é\",", 30000);
    buffer_append_string(&document, "?");
    assert_refused(JSON, buffer_string(&document), "line 30001, column 120001");
    buffer_deinit(&document);
}

TEST(xml_with_the_right_root_may_be_empty)
{
    assert_records(XML, "<all/>", "");
    assert_records(XML, "<all><head><to>A</to><to>B</to></head><foot/></all>", "");
    assert_records(XML, "<all count='0'><day>Monday</day></all>", "");
    assert_records((struct split){SPLIT_XML, .path = "/all//one"}, "<all><day/></all>", "");
    assert_records((struct split){SPLIT_XML, .path = "//one"}, "<all>\n</all>", "");
}

TEST(xml_of_another_kind_is_no_empty_batch)
{
    assert_refused(XML, "<one id='1'/>", "root element \"one\", which is not the \"all\"");
    assert_refused(XML, "<error><text>busy</text></error>", "root element \"error\"");
    assert_refused(XML, "<all xmlns='urn:x'/>", "needs a prefix");
    assert_refused(XML, "<all>\n<one xmlns='urn:x'/></all>", "one of that name on line 2");
    assert_refused(XML, "<all><day/>\n<item id='1'/><item id='2'/><end/></all>",
                   "list of \"item\" there on line 2");
    assert_refused(XML, "<all><list><One/></list></all>", "one of that name on line 1");
    assert_refused((struct split){SPLIT_XML, .path = "//one"}, "<two id='1'/>",
                   "start the path with the root");
    assert_refused((struct split){SPLIT_XML, .path = "/*/one"}, "<error>busy</error>",
                   "start the path with the root");
    assert_refused((struct split){SPLIT_XML, .path = "/Envelope/Body/all/one"},
                   "<Envelope><Body><Fault/></Body></Envelope>", "SOAP fault");
}

TEST(xml_record_in_another_namespace_is_not_passed_over)
{
    assert_refused(XML, "<all><one/>\n<one xmlns='urn:x'/></all>", "among its records on line 2");
    assert_refused(XML, "<all><One/>\n<one/></all>", "among its records on line 1");
    assert_records(XML, "<all><one/><note><one/></note></all>", "1:<one/>");
}

TEST(xml_text_is_limited_only_by_the_size_of_a_record)
{
    struct buffer record = {0};
    buffer_append_string(&record, "<one>");
    append_repeated(&record, "0123456789012345678901234567890123456789012345678901234", 200000);
    buffer_append_string(&record, "</one>");
    char *document = string_format("<all>%s</all>", buffer_string(&record));
    char *expected = string_format("1:%s", buffer_string(&record));
    assert_records(XML, document, expected);
    free(document);
    free(expected);
    buffer_deinit(&record);
}

TEST(xml_entities_and_nesting_stay_bounded)
{
    struct buffer document = {0};
    buffer_append_string(&document, "<!DOCTYPE all [<!ENTITY e0 'xxxxxxxxxx'>");
    for (int i = 0; i < 40; i++)
        buffer_append_format(&document, "<!ENTITY e%d '&e%d;&e%d;'>", i + 1, i, i);
    buffer_append_string(&document, "]><all a='&e40;'><one/></all>");
    assert_refused(XML, buffer_string(&document), "it ");

    buffer_clear(&document);
    append_repeated(&document, "<all>", 1000);
    append_repeated(&document, "</all>", 1000);
    assert_refused(XML, buffer_string(&document), "nested deeper");
    buffer_deinit(&document);
}
