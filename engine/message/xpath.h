/* An XPath 1.0 expression, compiled once and evaluated over many documents. libxml2 keeps the state of an
 * evaluation in it, so only one thread may evaluate it. Others compile it again. */
#pragma once

#include "message/selector.h"

#include <libxml/tree.h>

enum {
    XPATH_STEPS_MAX = 20000000 /* of work on one document */
};

struct xpath;

/* Appends to `spelling` the expression in one line, with the namespaces that it uses. */
MUST_CHECK bool xpath_compile(const char *text, struct xml_namespaces namespaces, struct xpath **xpath,
                              struct buffer *spelling, struct error *error);
struct xpath *xpath_compile_again(const struct xpath *original);
void xpath_free(struct xpath *xpath);
/* See selector_keep_markup(). */
void xpath_keep_markup(struct xpath *xpath);

/* Appends to `value`. For an unreadable document, appends to `fault` what reads on from "the body". */
enum selection xpath_select(struct xpath *xpath, struct bytes document, struct buffer *value,
                            struct buffer *fault);
/* Likewise, in a document that xml_read has read, or NULL if that has failed. */
enum selection xpath_select_in_tree(struct xpath *xpath, xmlDoc *tree, struct buffer *value,
                                    struct buffer *fault);
