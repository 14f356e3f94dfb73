#include "replay.h"

#include <stdio.h>
#include <string.h>

enum {
    GROUP_TAG_BYTES = 8,
    IDENTITY_TAG_BYTES = 4,
    INSTANT_SIZE = 24
};

static const char *instant_text(char space[INSTANT_SIZE], int64_t instant_ms)
{
    if (instant_ms == NEVER_MS || instant_ms == INT64_MIN)
        return "never";
    snprintf(space, INSTANT_SIZE, "%" PRId64, instant_ms);
    return space;
}

#define INSTANT(instant_ms) instant_text((char[INSTANT_SIZE]){0}, instant_ms)

/* For the instants whose null is 0 in the model. */
static int64_t unless_zero(int64_t instant_ms)
{
    return instant_ms == 0 ? NEVER_MS : instant_ms;
}

static char flag(bool value)
{
    return value ? 't' : 'f';
}

static void append_route(struct buffer *out, const struct database *database)
{
    buffer_append_format(out, "route: paused %c, halted %c, resets %d, delivered %s\n",
                         flag(database->paused_at_ms != NEVER_MS), flag(database->is_halted),
                         database->resets, INSTANT(database->last_delivered_at_ms));
    for (int i = 0; i < database->processes.count; i++)
        buffer_append_format(out, "process %" PRId64 ": expires %" PRId64 "\n",
                             database->processes.items[i].token, database->processes.items[i].expires_at_ms);
    for (const struct clearances *list = database->clearances; list != NULL; list = list->next) {
        if (list->count > 0)
            buffer_append_format(out, "cleared: step %" PRId64 ", %zu messages, in doubt until %" PRId64 "\n",
                                 list->step, list->count, list->doubt_until_ms);
    }
    for (const struct row *row = database->inbox; row != NULL; row = row->next)
        buffer_append_format(out, "inbox: message %" PRId64 ", holds back %c\n", row->id, flag(row->has_tie));
    for (int i = 0; i < database->wake_up_count; i++)
        buffer_append_format(out, "wake-up: message %" PRId64 "\n", database->wake_ups[i]);
}

static void append_stream(struct buffer *out, struct world *world, int stream)
{
    const struct lease *lease = &world->database.streams[stream];
    if (lease->token == 0)
        return;
    buffer_append_format(out, "stream %d: step %" PRId64 ", free %s, resets %d, halted %c, checkpoint %s\n",
                         stream, lease->step, INSTANT(lease->free_at_ms), lease->resets, flag(lease->halted),
                         hex_of(world, lease->checkpoint.data, lease->checkpoint.size));
    for (const struct receipt *receipt = lease->receipts; receipt != NULL; receipt = receipt->next)
        buffer_append_format(out, "receipts of stream %d: step %" PRId64 ", %s\n", stream, receipt->step,
                             hex_of(world, receipt->digests.data, receipt->digests.size));
}

/* The model lists every doubt, and the table has the longest about each message. */
static bool is_longest(const struct doubt *list, const struct doubt *doubt)
{
    bool is_earlier = true;
    for (const struct doubt *other = list; other != NULL; other = other->next) {
        is_earlier &= other != doubt;
        if (other->is_known == doubt->is_known &&
            memcmp(&other->identity, &doubt->identity, sizeof doubt->identity) == 0 &&
            (other->ends_at_ms > doubt->ends_at_ms || (is_earlier && other->ends_at_ms == doubt->ends_at_ms)))
            return false;
    }
    return true;
}

static void append_doubts(struct buffer *out, struct world *world, int number)
{
    const struct doubt *list = world->database.doubts[number];
    for (const struct doubt *doubt = list; doubt != NULL; doubt = doubt->next) {
        if (doubt->ends_at_ms <= world->now_ms || !is_longest(list, doubt))
            continue;
        struct digest group_hash = real_group_hash(world, number);
        struct identity identity = real_identity(&doubt->identity);
        buffer_append_format(
            out, "doubt %s: message %s, ends %" PRId64 "\n", hex_of(world, group_hash.bytes, GROUP_TAG_BYTES),
            hex_of(world, identity.bytes, doubt->is_known ? IDENTITY_TAG_BYTES : 0), doubt->ends_at_ms);
    }
}

