/* Finds the server's own explanation in the body of a refusal, where no rule says where to look. It keeps no
 * state, so any thread may call it. */
#pragma once

#include "base/bytes.h"

/* `body` is UTF-8, and may be cut short. Appends the words of a SOAP fault, of problem details, or of the
 * usual error members in JSON or XML, after "code X: " if it has a code. Appends nothing if it finds no
 * words. */
void fault_append_words(struct buffer *out, struct bytes body, long status);
