#include "selecting.h"

#include "base/memory.h"
#include "message/encoding.h"
#include "message/split/decoder.h"

#define RAW(literal)                                                                                         \
    {                                                                                                        \
        (const uint8_t *)(literal), sizeof(literal) - 1                                                      \
    }
#define LATIN2_DECLARED "<?xml version='1.0' encoding = \"ISO-8859-2\"?>"
#define UTF16_DECLARED "<?xml version='1.0' encoding='utf-16'?>"

struct example {
    const char *setting;
    const char *content_type;
    struct bytes body;
    const char *expected; /* the text, or a part of the error */
};

/* As a splitter reads it. */
static bool stream(struct bytes document, const char *label, struct buffer *text, struct error *error)
{
    struct decoder decoder;
    struct bytes chunk = {0};
    bool ok = decoder_init(&decoder, input_of_bytes(&document), label, error);
    while (ok && (ok = decoder_next(&decoder, &chunk, error)) && chunk.size > 0)
        buffer_append_bytes(text, chunk);
    decoder_deinit(&decoder);
    return ok;
}

/* A body that is read whole and one that is streamed give the same. */
static void assert_read(const struct example *example, bool fits)
{
    struct buffer headers = {0};
    if (example->content_type != NULL)
        add_header(&headers, HEADER_KIND_HEADER, "Content-Type", example->content_type);
    struct encoding label = encoding_label(buffer_bytes(&headers), example->setting);
    struct buffer scratch = {0};
    struct buffer streamed = {0};
    struct bytes text = example->body;
    struct error error = {0};
    struct error stream_error = {0};
    if (encoding_decode(&text, label.name, &scratch, &error) != fits ||
        (!fits && strstr(error.message, example->expected) == NULL))
        fail_msg("not \"%s\", but \"%s\"", example->expected, error.message);
    assert_int_equal(stream(example->body, label.name, &streamed, &stream_error), fits);
    if (fits) {
        assert_string_equal(buffer_string(&streamed), example->expected);
        assert_true(bytes_equal(text, buffer_bytes(&streamed)));
    } else {
        assert_non_null(strstr(stream_error.message, error.message));
        assert_non_null(strstr(stream_error.message, ENCODING_ADVICE));
    }
    buffer_deinit(&streamed);
    buffer_deinit(&scratch);
    buffer_deinit(&headers);
}

