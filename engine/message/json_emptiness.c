#include "message/json_emptiness.h"

#include "base/attributes.h"

#include <yajl/yajl_parse.h>

struct survey {
    bool has_member;
    bool has_array;
    bool is_in_array;
};

/* Each callback returns whether to read on. */
static int on_value(void *context)
{
    const struct survey *survey = context;
    return !survey->is_in_array;
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return on_value(context);
}

static int on_number(void *context, const char *text, size_t size)
{
    (void)text, (void)size;
    return on_value(context);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    (void)text, (void)size;
    return on_value(context);
}

static int on_name(void *context, const unsigned char *text, size_t size)
{
    (void)text, (void)size;
    struct survey *survey = context;
    survey->has_member = true;
    return true;
}

static int on_array(void *context)
{
    struct survey *survey = context;
    bool reads_on = on_value(survey);
    survey->has_array = survey->is_in_array = true;
    return reads_on;
}

static int on_array_end(void *context)
{
    struct survey *survey = context;
    survey->is_in_array = false;
    return true;
}

static const yajl_callbacks CALLBACKS = {
    .yajl_null = on_value,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_value,
    .yajl_map_key = on_name,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

bool json_has_only_empty_arrays(struct bytes object)
{
    struct survey survey = {0};
    yajl_handle parser = yajl_alloc(&CALLBACKS, NULL, &survey);
    REQUIRE(parser != NULL);
    /* An API may word its last page in another encoding. */
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool is_all_read = yajl_parse(parser, object.data, object.size) == yajl_status_ok &&
                       yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_all_read && (survey.has_array || !survey.has_member);
}
