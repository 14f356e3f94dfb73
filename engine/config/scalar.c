#include "config/scalar.h"

#include "config/nearest.h"
#include "config/quantity.h"

#include <string.h>

typedef bool (*read_whole_fn)(const char *text, int64_t *number, struct error *error);

static bool refuse_range(const struct key *key, struct error *error)
{
    error_set(error, "is out of range");
    return error_hint(error, "write a value from %s to %s%s", key->min, key->max,
                      key->preset == NULL && key->example == NULL ? ", or leave the key out" : "");
}

/* Every whole number within a key's range is exact in a double. */
static bool read_number(enum key_type type, const char *text, double *number, struct error *error)
{
    static const read_whole_fn read_whole[] = {[KEY_COUNT] = quantity_count,
                                               [KEY_DURATION] = quantity_duration,
                                               [KEY_SIZE] = quantity_size,
                                               [KEY_TIME] = quantity_time_of_day};
    if (type >= KEY_FACTOR)
        return (type == KEY_FACTOR ? quantity_factor : quantity_rate)(text, number, error);
    int64_t whole = 0;
    bool ok = read_whole[type](text, &whole, error);
    *number = (double)whole;
    return ok;
}

static bool check_number(const struct key *key, const struct value *value, struct error *error)
{
    double min = 0;
    double max = 0;
    double number = 0;
    bool has_range =
        read_number(key->type, key->min, &min, error) && read_number(key->type, key->max, &max, error);
    REQUIRE(has_range);
    if (value->text[0] == '-' && key->type < KEY_FACTOR)
        return refuse_range(key, error);
    if (!read_number(key->type, value->text, &number, error))
        return false;
    buffer_append_format(value->replacement, "%.17g", number);
    return (number >= min && number <= max) || refuse_range(key, error);
}

static bool check_choice(const struct key *key, const char *text, struct error *error)
{
    for (const cyaml_strval_t *choice = key->choices; choice->str != NULL; choice++) {
        if (strcmp(text, choice->str) == 0)
            return true;
    }
    struct nearest nearest = {.typed = text};
    struct buffer names = {0};
    for (const cyaml_strval_t *choice = key->choices; choice->str != NULL; choice++) {
        nearest_offer(&nearest, choice->str);
        if (choice != key->choices)
            buffer_append_string(&names, choice[1].str == NULL ? " or " : ", ");
        buffer_append_string(&names, choice->str);
    }
    error_set(error, "is not %s", buffer_string(&names));
    if (nearest.best != NULL)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "write one of these words, in lower case");
    buffer_deinit(&names);
    return false;
}

bool scalar_check(const struct key *key, const struct value *value, struct error *error)
{
    if (value->text[0] == '\0' && key->type != KEY_MAP && !key->may_be_empty) {
        error_set(error, "is empty");
        return error_hint(error, "give it a value%s", key->example == NULL ? ", or leave the key out" : "");
    }
    bool is_number = key->type >= KEY_COUNT && key->type <= KEY_RATE;
    return (!is_number || check_number(key, value, error)) &&
           (key->choices == NULL || check_choice(key, value->text, error)) &&
           (key->check == NULL || key->check(value, error));
}