TEST(first_statement_decides_and_without_one_it_is_utf8)
{
    static const struct example examples[] = {
        {NULL, NULL, RAW("Łódź"), "Łódź"},
        {NULL, NULL, RAW(""), ""},
        {"cp850", "a/b; charset=latin2", RAW("\xef\xbb\xbf" LATIN2_DECLARED "ö"), LATIN2_DECLARED "ö"},
        {"cp850", NULL, RAW("\xfe\xff\0\xf6"), "ö"},
        {"cp850", "a/b; charset=windows-1251", RAW(LATIN2_DECLARED "\x94"), LATIN2_DECLARED "ö"},
        {NULL, "a/b; charset=windows-1251", RAW(LATIN2_DECLARED "\xe6"), LATIN2_DECLARED "ж"},
        {NULL, "a/b", RAW(LATIN2_DECLARED "\xa3"), LATIN2_DECLARED "Ł"},
        {NULL, "a/b;x=\"; charset=cp850\";CharSet=\"iso-8859-2\" ;y=1", RAW("\xa3\xf3\x64\xbc"), "Łódź"},
        {NULL, "a/b; charset=Shift_JIS", RAW("\x93\xfa\x95\x5c\\~\x87\x40"), "日表\\~①"},
        {NULL, "a/b; charset=ISO-2022-JP", RAW("\x1b$BF|\x1b(Ba"), "日a"},
        {"windows-1258", NULL, RAW("Ha"), "Ha"},
        {NULL, "a/b; charset=utf-16", RAW("a\0"), "a"},
        {NULL, "a/b; charset=utf-16", RAW("\0a"), "a"},
        {NULL, NULL, RAW("<\0?\0x\0"), "<?x"},
        {NULL, NULL, RAW(UTF16_DECLARED "ö"), UTF16_DECLARED "ö"},
        {NULL, "text/xml; charset=utf-16", RAW(UTF16_DECLARED "ö"), UTF16_DECLARED "ö"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_read(&examples[i], true);
}

TEST(bytes_that_do_not_fit_are_refused_with_their_place)
{
    static const struct example examples[] = {
        {NULL, NULL, RAW("K\xf6ln"), "is not UTF-8 at byte 2"},
        {NULL, NULL,
         RAW("\xef\xbb\xbf"
             "0123456789\xc3"),
         "is not UTF-8 at byte 14"},
        {NULL, NULL, RAW("\xed\xa0\x80"), "is not UTF-8 at byte 1"},
        {NULL, NULL,
         RAW("0123456\0"
             "89"),
         "at byte 8, which is a NUL"},
        {NULL, NULL, RAW("{\0}\0"), "at byte 2, which is a NUL"},
        {NULL, "text/xml; charset=utf-8", RAW(LATIN2_DECLARED "\xa3"), "is not UTF-8 at byte 46"},
        {"windows-1252", NULL, RAW("ab\x81"), "is not windows-1252 at byte 3"},
        {"latin1", NULL, RAW("a\0"), "holds a NUL"},
        {"UCS-4BE", NULL, RAW("\0\x11\0\0"), "a number that no character has"},
        {NULL, NULL,
         RAW("\xff\xfe"
             "a\0\0\xd8"),
         "is not UTF-16LE at byte 5"},
        {NULL, "a/b; charset=nonsense", RAW("a"), "unknown"},
        {NULL, "a/b; charset=utf-8//IGNORE", RAW("a\xff"), "unknown"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_read(&examples[i], false);
}

TEST(characters_and_line_ends_survive_the_edge_of_a_chunk)
{
    static const char *const forms[][2] = {{"utf-8", "日\r\n日\r日\n"},
                                           {"Shift_JIS", "\x93\xfa\r\n\x93\xfa\r\x93\xfa\n"}};
    for (size_t i = 0; i < COUNT_OF(forms) * 16; i++) {
        size_t padding = 65536 - i / COUNT_OF(forms);
        struct buffer document = {0};
        struct buffer text = {0};
        struct error error;
        append_repeated(&document, "a", padding);
        buffer_append_string(&document, forms[i % COUNT_OF(forms)][1]);
        assert_true(stream(buffer_bytes(&document), forms[i % COUNT_OF(forms)][0], &text, &error));
        assert_string_equal(buffer_string(&text) + padding, "日\n日\n日\n");

        document.data[padding - 1] = 0xff;
        char *place = string_format("at byte %zu;", padding);
        assert_false(stream(buffer_bytes(&document), forms[i % COUNT_OF(forms)][0], &text, &error));
        assert_non_null(strstr(error.message, place));
        free(place);
        buffer_deinit(&text);
        buffer_deinit(&document);
    }
}

static void assert_selects_as(const char *text, const struct message *message, enum value_form form,
                              const char *expected)
{
    struct selector *selector = parsed(text);
    struct buffer value = {0};
    selector_set_encoding(selector, "cp850");
    assert_int_equal(selector_evaluate_as(selector, message, form, &value, &value), SELECTION_VALUE);
    assert_string_equal(buffer_string(&value), expected);
    buffer_deinit(&value);
    selector_free(selector);
}

TEST(setting_applies_to_a_body_but_not_to_a_key_or_to_what_siding_made)
{
    struct message message = {.key = bytes_of_string("\"ö\""), .body = bytes_of_string("\"\x94\"")};
    assert_selects_as("json:", &message, VALUE_AS_BYTES, "ö");
    assert_selects_as("key:json:", &message, VALUE_AS_BYTES, "ö");
    assert_selects_as("body", &message, VALUE_AS_BYTES, "\"\x94\"");
    assert_selects_as("body", &message, VALUE_AS_TEXT, "\"ö\"");
    assert_selects("json:", &message, SELECTION_UNREADABLE,
                   "the body is not UTF-8 at byte 2; " ENCODING_ADVICE);

    assert_selects_as("form:a", &(struct message){.body = bytes_of_string("a=K%94ln")}, VALUE_AS_BYTES,
                      "Köln");
    assert_unreadable("form:a", "a=K%94ln", "has a field that is not UTF-8 at byte 2");

    struct buffer headers = {0};
    encoding_note(&headers, "UTF-8");
    assert_selects_as("json:", &(struct message){.body = message.key, .headers = buffer_bytes(&headers)},
                      VALUE_AS_BYTES, "ö");
    buffer_deinit(&headers);
}

TEST(string_as_json_is_as_it_was_written)
{
    struct message message = {.body = bytes_of_string("[\"1\", 1, \"\", \"\\\"\\u00e9\\\\\\\"\\\\\"]")};
    assert_selects_as("json:/0", &message, VALUE_AS_JSON, "\"1\"");
    assert_selects_as("json:/1", &message, VALUE_AS_JSON, "1");
    assert_selects_as("json:/2", &message, VALUE_AS_JSON, "\"\"");
    assert_selects_as("json:/3", &message, VALUE_AS_JSON, "\"\\\"\\u00e9\\\\\\\"\\\\\"");
    assert_selects_as("json:", &(struct message){.body = bytes_of_string("\"\"")}, VALUE_AS_JSON, "\"\"");
}

TEST(only_a_single_byte_encoding_has_a_code_page)
{
    struct buffer page = {0};
    assert_true(encoding_append_code_page(&page, "CP850"));
    assert_non_null(strstr(buffer_string(&page), "~\x7fÇüé"));
    static const char *const others[] = {"UTF-8",       "UTF-16LE", "Shift_JIS",
                                         "ISO-2022-JP", "UTF-7",    "nonsense"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(encoding_append_code_page(&page, others[i]));
    buffer_deinit(&page);
}
