#include "message/json_survey.h"

#include "base/attributes.h"

#include <yajl/yajl_parse.h>

static const struct alarm {
    const char *name;
    bool is_raised_by_false; /* and otherwise by any content */
} ALARMS[] = {{"error", false}, {"errors", false}, {"odata.error", false}, {"success", true}, {"ok", true}};

struct walk {
    struct bytes text;
    yajl_handle parser;
    struct json_survey survey;
    size_t depth;
    const struct alarm *alarm; /* of the member at the top that is being read */
    bool has_member;
    bool has_array;
    bool has_scalar;
    /* Of the outermost open array. */
    size_t open_arrays;
    size_t array_start;
    bool array_has_element;
};

/* Each callback returns whether to read on. */
static int on_value(void *context)
{
    struct walk *walk = context;
    walk->array_has_element |= walk->open_arrays > 0;
    return true;
}

static int on_scalar(struct walk *walk, bool has_content)
{
    walk->has_scalar = true;
    if (has_content && walk->alarm != NULL && !walk->alarm->is_raised_by_false)
        walk->survey.failure = walk->alarm->name;
    return on_value(walk);
}

static int on_boolean(void *context, int value)
{
    struct walk *walk = context;
    if (!value && walk->depth == 1 && walk->alarm != NULL && walk->alarm->is_raised_by_false)
        walk->survey.failure = walk->alarm->name;
    return on_scalar(walk, value);
}

static int on_number(void *context, const char *text, size_t size)
{
    return on_scalar(context, size > 1 || text[0] != '0');
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    (void)text;
    return on_scalar(context, size > 0);
}

static int on_name(void *context, const unsigned char *text, size_t size)
{
    struct walk *walk = context;
    walk->has_member = true;
    if (walk->depth > 1)
        return true;
    walk->alarm = NULL;
    for (size_t i = 0; i < COUNT_OF(ALARMS); i++) {
        if (bytes_equal_any_case((struct bytes){text, size}, ALARMS[i].name))
            walk->alarm = &ALARMS[i];
    }
    return true;
}

static int on_object(void *context)
{
    struct walk *walk = context;
    walk->depth++;
    return on_value(walk);
}

static int on_object_end(void *context)
{
    struct walk *walk = context;
    walk->depth--;
    return true;
}

static int on_array(void *context)
{
    struct walk *walk = context;
    on_object(walk);
    walk->has_array = true;
    if (walk->open_arrays++ == 0) {
        walk->array_start = yajl_get_bytes_consumed(walk->parser) - 1;
        walk->array_has_element = false;
    }
    return true;
}

static int on_array_end(void *context)
{
    struct walk *walk = context;
    size_t size = yajl_get_bytes_consumed(walk->parser) - walk->array_start;
    if (--walk->open_arrays == 0 && walk->array_has_element && size > walk->survey.longest_array.size)
        walk->survey.longest_array = (struct bytes){walk->text.data + walk->array_start, size};
    return on_object_end(walk);
}

static const yajl_callbacks CALLBACKS = {
    .yajl_null = on_value,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

struct json_survey json_survey_of(struct bytes text)
{
    struct walk walk = {.text = text};
    walk.parser = yajl_alloc(&CALLBACKS, NULL, &walk);
    REQUIRE(walk.parser != NULL);
    /* An API may word its last page or its errors in another encoding. */
    yajl_config(walk.parser, yajl_dont_validate_strings, 1);
    bool is_json = yajl_parse(walk.parser, text.data, text.size) == yajl_status_ok &&
                   yajl_complete_parse(walk.parser) == yajl_status_ok;
    yajl_free(walk.parser);
    walk.survey.has_no_elements =
        walk.survey.longest_array.size == 0 && (walk.has_array || !(walk.has_member || walk.has_scalar));
    walk.survey.has_only_nulls = !walk.has_scalar;
    return is_json ? walk.survey : (struct json_survey){0};
}
