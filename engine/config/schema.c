#include "config/schema.h"

#include "base/memory.h"

struct schema {
    cyaml_schema_value_t root;
    ARRAY_OF(void *) blocks; /* all that `root` points to */
};

static const cyaml_config_t CONFIG = {
    .mem_fn = cyaml_mem, .log_level = CYAML_LOG_ERROR, .flags = CYAML_CFG_NO_ALIAS};

static const cyaml_schema_value_t TEXT = {CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED)};

static const cyaml_schema_field_t NAME_VALUE_FIELDS[] = {
    CYAML_FIELD_STRING_PTR("name", CYAML_FLAG_POINTER, struct name_value, name, 0, CYAML_UNLIMITED),
    CYAML_FIELD_STRING_PTR("value", CYAML_FLAG_POINTER, struct name_value, value, 0, CYAML_UNLIMITED),
    CYAML_FIELD_END,
};

static const cyaml_schema_value_t NAME_VALUE = {
    CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, struct name_value, NAME_VALUE_FIELDS)};

static void *allocate(struct schema *schema, size_t count, size_t size)
{
    void *block = memory_zeroed(count, size);
    *ARRAY_PUSH(schema->blocks) = block;
    return block;
}

static cyaml_schema_value_t choices_value(const struct key *key)
{
    cyaml_schema_value_t value = {.type = key->type == KEY_FLAGS ? CYAML_FLAGS : CYAML_ENUM,
                                  .flags = CYAML_FLAG_STRICT,
                                  .data_size = (uint32_t)key->size,
                                  .enumeration.strings = key->choices};
    while (key->choices[value.enumeration.count].str != NULL)
        value.enumeration.count++;
    return value;
}

static void make_sequence(cyaml_schema_field_t *field, const cyaml_schema_value_t *entry, size_t entry_size,
                          size_t count_offset)
{
    field->count_offset = (uint32_t)count_offset;
    field->count_size = sizeof(size_t);
    field->value = (cyaml_schema_value_t){.type = CYAML_SEQUENCE,
                                          .flags = CYAML_FLAG_POINTER,
                                          .data_size = (uint32_t)entry_size,
                                          .sequence = {.entry = entry, .max = CYAML_UNLIMITED}};
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the table of keys. */
static cyaml_schema_value_t mapping_value(struct schema *schema, const struct key *key);

static void make_field(struct schema *schema, const struct key *key, cyaml_schema_field_t *field)
{
    field->key = key->name;
    field->data_offset = key->type == KEY_KIND ? 0 : (uint32_t)key->offset;
    switch (key->type) {
    case KEY_TEXT:
        field->value = TEXT;
        break;
    case KEY_COUNT:
    case KEY_DURATION:
    case KEY_SIZE:
    case KEY_TIME:
        field->value = (cyaml_schema_value_t){.type = CYAML_INT, .data_size = (uint32_t)key->size};
        break;
    case KEY_FACTOR:
    case KEY_RATE:
        field->value = (cyaml_schema_value_t){.type = CYAML_FLOAT, .data_size = (uint32_t)key->size};
        break;
    case KEY_CHOICE:
    case KEY_FLAGS:
        field->value = choices_value(key);
        break;
    case KEY_NAMES:
        make_sequence(field, &TEXT, sizeof(char *), key->offset + offsetof(struct names, count));
        break;
    case KEY_MAP:
        make_sequence(field, &NAME_VALUE, sizeof(struct name_value),
                      key->offset + offsetof(struct name_values, count));
        break;
    case KEY_SECTION:
    case KEY_KIND:
        field->value = mapping_value(schema, key);
        field->value.flags = key->is_pointer ? CYAML_FLAG_POINTER : CYAML_FLAG_DEFAULT;
        break;
    case KEY_SECTIONS: {
        cyaml_schema_value_t *entry = allocate(schema, 1, sizeof *entry);
        *entry = mapping_value(schema, key);
        make_sequence(field, entry, key->size, key->count_offset);
        break;
    }
    }
    if (key->example == NULL && key->preset == NULL)
        field->value.flags |= CYAML_FLAG_OPTIONAL;
}

static cyaml_schema_value_t mapping_value(struct schema *schema, const struct key *key)
{
    size_t count = 0;
    while (key->keys[count].name != NULL)
        count++;
    cyaml_schema_field_t *fields = allocate(schema, count + 2, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        make_field(schema, &key->keys[i], &fields[i]);
    if (key->type == KEY_KIND) {
        struct key kind = {SCHEMA_KIND_FIELD, KEY_COUNT, .offset = key->offset, .size = key->size};
        make_field(schema, &kind, &fields[count]);
    }
    return (cyaml_schema_value_t){
        .type = CYAML_MAPPING, .data_size = (uint32_t)key->size, .mapping.fields = fields};
}
/* NOLINTEND(misc-no-recursion) */

static void schema_init(struct schema *schema)
{
    *schema = (struct schema){0};
    schema->root = mapping_value(schema, &FILE_KEY);
    schema->root.flags = CYAML_FLAG_POINTER;
}

static void schema_deinit(struct schema *schema)
{
    for (size_t i = 0; i < schema->blocks.count; i++)
        free(schema->blocks.items[i]);
    free((void *)schema->blocks.items);
}

bool schema_load(struct bytes yaml, struct settings **settings, struct error *error)
{
    struct schema schema;
    schema_init(&schema);
    cyaml_data_t *loaded = NULL;
    cyaml_err_t status = cyaml_load_data(yaml.data, yaml.size, &CONFIG, &schema.root, &loaded, NULL);
    schema_deinit(&schema);
    *settings = loaded;
    if (status == CYAML_OK)
        return true;
    error_set(error, "libcyaml cannot load the checked settings: %s", cyaml_strerror(status));
    return error_hint(error, "this is a fault in Siding; please report it");
}

void schema_free(struct settings *settings)
{
    struct schema schema;
    schema_init(&schema);
    cyaml_free(&CONFIG, &schema.root, settings, 0);
    schema_deinit(&schema);
}
