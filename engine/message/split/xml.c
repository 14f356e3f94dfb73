/* The elements at a path, each as a document of its own. Only the one in hand is held as a tree. */
#include "message/split/formats.h"

#include "base/text.h"
#include "message/xml.h"

#include <inttypes.h>
#include <libxml/pattern.h>
#include <libxml/xmlreader.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

enum {
    READ_AHEAD_BYTES = 16 * 1024,
    NAME_BYTES_MAX = 100,
};

struct xml {
    struct splitting *splitting;
    struct reader chunk;
    size_t buffered_bytes; /* read since the last node */
    bool failed;

    /* For each depth, what has been seen among the children of the open element above it. */
    struct siblings {
        bool has_record;
        int64_t lookalike_line;
    } siblings[XML_DEPTH_MAX + 2];

    /* These tell an empty batch from a document of another kind. */
    char root[NAME_BYTES_MAX];
    bool has_expected_root;
    bool has_content;
    int64_t lookalike_line; /* of the first element that has a record's name, but not its path */
    bool has_soap_fault;
    char neighbour[NAME_BYTES_MAX]; /* the last other element at the records' depth */
    int64_t list_line;              /* where that name first came twice running, as renamed records would */
};

static xmlPattern *compile(const struct split *split, const char *path)
{
    xmlInitParser();
    xml_silence();
    return xmlPatterncompile((const xmlChar *)path, NULL, XML_PATTERN_XPATH,
                             (const xmlChar **)split->namespaces.items);
}

bool split_xml_can_follow(const struct split *split)
{
    xmlPattern *pattern =
        split->path[0] == '/' && strpbrk(split->path, "@[(") == NULL ? compile(split, split->path) : NULL;
    xmlFreePattern(pattern);
    return pattern != NULL;
}

static int on_read(void *context, char *space, int room)
{
    struct xml *xml = context;
    struct splitting *splitting = xml->splitting;
    xml->failed = (xml->chunk.rest.size == 0 &&
                   !decoder_next(&splitting->decoder, &xml->chunk.rest, splitting->error)) ||
                  (xml->buffered_bytes > READ_AHEAD_BYTES &&
                   !splitting_has_room(splitting, xml->buffered_bytes - READ_AHEAD_BYTES));
    if (xml->failed)
        return -1;
    struct bytes piece = reader_bytes(&xml->chunk, bytes_prefix(xml->chunk.rest, (size_t)room).size);
    if (piece.size > 0)
        memcpy(space, piece.data, piece.size);
    xml->buffered_bytes += piece.size;
    return (int)piece.size;
}

/* A node's own number stops at 65,535. From there on it is the parser's, which may be a few lines ahead. */
static int64_t line_of(xmlTextReader *reader)
{
    unsigned short line = xmlTextReaderCurrentNode(reader)->line;
    return line < USHRT_MAX ? line : xmlTextReaderGetParserLineNumber(reader);
}

/* Returns as xmlTextReaderRead does. */
static int take_element(struct xml *xml, xmlTextReader *reader)
{
    struct splitting *splitting = xml->splitting;
    int64_t line = line_of(reader);
    xmlNode *element = xmlTextReaderExpand(reader);
    if (element == NULL || xml->failed)
        return -1;
    struct buffer markup = {0};
    xml_append_markup(&markup, element);
    xml->failed = !splitting_has_room(splitting, markup.size) ||
                  !splitting_take(splitting, buffer_bytes(&markup), line, NULL);
    buffer_deinit(&markup);
    xml->buffered_bytes = 0;
    return xml->failed ? -1 : xmlTextReaderNext(reader);
}

static xmlTextReader *open_reader(struct xml *xml, int options)
{
    decoder_rewind(&xml->splitting->decoder);
    xml->chunk = (struct reader){0};
    xml->buffered_bytes = 0;
    xmlTextReader *reader = xmlReaderForIO(on_read, NULL, xml, NULL, "UTF-8",
                                           options | XML_PARSE_NONET | XML_PARSE_IGNORE_ENC |
                                               XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NODICT);
    REQUIRE(reader != NULL);
    return reader;
}

static bool explain(struct xml *xml, xmlTextReader *reader)
{
    return !xml->failed && document_fails(xml->splitting->error, "is not well-formed XML, near line %d",
                                          xmlTextReaderGetParserLineNumber(reader));
}

/* The length of the path's first step with its slash, or 0 if that does not name the root. */
static int root_step_length(const char *path)
{
    size_t length = 1 + strcspn(path + 1, "/|");
    return length == 1 || path[length - 1] == '*' ? 0 : (int)length;
}

static void copy_name(char name[NAME_BYTES_MAX], const xmlNode *element)
{
    struct bytes start = text_prefix(bytes_of_string((const char *)element->name), NAME_BYTES_MAX - 1);
    memcpy(name, start.data, start.size);
    name[start.size] = '\0';
}

static void note_root(struct xml *xml, xmlNode *root)
{
    const struct split *split = xml->splitting->split;
    copy_name(xml->root, root);
    char *step = string_format("%.*s", root_step_length(split->path), split->path);
    xmlPattern *pattern = step[0] == '\0' ? NULL : compile(split, step);
    xml->has_expected_root = pattern != NULL && xmlPatternMatch(pattern, root) == 1;
    xml->has_content = root->properties != NULL;
    xmlFreePattern(pattern);
    free(step);
}

/* The option that allows a text of over 10 MB also lifts libxml2's limit on what entities expand to. So the
 * document is first read without it as far as the root, by when any entity has been declared. */
