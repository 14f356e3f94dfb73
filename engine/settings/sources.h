/* The keys of the sources without a broker, of `split` and of `admin`, and their completion. Each `node` is
 * the route's, or that section's. */
#pragma once

#include "settings/completion.h"
#include "settings/keys.h"

#define ROUTE(member) MEMBER(struct route_settings, member)

/* sources.c */
extern const struct key INBOX_KEYS[];
extern const struct key PUSH_KEYS[];
extern const struct key FILES_SOURCE_KEYS[];
MUST_CHECK bool complete_source(const struct completion *completion, struct route_settings *route,
                                const struct node *node);
/* For two routes of one file. */
MUST_CHECK bool check_intakes_apart(const struct completion *completion, const struct route_settings *earlier,
                                    const struct node *node);
/* `node` is the section with the listener's keys. */
MUST_CHECK bool check_listener_tls(const struct completion *completion,
                                   const struct listener_settings *listener, const struct node *node);
/* In all but their addresses. */
bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right);

/* admin.c */
extern const struct key ADMIN_KEYS[];
MUST_CHECK bool complete_admin(struct settings *settings, const struct node *node, struct error *error);

/* pull.c */
extern const struct key PULL_KEYS[];
MUST_CHECK bool complete_pull(const struct completion *completion, struct route_settings *route,
                              const struct node *node);
void pull_deinit(struct pull_settings *pull);

/* split.c */
extern const struct key SPLIT_KEYS[];
/* The column that a selector names, within its text, or NULL. */
const char *column_of_selector(const char *text);
MUST_CHECK bool complete_split(const struct completion *completion, struct route_settings *route,
                               const struct node *node);
