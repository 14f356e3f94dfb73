#include "config/encoding.h"

#include "config/checks.h"
#include "message/encoding.h"

bool check_encoding(const struct value *value, struct error *error)
{
    return encoding_is_known(value->text) ||
           check_fails(error, "is not an encoding", "write one that iconv --list has, such as windows-1252");
}

bool complete_encoding(const struct completion *completion, struct route_settings *route,
                       const struct node *node)
{
    if (route->encoding != NULL && route->split.encoding != NULL)
        return completion_fails(completion, node_nearest(node, "split.encoding"),
                                "this is the same setting as the route's encoding", "remove it here");
    route->source_encoding = route->encoding != NULL ? route->encoding : route->split.encoding;
    route->message_encoding = route->split.by != NULL ? "UTF-8" : route->source_encoding;
    route->ordering.encoding = route->message_encoding;
    return true;
}
