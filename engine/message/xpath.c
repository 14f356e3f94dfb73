#include "message/xpath.h"

#include "base/memory.h"
#include "base/text.h"
#include "message/xml.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>
#include <math.h>
#include <string.h>

static const char SPACE[] = " \t\r\n";

struct xpath {
    char *text;
    xmlXPathContext *context;
    xmlXPathCompExpr *expression;
    bool keeps_markup;
};

static bool starts_name(char character)
{
    return isalpha((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}

/* Copies the next name outside quotes, and returns what follows it, or NULL if there is none. */
static const char *next_name(const char *text, struct buffer *name)
{
    for (; !starts_name(*text); text++) {
        if (*text == '"' || *text == '\'')
            text = strchrnul(text + 1, *text);
        if (*text == '\0')
            return NULL;
    }
    buffer_clear(name);
    for (; starts_name(*text) || isdigit((unsigned char)*text) || *text == '-' || *text == '.'; text++)
        buffer_append_byte(name, (uint8_t)*text);
    return text;
}

static bool check_prefix(const struct xpath *xpath, const char *prefix, struct buffer *spelling,
                         struct error *error)
{
    const xmlChar *uri = xmlXPathNsLookup(xpath->context, (const xmlChar *)prefix);
    if (uri == NULL) {
        error_set(error, "uses the prefix \"%s\", which is not defined", prefix);
        return error_hint(error, "add to the route: namespaces: {%s: \"URI\"}", prefix);
    }
    char *binding = string_format(" xmlns:%s=\"%s\"", prefix, (const char *)uri);
    if (strstr(buffer_string(spelling), binding) == NULL)
        buffer_append_string(spelling, binding);
    free(binding);
    return true;
}

static bool check_function(const struct xpath *xpath, const char *name, struct error *error)
{
    static const char *const others[] = {"and",  "or",   "div",     "mod",
                                         "node", "text", "comment", "processing-instruction"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (strcmp(name, others[i]) == 0)
            return true;
    }
    if (xmlXPathFunctionLookup(xpath->context, (const xmlChar *)name) != NULL)
        return true;
    error_set(error, "calls %s(), which XPath 1.0 does not have", name);
    return error_hint(error,
                      "use the functions of XPath 1.0, such as concat, substring-before and translate");
}

/* libxml2 looks up a prefix or a function only once a document leads the evaluation to it. */
static bool check_names(const struct xpath *xpath, const char *text, struct buffer *spelling,
                        struct error *error)
{
    struct buffer name = {0};
    bool sound = true;
    for (text = next_name(text, &name); sound && text != NULL; text = next_name(text, &name)) {
        const char *next = text + strspn(text, SPACE);
        if (next[0] == ':' && next[1] != ':')
            sound = check_prefix(xpath, buffer_string(&name), spelling, error);
        else if (next[0] == '(')
            sound = check_function(xpath, buffer_string(&name), error);
    }
    buffer_deinit(&name);
    return sound;
}

static xmlXPathObject *evaluate(struct xpath *xpath, xmlDoc *document)
{
    xpath->context->doc = document;
    xpath->context->node = (xmlNode *)document;
    xpath->context->opCount = 0;
    xpath->context->depth = 0;
    return xmlXPathCompiledEval(xpath->expression, xpath->context);
}

/* Wrong types and numbers of arguments show only in an evaluation, so it is tried on an empty document. */
static bool compile(struct xpath *xpath, struct error *error)
{
    xpath->expression = xmlXPathCtxtCompile(xpath->context, (const xmlChar *)xpath->text);
    xmlDoc *empty = xmlNewDoc(NULL);
    xmlXPathObject *result = xpath->expression == NULL ? NULL : evaluate(xpath, empty);
    bool passed = result != NULL;
    xmlXPathFreeObject(result);
    xmlFreeDoc(empty);
    if (passed)
        return true;
    error_set(error, "is not a valid XPath 1.0 expression");
    return error_hint(error, "write it as in xpath:/order/customer/@id, with no variables");
}

static struct xpath *xpath_new(const char *text)
{
    xml_silence();
    struct xpath *xpath = NEW(struct xpath);
    xpath->text = string_copy(text);
    xpath->context = xmlXPathNewContext(NULL);
    REQUIRE(xpath->context != NULL);
    xpath->context->flags = XML_XPATH_CHECKNS | XML_XPATH_NOVAR;
    xpath->context->opLimit = XPATH_STEPS_MAX;
    return xpath;
}

bool xpath_compile(const char *text, struct xml_namespaces namespaces, struct xpath **xpath,
                   struct buffer *spelling, struct error *error)
{
    xmlInitParser();
    struct xpath *compiled = xpath_new(text);
    for (size_t i = 0; i < namespaces.count; i++)
        xmlXPathRegisterNs(compiled->context, (const xmlChar *)namespaces.items[i].prefix,
                           (const xmlChar *)namespaces.items[i].uri);
    text_append_line(spelling, bytes_of_string(text));
    if (!check_names(compiled, text, spelling, error) || !compile(compiled, error)) {
        xpath_free(compiled);
        return false;
    }
    *xpath = compiled;
    return true;
}

static void copy_namespace(void *uri, void *context, const xmlChar *prefix)
{
    xmlXPathRegisterNs(context, prefix, uri);
}

struct xpath *xpath_compile_again(const struct xpath *original)
{
    struct xpath *xpath = xpath_new(original->text);
    xmlHashScan(original->context->nsHash, copy_namespace, xpath->context);
    xpath->expression = xmlXPathCtxtCompile(xpath->context, (const xmlChar *)xpath->text);
    REQUIRE(xpath->expression != NULL);
    xpath->keeps_markup = original->keeps_markup;
    return xpath;
}

void xpath_free(struct xpath *xpath)
{
    if (xpath == NULL)
        return;
    xmlXPathFreeCompExpr(xpath->expression);
    xmlXPathFreeContext(xpath->context);
    free(xpath->text);
    free(xpath);
}

void xpath_keep_markup(struct xpath *xpath)
{
    xpath->keeps_markup = true;
}

static enum selection classify(const xmlXPathObject *result)
{
    if (result->type == XPATH_NUMBER && isnan(result->floatval))
        return SELECTION_MISSING;
    if (result->type != XPATH_NODESET)
        return SELECTION_VALUE;
    if (xmlXPathNodeSetIsEmpty(result->nodesetval))
        return SELECTION_MISSING;
    xmlXPathNodeSetSort(result->nodesetval);
    xmlNode *first = result->nodesetval->nodeTab[0];
    bool can_have_children = first->type == XML_ELEMENT_NODE || first->type == XML_DOCUMENT_NODE;
    return can_have_children && xmlFirstElementChild(first) != NULL ? SELECTION_STRUCTURE : SELECTION_VALUE;
}

/* Indentation is not part of a value. */
static void append_trimmed(struct buffer *value, xmlXPathObject *result)
{
    xmlChar *text = xmlXPathCastToString(result);
    REQUIRE(text != NULL);
    buffer_append_bytes(value, text_trim(bytes_of_string((const char *)text)));
    xmlFree(text);
}

enum selection xpath_select_in_tree(struct xpath *xpath, xmlDoc *tree, struct buffer *value,
                                    struct buffer *fault)
{
    if (tree == NULL)
        return SELECTION_UNREADABLE;
    xmlXPathOrderDocElems(tree);
    xmlXPathObject *result = evaluate(xpath, tree);
    enum selection selection = result == NULL ? SELECTION_UNREADABLE : classify(result);
    if (result == NULL && xpath->context->opCount >= XPATH_STEPS_MAX)
        buffer_append_format(fault, "is XML on which the XPath takes more than %d steps", XPATH_STEPS_MAX);
    else if (result == NULL)
        buffer_append_string(fault, "is XML on which the XPath cannot be evaluated");
    else if (selection == SELECTION_STRUCTURE && xpath->keeps_markup)
        xml_append_markup(value, result->nodesetval->nodeTab[0]);
    else if (selection != SELECTION_MISSING)
        append_trimmed(value, result);
    xmlXPathFreeObject(result);
    return selection;
}

enum selection xpath_select(struct xpath *xpath, struct bytes document, struct buffer *value,
                            struct buffer *fault)
{
    xmlDoc *tree = xml_read(document, false, fault);
    enum selection selection = xpath_select_in_tree(xpath, tree, value, fault);
    xmlFreeDoc(tree);
    return selection;
}
