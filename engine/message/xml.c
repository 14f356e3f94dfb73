#include "message/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <limits.h>
#include <string.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

/* NOENT is safe because no external entity gets declared, and HUGE because the limits are set here. RECOVER
 * accepts nothing more: without it, libxml2 reads on after an error with the callbacks that stop it off. */
static const int OPTIONS = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOENT |
                           XML_PARSE_HUGE | XML_PARSE_RECOVER | XML_PARSE_NOCDATA | XML_PARSE_COMPACT |
                           XML_PARSE_IGNORE_ENC;

struct reading {
    xmlParserCtxt *parser;
    size_t depth;
    size_t namespace_counts[XML_DEPTH_MAX + 1]; /* in force at each depth */
    size_t node_count;
    size_t entity_bytes;
    struct buffer fault; /* the first */
    bool keeps_start;    /* of a document that has a fault */
    xmlNode *innermost;  /* of the elements that are open */
};

/* An entity's text is read by a parser of its own, which inherits this field. */
static struct reading *reading_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

static void refuse(void *parser, const char *fault)
{
    if (reading_of(parser)->fault.size == 0)
        buffer_append_string(&reading_of(parser)->fault, fault);
    xmlStopParser(parser);
}

/* Also stops the parser after an earlier fault. */
static bool check_limit(void *parser, size_t amount, size_t limit, const char *what)
{
    if (amount <= limit && reading_of(parser)->fault.size == 0)
        return true;
    if (reading_of(parser)->fault.size == 0)
        buffer_append_format(&reading_of(parser)->fault, "is XML with more than %zu %s", limit, what);
    xmlStopParser(parser);
    return false;
}

static bool count_nodes(void *parser, int count)
{
    reading_of(parser)->node_count += (size_t)count;
    size_t name_count = (size_t)xmlDictSize(reading_of(parser)->parser->dict);
    return check_limit(parser, reading_of(parser)->node_count, XML_NODES_MAX, "elements and attributes") &&
           check_limit(parser, name_count, XML_NAMES_MAX, "different names");
}

static void on_element(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                       int namespace_count, const xmlChar **namespaces, int attribute_count,
                       int defaulted_count, const xmlChar **attributes)
{
    struct reading *reading = reading_of(parser);
    if (!check_limit(parser, reading->depth + 1, XML_DEPTH_MAX, "levels of nesting"))
        return;
    size_t in_scope = reading->namespace_counts[reading->depth] + (size_t)namespace_count;
    reading->namespace_counts[++reading->depth] = in_scope;
    if (check_limit(parser, in_scope, XML_NAMESPACES_MAX, "namespace declarations in force") &&
        count_nodes(parser, 1 + namespace_count + attribute_count))
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                              defaulted_count, attributes);
    reading->innermost = reading->parser->node;
}

static void on_element_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    if (!count_nodes(parser, 0))
        return;
    reading_of(parser)->depth--;
    xmlSAX2EndElementNs(parser, name, prefix, uri);
    reading_of(parser)->innermost = reading_of(parser)->parser->node;
}

static void on_comment(void *parser, const xmlChar *text)
{
    if (count_nodes(parser, 1))
        xmlSAX2Comment(parser, text);
}

static void on_instruction(void *parser, const xmlChar *target, const xmlChar *text)
{
    if (count_nodes(parser, 1))
        xmlSAX2ProcessingInstruction(parser, target, text);
}

