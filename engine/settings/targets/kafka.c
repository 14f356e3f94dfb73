#include "settings/targets/kinds.h"

const struct key KAFKA_TARGET_KEYS[] = {TIMEOUT_KEY, {0}};

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    (void)target;
    return completion_fails(completion, node, "this kind of target is not supported", "use http");
}

const struct target_completer KAFKA_TARGET_COMPLETER = {complete, NULL};
