#include "net/fault.h"

#include "base/text.h"
#include "core/outcome.h"
#include "message/xml.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    READ_BYTES_MAX = 64 * 1024,
    PHRASES_MAX = 6,
    CODE_BYTES_MAX = 64,
};

/* What a member's or an element's name says about its value. */
enum role {
    ROLE_NONE = 0,
    ROLE_WORDS = 1,
    ROLE_INNER_WORDS = 2, /* only among errors; elsewhere the name is too common */
    ROLE_SUBJECT = 4,     /* which part of the message an error is about */
    ROLE_CODE = 8,
    ROLE_ERRORS = 16, /* it holds errors */
    ROLE_NOISE = 32,  /* it repeats the message, or differs from call to call */
};

/* Names match in any case, and without their hyphens and underscores. */
static const struct {
    const char *names;
    unsigned roles;
} NAMES[] = {
    {" error errors message messages detail details reason ", ROLE_WORDS | ROLE_ERRORS},
    {" fault problem violations invalidparams fielderrors validationerrors ", ROLE_ERRORS},
    {" title msg faultstring errormessage errormsg errortext errordescription ", ROLE_WORDS},
    {" description text faulttext defaultmessage ", ROLE_INNER_WORDS},
    {" field property propertypath pointer param ", ROLE_SUBJECT},
    {" code errorcode faultcode subcode ", ROLE_CODE},
    {" request payload input rejectedvalue stack stacktrace trace header ", ROLE_NOISE},
};

/* SOAP's own codes say only whose fault it is. */
static const char PLAIN_CODES[] = " client server sender receiver ";

struct findings {
    long status;
    struct buffer code;
    struct buffer phrases;
    size_t phrase_count;
    bool has_words;
};

static bool is_among(const char *names, struct bytes name)
{
    char plain[32] = " ";
    size_t size = 1;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        if (size == sizeof plain - 2 || byte <= ' ')
            return false;
        if (byte != '_' && byte != '-')
            plain[size++] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }
    plain[size] = ' ';
    return strstr(names, plain) != NULL;
}

/* A member named `value` inside a code is the code itself, as in SOAP 1.2. */
static unsigned roles_of(struct bytes name, unsigned parent_roles)
{
    if (bytes_equal_any_case(name, "value"))
        return parent_roles & ROLE_CODE;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (is_among(NAMES[i].names, name))
            return NAMES[i].roles;
    }
    return ROLE_NONE;
}

static void note_code(struct findings *findings, struct bytes code)
{
    const uint8_t *colon = memchr(code.data, ':', code.size);
    if (colon != NULL) /* a namespace's prefix */
        code = (struct bytes){colon + 1, code.size - (size_t)(colon + 1 - code.data)};
    if (findings->code.size > 0 || code.size > CODE_BYTES_MAX || is_among(PLAIN_CODES, code))
        return;
    text_append_line(&findings->code, code);
    char *end = NULL;
    if (strtol(buffer_string(&findings->code), &end, 10) == findings->status && *end == '\0')
        buffer_clear(&findings->code);
}

static void note_phrase(struct findings *findings, struct bytes text)
{
    struct buffer phrase = {0};
    text_append_line(&phrase, text_prefix(text, OUTCOME_FAULT_BYTES_MAX));
    if (findings->phrase_count < PHRASES_MAX &&
        strstr(buffer_string(&findings->phrases), buffer_string(&phrase)) == NULL) {
        buffer_append_format(&findings->phrases, "%s%s", findings->phrase_count > 0 ? "; " : "",
                             buffer_string(&phrase));
        findings->phrase_count++;
    }
    buffer_deinit(&phrase);
}

static void note(struct findings *findings, unsigned roles, bool is_among_errors, struct bytes value)
{
    value = text_trim(value);
    if (value.size == 0)
        return;
    bool is_words = (roles & ROLE_WORDS) || (is_among_errors && (roles & ROLE_INNER_WORDS));
    findings->has_words |= is_words;
    if (is_words || (roles & ROLE_SUBJECT))
        note_phrase(findings, value);
    else if (roles & ROLE_CODE)
        note_code(findings, value);
}

/* JSON */

enum {
    LEVELS_MAX = 8
};

struct level {
    unsigned roles; /* of the member that the container is */
    bool is_array;
    bool is_among_errors;
};

struct walk {
    struct findings *findings;
    struct level levels[LEVELS_MAX];
    size_t depth;
    size_t passed_depth; /* of the open containers that are passed over */
    struct buffer name;
};

static unsigned roles_of_next(const struct walk *walk)
{
    const struct level *level = &walk->levels[walk->depth];
    if (level->is_array)
        return level->roles;
    /* OData 2 has "message": {"lang": "en", "value": "..."}. */
    if (bytes_equal_any_case(buffer_bytes(&walk->name), "value") && walk->depth == 3 &&
        (level->roles & ROLE_WORDS) && !walk->levels[2].is_array)
        return ROLE_WORDS;
    return roles_of(buffer_bytes(&walk->name), level->roles);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    struct walk *walk = context;
    const struct level *level = &walk->levels[walk->depth];
    if (walk->passed_depth > 0)
        return true;
    unsigned roles = roles_of_next(walk);
    /* Among errors, an unknown name is the subject, as in "errors": {"country": ["is unknown"]}. */
    if (roles == ROLE_NONE && level->is_array && level->is_among_errors) {
        note(walk->findings, ROLE_SUBJECT, true, buffer_bytes(&walk->name));
        roles = ROLE_WORDS;
    }
    note(walk->findings, roles, level->is_among_errors || walk->depth == 1, (struct bytes){text, size});
    return true;
}

