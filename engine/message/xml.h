/* Reads XML that nobody vouches for: it touches no file or network, and its cost is bounded. It keeps no
 * state, so any thread may use it. */
#pragma once

#include "base/bytes.h"

#include <libxml/tree.h>

enum {
    XML_DEPTH_MAX = 256,
    XML_NODES_MAX = 1000000,            /* elements, attributes, comments and processing instructions */
    XML_NAMES_MAX = 100000,             /* different ones: the dictionary of libxml2 slows with each */
    XML_ATTRIBUTES_MAX = 1000,          /* of one element */
    XML_NAMESPACES_MAX = 1000,          /* declared on an element and its ancestors */
    XML_ENTITY_BYTES_MAX = 1024 * 1024, /* that all references to entities expand to */
};

/* Keeps libxml2 from printing on this thread. */
void xml_silence(void);

/* `text` is UTF-8 with no NUL, whatever it declares. Release the result with xmlFreeDoc(). On NULL, appends
 * to `fault` what reads on from "the body". With `keeps_start`, a document that has a fault is returned as
 * far as it is sound. */
xmlDoc *xml_read(struct bytes text, bool keeps_start, struct buffer *fault);

/* Appends an element as a document of its own, in UTF-8. */
void xml_append_markup(struct buffer *value, xmlNode *node);
