/* The elements at a path, each as a document of its own. Only the one in hand is held as a tree. */
#include "message/split/formats.h"

#include "message/xml.h"

#include <libxml/pattern.h>
#include <libxml/xmlreader.h>
#include <string.h>

struct xml {
    struct splitting *splitting;
    struct reader chunk;
    size_t held_bytes; /* read since the last node */
    bool failed;
    bool has_children;
    bool has_match;
};

enum {
    READ_AHEAD_BYTES = 16 * 1024
};

static xmlPattern *compile(const struct split *split)
{
    xmlInitParser();
    xml_silence();
    return xmlPatterncompile((const xmlChar *)split->path, NULL, XML_PATTERN_XPATH,
                             (const xmlChar **)split->namespaces.items);
}

bool split_xml_can_follow(const struct split *split)
{
    xmlPattern *pattern =
        split->path[0] == '/' && strpbrk(split->path, "@[(") == NULL ? compile(split) : NULL;
    xmlFreePattern(pattern);
    return pattern != NULL;
}

static int on_read(void *context, char *space, int room)
{
    struct xml *xml = context;
    struct splitting *splitting = xml->splitting;
    xml->failed = (xml->chunk.rest.size == 0 &&
                   !decoder_next(&splitting->decoder, &xml->chunk.rest, splitting->error)) ||
                  (xml->held_bytes > READ_AHEAD_BYTES &&
                   !splitting_has_room(splitting, xml->held_bytes - READ_AHEAD_BYTES));
    if (xml->failed)
        return -1;
    struct bytes piece = reader_bytes(&xml->chunk, bytes_prefix(xml->chunk.rest, (size_t)room).size);
    if (piece.size > 0)
        memcpy(space, piece.data, piece.size);
    xml->held_bytes += piece.size;
    return (int)piece.size;
}

/* Returns as xmlTextReaderRead does. */
static int take_element(struct xml *xml, xmlTextReader *reader)
{
    struct splitting *splitting = xml->splitting;
    xmlNode *element = xmlTextReaderExpand(reader);
    if (element == NULL || xml->failed)
        return -1;
    struct buffer markup = {0};
    xml_append_markup(&markup, element);
    xml->has_match = true;
    xml->failed = !splitting_has_room(splitting, markup.size) ||
                  !splitting->take(splitting->context, (struct split_record){buffer_bytes(&markup), NULL},
                                   splitting->error);
    buffer_deinit(&markup);
    xml->held_bytes = 0;
    return xml->failed ? -1 : xmlTextReaderNext(reader);
}

static bool read_all(struct xml *xml, xmlTextReader *reader, xmlPattern *pattern)
{
    struct error *error = xml->splitting->error;
    int status = xmlTextReaderRead(reader);
    while (status == 1) {
        xmlNode *node = xmlTextReaderCurrentNode(reader);
        bool is_element = xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT;
        if (is_element && node->doc->intSubset != NULL && node->doc->intSubset->children != NULL)
            return document_fails(error, "has declarations in its DOCTYPE, which cannot be split");
        xml->has_children |= is_element && xmlTextReaderDepth(reader) > 0;
        xml->held_bytes = 0;
        status = is_element && xmlPatternMatch(pattern, node) == 1 ? take_element(xml, reader)
                                                                   : xmlTextReaderRead(reader);
    }
    return !xml->failed && (status == 0 || document_fails(error, "is not well-formed XML, near line %d",
                                                          xmlTextReaderGetParserLineNumber(reader)));
}

bool split_xml(struct splitting *splitting)
{
    const struct split *split = splitting->split;
    struct xml xml = {.splitting = splitting};
    xmlPattern *pattern = compile(split);
    xmlTextReader *reader = xmlReaderForIO(on_read, NULL, &xml, NULL, "UTF-8",
                                           XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_NOERROR |
                                               XML_PARSE_NOWARNING | XML_PARSE_NODICT);
    REQUIRE(pattern != NULL && reader != NULL);
    bool ok = read_all(&xml, reader, pattern) &&
              (xml.has_match || !xml.has_children || split->may_match_nothing ||
               document_fails(splitting->error,
                              "has no element at xpath:%s; one in a namespace needs a prefix from namespaces",
                              split->path));
    xmlFreeTextReader(reader);
    xmlFreePattern(pattern);
    return ok;
}
