#include "cli/command.h"
#include "cli/import_reader.h"
#include "cli/output.h"
#include "source/adapter.h"

#include <inttypes.h>
#include <stdio.h>

struct import {
    struct invocation *invocation;
    struct route_settings *route;
    bool dry_run;
    struct import_store *store;
    struct import_counts counts;
    struct import_plan plan;
    struct import_run run;
};

static bool read_operands(struct import *import, struct error *error)
{
    const char *name = import->invocation->operands[0];
    const char *topic = import->run.topic;
    if (import->route == NULL)
        return error_set(error, "%s has no route \"%s\"", import->invocation->config_path, name);
    const struct source_adapter *adapter = import->route->source.kind->adapter;
    if (adapter == NULL || adapter->scan == NULL)
        return error_set(error, "route \"%s\" reads from %s, which has no dead-letter topics to import", name,
                         import->route->source.kind->name);
    if (!adapter->check_topic(&(struct value){.text = topic}, error))
        return error_prefix(error, "\"%s\"", topic);
    if (route_reads_topic(import->route, bytes_of_string(topic))) {
        error_set(error, "route \"%s\" itself reads topic \"%s\"", name, topic);
        return error_hint(error, "name the dead-letter topic, such as %s-dlt", topic);
    }
    return true;
}

static bool open_store(struct import *import, struct error *error)
{
    bool ok =
        open_route(import->invocation, import->route, import->dry_run ? NULL : &import->run.route_id, error);
    close_database(import->invocation);
    return ok && import_store_open(&import->invocation->database, import->route, import->dry_run,
                                   &import->store, error);
}

/* A route at its limit stops reading, and blocked messages would keep it there until somebody acts. */
static bool check_room(const char *key, int64_t limit, int64_t parked, int64_t more, struct error *error)
{
    if (limit == 0 || more == 0 || parked + more < limit)
        return true;
    error_set(error, "%" PRId64 " parked and %" PRId64 " imported would reach limits.%s (%" PRId64 ")",
              parked, more, key, limit);
    return error_hint(error, "nothing was imported; raise the limit, or drain the route first");
}

static bool park_all(struct import *import, struct error *error)
{
    for (int64_t batch = 1; batch <= import->plan.batches; batch++) {
        if (!import_store_park(import->store, batch, &import->run, error)) {
            error_prefix(error, "after %" PRId64 " of %" PRId64 " messages", import->run.parked,
                         import->plan.messages);
            return error->hint[0] == '\0' ? error_hint(error, "run it again: it goes on from there") : false;
        }
    }
    return true;
}

static void print_summary(const struct import *import)
{
    const struct import_counts *counts = &import->counts;
    int64_t parked = import->dry_run ? import->plan.messages : import->run.parked;
    struct rows summary = {0};
    report_number(&summary, "read", counts->read);
    report_number(&summary, import->dry_run ? "to_import" : "imported", parked);
    report_number(&summary, "repeated", counts->read - counts->left_out - parked);
    report_number(&summary, "left_out", counts->left_out);
    report_number(&summary, "groups", import->plan.groups);
    report_number(&summary, "groups_already_parked", import->plan.parked_groups);
    report_number(&summary, "without_origin", counts->without_origin);
    report_number(&summary, "without_key", import->plan.without_key);
    bool as_json = has_option(import->invocation, OPTION_JSON);
    if (as_json)
        output_object(&summary, 0);
    else
        output_rows(&summary, false);
    if (!as_json && import->run.parked > 0)
        printf("\nNone is sent until its group is released. siding groups --route %s lists them.\n",
               import->route->name);
    rows_deinit(&summary);
}

static bool import_topic(struct invocation *invocation, struct error *error)
{
    struct import import = {
        .invocation = invocation,
        .route = settings_find_route(invocation->settings, invocation->operands[0]),
        .dry_run = has_option(invocation, OPTION_DRY_RUN),
        .run = {.topic = invocation->operands[1], .note = invocation->options[OPTION_NOTE]},
    };
    if (!read_operands(&import, error))
        return usage_error(invocation, error);
    REQUIRE(import.route != NULL);
    struct import_choice choice = {import.run.topic, has_option(invocation, OPTION_ANY_TOPIC),
                                   invocation->options[OPTION_CONSUMER_GROUP]};
    const struct limits *limits = &import.route->policy.limits;
    struct import_plan *plan = &import.plan;
    bool ok =
        open_store(&import, error) &&
        import_read(import.route, choice, import.store, &import.counts, error) &&
        import_store_plan(import.store, plan, error) &&
        check_room("parked_messages", limits->parked_messages, plan->route_messages, plan->messages, error) &&
        check_room("parked_bytes", limits->parked_bytes, plan->route_bytes, plan->bytes, error) &&
        (import.dry_run || park_all(&import, error));
    import_store_free(import.store);
    /* One that parks nothing may be the repeat of one that was killed before it came here. */
    if (import.run.parked > 0 || (ok && !import.dry_run))
        keep_action(invocation);
    if (ok)
        print_summary(&import);
    return ok;
}

const struct command IMPORT_COMMAND = {
    .name = "import",
    .operands = "ROUTE TOPIC",
    .operands_min = 2,
    .operands_max = 2,
    .options = TAKES(OPTION_ANY_TOPIC) | TAKES(OPTION_CONSUMER_GROUP) | TAKES(OPTION_NOTE) |
               TAKES(OPTION_DRY_RUN) | TAKES(OPTION_JSON),
    .summary = "Park the records of a Spring dead-letter topic, in their original order.",
    .run = import_topic,
};