static bool is_character_reference(const char *text)
{
    static const char *const starts[] = {"&#", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return false;
}

/* Such an entity expands to no more than its own length. */
static bool is_plain_text(const char *text)
{
    for (text = strpbrk(text, "<&"); text != NULL; text = strpbrk(text + 1, "<&")) {
        if (!is_character_reference(text))
            return false;
    }
    return true;
}

static void on_entity_declaration(void *parser, const xmlChar *name, int type, const xmlChar *public_id,
                                  const xmlChar *system_id, xmlChar *content)
{
    if (type != XML_INTERNAL_GENERAL_ENTITY || content == NULL)
        refuse(parser, "is XML that declares an external entity or a parameter entity");
    else if (!is_plain_text((const char *)content))
        refuse(parser, "is XML that declares an entity with markup or other entities in it");
    else
        xmlSAX2EntityDecl(parser, name, type, public_id, system_id, content);
}

static xmlEntity *on_entity_reference(void *parser, const xmlChar *name)
{
    struct reading *reading = reading_of(parser);
    xmlEntity *entity = xmlGetDocEntity(reading->parser->myDoc, name);
    if (entity == NULL) {
        refuse(parser, "is XML that uses an entity that it does not declare");
        return NULL;
    }
    reading->entity_bytes += (size_t)entity->length;
    return check_limit(parser, reading->entity_bytes, XML_ENTITY_BYTES_MAX, "bytes from entities") ? entity
                                                                                                   : NULL;
}

/* A default is copied to every element of its name, so it multiplies as an entity does. */
static void on_attribute_declaration(void *parser, const xmlChar *element, const xmlChar *name, int type,
                                     int presence, const xmlChar *default_value, xmlEnumeration *choices)
{
    if (default_value == NULL) {
        xmlSAX2AttributeDecl(parser, element, name, type, presence, default_value, choices);
        return;
    }
    xmlFreeEnumeration(choices);
    refuse(parser, "is XML whose DTD gives an attribute a default value");
}

/* libxml2's own messages quote the document. */
static const char *describe(int code)
{
    switch (code) {
    case XML_ERR_DOCUMENT_EMPTY:
        return "it does not start with an element";
    case XML_ERR_DOCUMENT_END:
        return "something follows the root element";
    case XML_ERR_TAG_NAME_MISMATCH:
    case XML_ERR_TAG_NOT_FINISHED:
        return "an element is not closed";
    case XML_ERR_INVALID_CHAR:
        return "a character is not allowed";
    case XML_ERR_RESERVED_XML_NAME:
        return "something stands before the XML declaration";
    case XML_NS_ERR_UNDEFINED_NAMESPACE:
        return "a namespace prefix is not declared";
    default:
        return "its syntax is wrong";
    }
}

static void on_error(void *parser, reported_error *error)
{
    struct buffer *fault = &reading_of(parser)->fault;
    if (fault->size == 0 && (error->level == XML_ERR_FATAL || error->code == XML_NS_ERR_UNDEFINED_NAMESPACE))
        buffer_append_format(fault, "is not well-formed XML at line %d: %s", error->line,
                             describe(error->code));
#if LIBXML_VERSION < 21100
    /* These releases report every further bad byte, and xmlStopParser() here would free what they read. */
    if (error->level == XML_ERR_FATAL)
        ((xmlParserCtxt *)parser)->instate = XML_PARSER_EOF;
#endif
}

static void ignore_message(void *context, const char *format, ...)
{
    (void)context;
    (void)format;
}

void xml_silence(void)
{
    xmlSetGenericErrorFunc(NULL, ignore_message);
}

/* libxml2 takes quadratic time over an element's attributes before any callback can count them. */
static bool has_crowded_element(struct bytes text)
{
    bool in_tag = false;
    uint8_t quote = 0;
    size_t count = 0;
    for (size_t i = 0; i + 1 < text.size && count <= XML_ATTRIBUTES_MAX; i++) {
        uint8_t byte = text.data[i];
        if (byte == '<') {
            in_tag = text.data[i + 1] != '!' && text.data[i + 1] != '?';
            quote = 0;
            count = 0;
        } else if (quote != 0) {
            quote = byte == quote ? 0 : quote;
        } else if (in_tag && (byte == '"' || byte == '\'')) {
            quote = byte;
            count++;
        } else if (byte == '>') {
            in_tag = false;
        }
    }
    return count > XML_ATTRIBUTES_MAX;
}

static xmlDoc *parse(struct reading *reading, struct bytes text)
{
    xmlParserCtxt *parser = xmlNewParserCtxt();
    REQUIRE(parser != NULL);
    reading->parser = parser;
    parser->_private = reading;
    parser->sax->startElementNs = on_element;
    parser->sax->endElementNs = on_element_end;
    parser->sax->comment = on_comment;
    parser->sax->processingInstruction = on_instruction;
    parser->sax->entityDecl = on_entity_declaration;
    parser->sax->getEntity = on_entity_reference;
    parser->sax->attributeDecl = on_attribute_declaration;
    parser->sax->externalSubset = NULL;
    parser->sax->resolveEntity = NULL;
    parser->sax->serror = on_error;
    xmlDoc *document =
        xmlCtxtReadMemory(parser, (const char *)text.data, (int)text.size, NULL, NULL, OPTIONS);
    bool is_well_formed = parser->wellFormed;
    xmlFreeParserCtxt(parser);
    if (document != NULL && is_well_formed && reading->fault.size == 0)
        return document;
    if (document != NULL && reading->keeps_start) {
        /* Its text may have been cut. */
        if (reading->innermost != NULL && xmlFirstElementChild(reading->innermost) == NULL)
            xmlNodeSetContent(reading->innermost, NULL);
        return document;
    }
    xmlFreeDoc(document);
    buffer_append_string(&reading->fault, reading->fault.size == 0 ? "is not well-formed XML" : "");
    return NULL;
}

xmlDoc *xml_read(struct bytes text, bool keeps_start, struct buffer *fault)
{
    struct reading reading = {.keeps_start = keeps_start};
    xmlDoc *document = NULL;
    xml_silence();
    if (text.size > INT_MAX)
        buffer_append_string(fault, "is XML of 2 GiB or more");
    else if (has_crowded_element(text))
        buffer_append_format(fault, "is XML with more than %d attributes on one element", XML_ATTRIBUTES_MAX);
    else
        document = parse(&reading, text);
    buffer_append_bytes(fault, buffer_bytes(&reading.fault));
    buffer_deinit(&reading.fault);
    return document;
}

/* A prefix may be used within a value, as in xsi:type, so the element takes along all that are in scope. */
static void inherit_namespaces(xmlNode *element)
{
    xmlNs **in_scope = xmlGetNsList(element->doc, element);
    for (xmlNs **each = in_scope; each != NULL && *each != NULL; each++)
        xmlNewNs(element, (*each)->href, (*each)->prefix); /* refuses one that the element has */
    xmlFree((void *)in_scope);
}

static int on_markup(void *value, const char *text, int size)
{
    buffer_append(value, text, (size_t)size);
    return size;
}

void xml_append_markup(struct buffer *value, xmlNode *node)
{
    xmlNode *element = node->type == XML_DOCUMENT_NODE ? xmlFirstElementChild(node) : node;
    inherit_namespaces(element);
    xmlOutputBuffer *output = xmlOutputBufferCreateIO(on_markup, NULL, value, NULL);
    REQUIRE(output != NULL);
    /* Without one, letters in attributes are written as numbers. */
    if (element->doc->encoding == NULL)
        element->doc->encoding = xmlCharStrdup("UTF-8");
    xmlNodeDumpOutput(output, element->doc, element, 0, false, "UTF-8");
    xmlOutputBufferClose(output);
}
