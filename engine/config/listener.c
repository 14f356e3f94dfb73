#include "config/listener.h"

bool check_listener_tls(const struct completion *completion, const struct listener_settings *listener,
                        const struct node *node)
{
    return (listener->tls.cert == NULL) == (listener->tls.key == NULL) ||
           completion_fails(completion, node_nearest(node, "tls"), "cert and key go together",
                            "give both; they may name the same file");
}

bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right)
{
    return strings_equal(left->tls.cert, right->tls.cert) && strings_equal(left->tls.key, right->tls.key) &&
           left->connections == right->connections && left->timeout_ms == right->timeout_ms;
}
