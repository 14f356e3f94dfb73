/* Finds a refusal's own words in its body, for a target that no rule describes. */
#pragma once

#include "base/bytes.h"

/* `body` is UTF-8, and may be cut short. Appends the words of a SOAP fault, of problem details, or of the
 * usual error members in JSON or XML, after "code X: " if it has a code. Appends nothing if it finds no
 * words.
 */
void fault_append_words(struct buffer *out, struct bytes body, long status);