static void append_message(struct buffer *out, struct world *world, const char *spelling,
                           const struct row *row)
{
    static const char *const verdicts[] = {[VERDICT_TRANSIENT] = "transient",
                                           [VERDICT_OUTAGE] = "outage",
                                           [VERDICT_BLOCKED] = "blocked",
                                           [VERDICT_SKIP] = "skip"};
    struct identity identity = real_identity(&row->identity);
    buffer_append_format(out,
                         "message %" PRId64 ": %s, group %s, position %" PRId64 ", received %" PRId64
                         ", %d bytes, lent until %s, holds back %c, fixed %c, moved %c\n",
                         row->id, hex_of(world, identity.bytes, sizeof identity.bytes), spelling,
                         row->position, row->received_at_ms, database_stored_size(world, row),
                         INSTANT(unless_zero(row->lent_until_ms)), flag(row->has_tie),
                         flag(row->is_fixed_unread), flag(row->is_moved));
    const struct failure *failure = row->failure;
    if (failure != NULL)
        buffer_append_format(out,
                             "failure of message %" PRId64 ": %s at %" PRId64 ", retry %" PRId64 ", %" PRId32
                             " tries, %" PRId32 " attempts, released %c\n",
                             row->id, verdicts[failure->verdict], row->failed_at_ms,
                             row->failed_at_ms + failure->retry_ms, failure->tally.tries,
                             failure->tally.attempts, flag(row->released));
}

static void append_group(struct buffer *out, struct world *world, int number)
{
    static const char *const states[] = {[GROUP_READY] = "ready",
                                         [GROUP_RETRYING] = "retrying",
                                         [GROUP_BLOCKED] = "blocked",
                                         [GROUP_HELD] = "held",
                                         [GROUP_WAITING] = "waiting"};
    const struct group *group = &world->database.groups[number];
    const char *spelling = real_group_spelling(world, number);
    if (world->database.held_at_ms[number] != NEVER_MS)
        buffer_append_format(out, "hold %s: since %" PRId64 "\n", spelling,
                             world->database.held_at_ms[number]);
    if (group->id == 0)
        return;
    buffer_append_format(out,
                         "group %s: %s, due %s, positions %" PRId64 " to %" PRId64 ", claim %" PRId64
                         " on message %" PRId64 ", in doubt until %s, held back by %" PRId64
                         ", shows error %c, shows spread %c, head at %" PRId64 "\n",
                         spelling, states[group->state], INSTANT(group->due_at_ms), group->delivered_position,
                         group->last_position, group->claim, group->marked_id,
                         INSTANT(group->claim == 0 ? NEVER_MS : unless_zero(group->doubt_until_ms)),
                         group->waits_behind, flag(group->shows_error), flag(group->shows_spread),
                         max_i64(group->head_at_ms, group->removal_head_at_ms));
    for (const struct row *row = group->rows; row != NULL; row = row->next)
        append_message(out, world, spelling, row);
}

static void append_drain(struct buffer *out, const struct world *world, const struct drain_row *drain)
{
    buffer_append_format(out, "drain %" PRId64 ": round %" PRId64 ", free %" PRId64 "\n", drain->token,
                         drain->round, drain->free_at_ms);
    for (int i = 0; i < drain->marked_count; i++)
        buffer_append_format(out, "mark of drain %" PRId64 ": message %" PRId64 "\n", drain->token,
                             drain->marked_ids[i] / GROUPS_MAX);
    for (int i = 0; i < drain->planned_count; i++) {
        const struct planned *planned = &drain->plan[i];
        int number = (int)(planned->group_id % GROUPS_MAX);
        bool is_gone = planned->group_id != world->database.groups[number].id;
        buffer_append_format(out, "plan of drain %" PRId64 ": group %s at %" PRId64 "\n", drain->token,
                             is_gone ? "gone" : real_group_spelling(world, number), planned->head_at_ms);
    }
}

void replay_append_state(struct buffer *out, struct world *world)
{
    const struct database *database = &world->database;
    append_route(out, database);
    for (int stream = 0; stream < STREAMS_MAX; stream++)
        append_stream(out, world, stream);
    for (int number = 0; number < GROUPS_MAX; number++) {
        append_group(out, world, number);
        append_doubts(out, world, number);
    }
    for (int i = 0; i < database->drain_count; i++)
        append_drain(out, world, database->drains[i]);
}