static bool read_root(struct xml *xml)
{
    xmlTextReader *reader = open_reader(xml, 0);
    int status = xmlTextReaderRead(reader);
    while (status == 1 && xmlTextReaderNodeType(reader) != XML_READER_TYPE_ELEMENT)
        status = xmlTextReaderRead(reader);
    xmlNode *root = status == 1 && !xml->failed ? xmlTextReaderCurrentNode(reader) : NULL;
    bool ok = root != NULL || explain(xml, reader);
    if (root != NULL && root->doc->intSubset != NULL && root->doc->intSubset->children != NULL)
        ok = document_fails(xml->splitting->error, "has declarations in its DOCTYPE, which cannot be split");
    else if (root != NULL)
        note_root(xml, root);
    xmlFreeTextReader(reader);
    return ok;
}

/* Whether records could stand at this depth, where the root's is 0. */
static bool is_depth_of_records(const char *path, int depth)
{
    int steps = 0;
    for (const char *place = path; *place != '\0' && *place != '|'; place++)
        steps += *place == '/';
    return depth > 0 && (strstr(path, "//") != NULL ? depth == 1 : depth == steps - 1);
}

static void note_other_element(struct xml *xml, xmlTextReader *reader)
{
    const char *step = strrchr(xml->splitting->split->path, '/') + 1;
    const char *record_name = strchr(step, ':') == NULL ? step : strrchr(step, ':') + 1;
    const xmlNode *element = xmlTextReaderCurrentNode(reader);
    const char *name = (const char *)element->name;
    int depth = xmlTextReaderDepth(reader);
    xml->siblings[depth + 1] = (struct siblings){0};
    if (depth > 0 && strcasecmp(name, record_name) == 0) {
        xml->siblings[depth].lookalike_line = line_of(reader);
        xml->lookalike_line = xml->lookalike_line > 0 ? xml->lookalike_line : line_of(reader);
    }
    xml->has_soap_fault |= strcmp(xml->root, "Envelope") == 0 && strcmp(name, "Fault") == 0;
    if (xml->list_line > 0 || !is_depth_of_records(xml->splitting->split->path, depth))
        return;
    if (strcmp(name, xml->neighbour) == 0)
        xml->list_line = line_of(reader);
    copy_name(xml->neighbour, element);
}

static bool read_all(struct xml *xml, xmlTextReader *reader, xmlPattern *pattern)
{
    int status = xmlTextReaderRead(reader);
    while (status == 1) {
        int type = xmlTextReaderNodeType(reader);
        int depth = xmlTextReaderDepth(reader);
        if (depth > XML_DEPTH_MAX)
            return document_fails(xml->splitting->error, "is nested deeper than %d levels", XML_DEPTH_MAX);
        xml->has_content |= depth > 0 && (type == XML_READER_TYPE_ELEMENT || type == XML_READER_TYPE_TEXT ||
                                          type == XML_READER_TYPE_CDATA);
        xml->buffered_bytes = 0;
        bool is_element = type == XML_READER_TYPE_ELEMENT;
        bool is_record = is_element && xmlPatternMatch(pattern, xmlTextReaderCurrentNode(reader)) == 1;
        if (is_element && !is_record)
            note_other_element(xml, reader);
        struct siblings *siblings = &xml->siblings[depth];
        siblings->has_record |= is_record;
        if (siblings->has_record && siblings->lookalike_line > 0)
            return document_fails(xml->splitting->error,
                                  "has an element among its records on line %" PRId64
                                  " that differs from them only in its namespace or case; "
                                  "if it is no record, end the path with * and choose with a filter",
                                  siblings->lookalike_line);
        status = is_record ? take_element(xml, reader) : xmlTextReaderRead(reader);
    }
    return (status == 0 && !xml->failed) || explain(xml, reader);
}

/* A document without records is an empty batch only if it is the kind of document that the path is for. */
static bool check_is_empty_batch(const struct xml *xml)
{
    static const char advice[] = "one in a namespace needs a prefix from namespaces";
    struct error *error = xml->splitting->error;
    const char *path = xml->splitting->split->path;
    int root_length = root_step_length(path);
    if (root_length > 0 && !xml->has_expected_root)
        return document_fails(error, "has the root element \"%s\", which is not the \"%.*s\" of xpath:%s; %s",
                              xml->root, root_length - 1, path + 1, path, advice);
    if (xml->lookalike_line > 0)
        return document_fails(
            error, "has no element at xpath:%s, but one of that name on line %" PRId64 "; check the path: %s",
            path, xml->lookalike_line, advice);
    if (xml->has_soap_fault)
        return document_fails(error, "is a SOAP fault, with no element at xpath:%s", path);
    if (xml->has_expected_root && xml->list_line > 0)
        return document_fails(error,
                              "has no element at xpath:%s, but a list of \"%s\" there on line %" PRId64
                              "; if those are never records, end the path with * and choose with a filter",
                              path, xml->neighbour, xml->list_line);
    return xml->has_expected_root || !xml->has_content ||
           document_fails(error,
                          "has no element at xpath:%s; to take that as an empty batch, start the path with "
                          "the root's name",
                          path);
}

bool split_xml(struct splitting *splitting)
{
    struct xml xml = {.splitting = splitting};
    xmlPattern *pattern = compile(splitting->split, splitting->split->path);
    REQUIRE(pattern != NULL);
    xmlTextReader *reader = read_root(&xml) ? open_reader(&xml, XML_PARSE_HUGE) : NULL;
    bool ok = reader != NULL && read_all(&xml, reader, pattern) &&
              (splitting->record_count > 0 || check_is_empty_batch(&xml));
    xmlFreeTextReader(reader);
    xmlFreePattern(pattern);
    return ok;
}