static int on_number(void *context, const char *text, size_t size)
{
    struct walk *walk = context;
    if (walk->passed_depth == 0)
        note(walk->findings, roles_of_next(walk) & ROLE_CODE, false,
             (struct bytes){(const uint8_t *)text, size});
    return true;
}

static int on_name(void *context, const unsigned char *text, size_t size)
{
    struct walk *walk = context;
    buffer_clear(&walk->name);
    buffer_append(&walk->name, text, size);
    return true;
}

static int enter(struct walk *walk, bool is_array)
{
    unsigned roles = roles_of_next(walk);
    if (walk->passed_depth > 0 || walk->depth == LEVELS_MAX - 1 || (roles & ROLE_NOISE)) {
        walk->passed_depth++;
    } else {
        bool is_among_errors = walk->levels[walk->depth].is_among_errors || (roles & ROLE_ERRORS);
        walk->levels[++walk->depth] = (struct level){roles, is_array, is_among_errors};
    }
    return true;
}

static int on_object(void *context)
{
    return enter(context, false);
}

static int on_array(void *context)
{
    return enter(context, true);
}

static int on_close(void *context)
{
    struct walk *walk = context;
    if (walk->passed_depth > 0)
        walk->passed_depth--;
    else
        walk->depth--;
    return true;
}

static const yajl_callbacks CALLBACKS = {
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_name,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

static void read_json(struct findings *findings, struct bytes body)
{
    struct walk walk = {.findings = findings};
    yajl_handle parser = yajl_alloc(&CALLBACKS, NULL, &walk);
    REQUIRE(parser != NULL);
    if (yajl_parse(parser, body.data, body.size) != yajl_status_ok)
        findings->has_words = false;
    yajl_free(parser);
    buffer_deinit(&walk.name);
}

/* XML */

static struct bytes name_of(const xmlNode *element)
{
    return bytes_of_string((const char *)element->name);
}

static unsigned roles_of_element(const xmlNode *element, const xmlNode *root)
{
    return roles_of(name_of(element), element == root ? ROLE_NONE : roles_of(name_of(element->parent), 0));
}

/* Returns the next element in the document that is not inside `element`, or NULL. */
static xmlNode *element_after(xmlNode *element, const xmlNode *root)
{
    while (element != root && xmlNextElementSibling(element) == NULL)
        element = element->parent;
    return element == root ? NULL : xmlNextElementSibling(element);
}

/* A SOAP envelope's Fault, or a root with a name such as Error. NULL if there is neither. */
static xmlNode *find_fault(xmlNode *root)
{
    if (root == NULL || !bytes_equal_any_case(name_of(root), "Envelope"))
        return root != NULL && (roles_of(name_of(root), ROLE_NONE) & ROLE_ERRORS) ? root : NULL;
    xmlNode *body = xmlFirstElementChild(root);
    while (body != NULL && !bytes_equal_any_case(name_of(body), "Body"))
        body = xmlNextElementSibling(body);
    xmlNode *first = xmlFirstElementChild(body);
    return first != NULL && bytes_equal_any_case(name_of(first), "Fault") ? first : NULL;
}

static void read_xml(struct findings *findings, struct bytes body)
{
    struct buffer ignored = {0};
    xmlDoc *document = xml_read(body, true, &ignored);
    xmlNode *fault = document == NULL ? NULL : find_fault(xmlDocGetRootElement(document));
    for (xmlNode *element = fault; element != NULL;) {
        unsigned roles = roles_of_element(element, fault);
        xmlNode *child = xmlFirstElementChild(element);
        if (child == NULL) {
            xmlChar *text = xmlNodeGetContent(element);
            note(findings, roles, true, bytes_of_string((const char *)text));
            xmlFree(text);
        }
        element = child != NULL && !(roles & ROLE_NOISE) ? child : element_after(element, fault);
    }
    xmlFreeDoc(document);
    buffer_deinit(&ignored);
}

void fault_append_words(struct buffer *out, struct bytes body, long status)
{
    body = text_trim(text_prefix(body, READ_BYTES_MAX));
    if (body.size == 0 || memchr(body.data, '\0', body.size) != NULL)
        return;
    struct findings findings = {.status = status};
    if (body.data[0] == '{' || body.data[0] == '[')
        read_json(&findings, body);
    else if (body.data[0] == '<')
        read_xml(&findings, body);
    if (findings.has_words && findings.code.size > 0)
        buffer_append_format(out, "code %s: ", buffer_string(&findings.code));
    if (findings.has_words)
        buffer_append_bytes(out, buffer_bytes(&findings.phrases));
    buffer_deinit(&findings.code);
    buffer_deinit(&findings.phrases);
}
