/* What each kind of target adds to the configuration. Its file has the keys and these functions. */
#pragma once

#include "config/completion.h"
#include "config/keys.h"

/* The offsets of a kind's keys start at struct target_settings. */
#define TARGET(member) MEMBER(struct target_settings, member)
#define TIMEOUT_KEY                                                                                          \
    {                                                                                                        \
        "timeout", KEY_DURATION, TARGET(timeout_ms), .preset = "10s", .min = "1ms", .max = "24h"             \
    }

extern const struct key HTTP_TARGET_KEYS[];
extern const struct key KAFKA_TARGET_KEYS[];
extern const struct key RABBITMQ_TARGET_KEYS[];
extern const struct key SQL_TARGET_KEYS[];
extern const struct key FILES_TARGET_KEYS[];

struct target_completer {
    /* `node` is the kind's own section. Even if it fails, `deinit` is due. */
    bool (*complete)(const struct completion *completion, struct target_settings *target,
                     const struct node *node);
    /* Frees what `complete` added outside the keys. It may never have been called. */
    void (*deinit)(struct target_settings *target);
};

extern const struct target_completer HTTP_TARGET_COMPLETER;
extern const struct target_completer KAFKA_TARGET_COMPLETER;
extern const struct target_completer RABBITMQ_TARGET_COMPLETER;
extern const struct target_completer SQL_TARGET_COMPLETER;
extern const struct target_completer FILES_TARGET_COMPLETER;
