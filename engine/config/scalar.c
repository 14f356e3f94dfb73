#include "config/scalar.h"

#include "config/nearest.h"
#include "config/quantity.h"

#include <inttypes.h>
#include <string.h>

typedef bool (*read_integer_fn)(const char *text, int64_t *number, struct error *error);
typedef bool (*read_real_fn)(const char *text, double *number, struct error *error);

static bool refuse_range(const struct key *key, struct error *error)
{
    error_set(error, "is out of range");
    return error_hint(error, "write a value from %s to %s%s", key->min, key->max,
                      key->preset == NULL && key->example == NULL ? ", or leave the key out" : "");
}

static bool check_integer(const struct key *key, read_integer_fn read, const struct value *value,
                          struct error *error)
{
    int64_t min = 0;
    int64_t max = 0;
    int64_t number = 0;
    bool has_range = read(key->min, &min, error) && read(key->max, &max, error);
    REQUIRE(has_range);
    if (value->text[0] == '-')
        return refuse_range(key, error);
    if (!read(value->text, &number, error))
        return false;
    buffer_append_format(value->replacement, "%" PRId64, number);
    return (number >= min && number <= max) || refuse_range(key, error);
}

static bool check_real(const struct key *key, read_real_fn read, const struct value *value,
                       struct error *error)
{
    double min = 0;
    double max = 0;
    double number = 0;
    bool has_range = read(key->min, &min, error) && read(key->max, &max, error);
    REQUIRE(has_range);
    if (!read(value->text, &number, error))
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

static bool check_type(const struct key *key, const struct value *value, struct error *error)
{
    switch (key->type) {
    case KEY_COUNT:
        return check_integer(key, quantity_count, value, error);
    case KEY_DURATION:
        return check_integer(key, quantity_duration, value, error);
    case KEY_SIZE:
        return check_integer(key, quantity_size, value, error);
    case KEY_TIME:
        return check_integer(key, quantity_time_of_day, value, error);
    case KEY_FACTOR:
        return check_real(key, quantity_factor, value, error);
    case KEY_RATE:
        return check_real(key, quantity_rate, value, error);
    case KEY_CHOICE:
    case KEY_FLAGS:
        return check_choice(key, value->text, error);
    default:
        return true;
    }
}

bool scalar_check(const struct key *key, const struct value *value, struct error *error)
{
    if (value->text[0] == '\0' && key->type != KEY_MAP && !key->may_be_empty) {
        error_set(error, "is empty");
        return error_hint(error, "give it a value%s", key->example == NULL ? ", or leave the key out" : "");
    }
    return check_type(key, value, error) && (key->check == NULL || key->check(value, error));
}
