/* sql/2_engine/step.sql and lease.sql. */
#include "world.h"

#include <string.h>

/* The statuses of lease.sql. */
enum lease_status {
    LEASE_APPLIED,
    LEASE_REPEATED,
    LEASE_NOT_OWNED,
    LEASE_HALTED
};

static int stream_of(const struct step_stream *entry)
{
    return entry->name[0] - '0';
}

static void lose_last_write(struct lease *lease)
{
    lease->checkpoint = lease->checkpoint_before;
    if (lease->receipts != NULL && lease->receipts->step == lease->step)
        lease->receipts = lease->receipts->next;
}

static struct bytes set_aside(struct world *world, struct bytes checkpoint)
{
    if (checkpoint.size == 0 || checkpoint.data[0] == OFFSETS_SET_ASIDE)
        return checkpoint;
    uint8_t *marked = world_allocate(world, checkpoint.size + 1, 1);
    marked[0] = OFFSETS_SET_ASIDE;
    memcpy(marked + 1, checkpoint.data, checkpoint.size);
    return (struct bytes){marked, checkpoint.size + 1};
}

static void apply_reset(struct world *world, int stream)
{
    struct lease *lease = &world->database.streams[stream];
    world_count(world, PATH_ROUTE_RESET);
    judge_allow_replay(world, stream);
    lease->receipts = NULL;
    if (!lease->halted && world_is_kafka(world))
        lease->checkpoint = set_aside(world, lease->checkpoint);
    lease->resets = world->database.resets;
}

static bool is_outdated(const struct lease *lease, const struct step_call *call)
{
    for (const struct former_owner *former = lease->former_owners; former != NULL; former = former->next) {
        if (former->token == call->token && former->step >= call->step.number)
            return true;
    }
    return false;
}

static void remember_owner(struct world *world, struct lease *lease)
{
    struct former_owner *former = world_allocate(world, 1, sizeof *former);
    *former = (struct former_owner){lease->former_owners, lease->token, lease->step};
    lease->former_owners = former;
}

/* _acquire_stream */
static enum lease_status acquire(struct world *world, const struct step_call *call, int stream,
                                 int64_t free_at_ms)
{
    struct lease *lease = &world->database.streams[stream];
    bool reset = lease->resets < world->database.resets;
    bool ours = lease->token == call->token;
    bool released = lease->free_at_ms == NEVER_MS;
    if (lease->halted && !reset)
        return LEASE_HALTED;
    if (ours ? lease->step > call->step.number : !released && lease->free_at_ms >= world->now_ms)
        return LEASE_NOT_OWNED;
    if (!ours && is_outdated(lease, call))
        return LEASE_NOT_OWNED;
    if (!ours)
        remember_owner(world, lease);
    lease->free_at_ms = free_at_ms;
    if (ours && lease->step == call->step.number)
        return LEASE_REPEATED;

    TRACE(world, NULL, "table: process %" PRId64 " acquires s%d", call->token >> 20, stream);
    if (!ours && !released) {
        world_count(world, PATH_TAKEOVER);
        database_doubt_cleared(world, lease->token);
        judge_takeover(world, stream);
    }
    if (!released && world->plant == PLANT_SEND_BEFORE_CHECKPOINT)
        lose_last_write(lease);
    if (reset)
        apply_reset(world, stream);
    lease->token = call->token;
    lease->epoch++;
    lease->step = call->step.number;
    lease->halted = false;
    lease->checkpoint_before = lease->checkpoint;
    return LEASE_APPLIED;
}

static void write_receipts(struct world *world, struct lease *lease, const struct step_stream *entry)
{
    if (entry->receipts.size > 0) {
        struct receipt *receipt = world_allocate(world, 1, sizeof *receipt);
        *receipt =
            (struct receipt){lease->receipts, lease->epoch, lease->step, buffer_bytes(&entry->receipts)};
        lease->receipts = receipt;
    }
    if (entry->forget.through_step == 0 && !entry->forget.inherited)
        return;
    for (struct receipt **link = &lease->receipts; *link != NULL;) {
        bool own = (*link)->epoch == lease->epoch;
        if (own ? (*link)->step <= entry->forget.through_step : entry->forget.inherited) {
            TRACE(world, NULL, "table: forgets the receipts of step %" PRId64, (*link)->step);
            world_count(world, own ? PATH_RECEIPT_FORGOTTEN : PATH_INHERITED_FORGOTTEN);
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
}

/* _keep_stream */
static enum lease_status keep(struct world *world, const struct step_call *call,
                              const struct step_stream *entry, int64_t free_at_ms)
{
    struct lease *lease = &world->database.streams[stream_of(entry)];
    bool ours = lease->token == call->token;
    if (ours && lease->step == call->step.number) {
        lease->free_at_ms = free_at_ms;
        return LEASE_REPEATED;
    }
    if (ours ? lease->step > call->step.number || lease->free_at_ms == NEVER_MS
             : world->plant != PLANT_NO_FENCE) {
        world_count(world, PATH_FENCED);
        return LEASE_NOT_OWNED;
    }
    if (ours) {
        lease->step = call->step.number;
        lease->free_at_ms = free_at_ms;
    }
    lease->checkpoint_before = lease->checkpoint;
    if (entry->checkpoint.size > 0) {
        lease->checkpoint = buffer_bytes(&entry->checkpoint);
        world->judge.lacks_checkpoint[stream_of(entry)] = false;
    }
    lease->halted = entry->halt_reason != NULL;
    if (entry->intent == STEP_RELEASE)
        TRACE(world, NULL, "table: s%d is released%s", stream_of(entry), lease->halted ? " and halted" : "");
    if (lease->halted && world->broker.streams[stream_of(entry)].generation == 0)
        world_fail(world, "Progress", "s%d is halted although it was not re-created", stream_of(entry));
    if (lease->halted)
        world_count(world, PATH_HALTED);
    write_receipts(world, lease, entry);
    return LEASE_APPLIED;
}

/* _checkpoints */
static void read_checkpoint(struct world *world, const struct lease *lease, struct stream_result *result)
{
    size_t size = 0;
    for (const struct receipt *receipt = lease->receipts; receipt != NULL; receipt = receipt->next)
        size += receipt->digests.size;
    uint8_t *digests = world_allocate(world, size, 1);
    result->checkpoint = lease->checkpoint;
    result->resets = lease->resets;
    result->receipts = (struct bytes){digests, size};
    for (const struct receipt *receipt = lease->receipts; receipt != NULL; receipt = receipt->next)
        digests = mempcpy(digests, receipt->digests.data, receipt->digests.size);
}

/* Returns whether the step's parks apply to the stream. */
static bool step_stream(struct world *world, const struct step_call *call, const struct step_stream *entry,
                        struct stream_result *result)
{
    const struct lease *lease = &world->database.streams[stream_of(entry)];
    int64_t free_at_ms = entry->intent == STEP_RELEASE ? NEVER_MS : world->now_ms + call->step.fence_ms;
    bool acquires = entry->intent == STEP_ACQUIRE;
    enum lease_status status =
        acquires ? acquire(world, call, stream_of(entry), free_at_ms) : keep(world, call, entry, free_at_ms);
    if (status == LEASE_REPEATED)
        world_count(world, PATH_STEP_REPEATED);
    if (status == LEASE_HALTED)
        *result = (struct stream_result){.status = STREAM_HALTED, .halt_reason = "halted"};
    if (status == LEASE_NOT_OWNED)
        result->status = STREAM_ELSEWHERE;
    else if (acquires)
        read_checkpoint(world, lease, result);
    else if (lease->resets < world->database.resets)
        result->status = STREAM_RESET;
    return status == LEASE_APPLIED && !acquires;
}

/* _return_loans */
static void return_loan(struct world *world, const struct step_call *call, const struct step_loan *loan)
{
    int number = world->traffic.records[traffic_number(&loan->identity)].group;
    struct group *group = &world->database.groups[number];
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->lent_until_ms > world->now_ms && row->lent_token == call->token &&
            row->lent_step < call->step.number &&
            memcmp(&row->identity, &loan->identity, sizeof row->identity) == 0) {
            world_count(world, PATH_LOAN_RETURNED);
            database_record(world, group, row, loan->failure);
            database_forget_doubt(&world->database, number, &loan->identity);
            if (loan->failure != NULL)
                database_note_doubt(world, number, &loan->identity, world->now_ms + loan->failure->doubt_ms);
            return;
        }
    }
}

static void create_group(struct world *world, int number, const struct failure *first,
                         struct step_answer *answer)
{
    struct group *group = database_create_group(world, number);
    group->due_at_ms = NEVER_MS;
    group->shows_error = first != NULL;
    bool blocked = first != NULL && first->verdict == VERDICT_BLOCKED;
    bool for_cron =
        first != NULL && first->verdict == VERDICT_TRANSIENT && world->scenario.policy.scheduled_drain;
    if (first != NULL && first->verdict != VERDICT_SKIP)
        group->state = blocked ? GROUP_BLOCKED : GROUP_RETRYING;
    if (first == NULL && !world->scenario.policy.table_only && world->database.held_at_ms[number] == NEVER_MS)
        world_count(world, PATH_SPILL);
    if (!blocked && !for_cron) {
        int64_t wait_ms = first == NULL ? 0 : first->retry_ms;
        group->due_at_ms = world->now_ms + wait_ms;
        answer->next_due_ms = min_i64(answer->next_due_ms, wait_ms);
    }
}

/* _park */
static void park(struct world *world, const struct step_call *call, const struct step_park *entry,
                 struct step_answer *answer)
{
    const struct message *message = entry->message;
    int number = traffic_number(&message->identity);
    bool is_keyless = traffic_is_keyless(world, &message->identity);
    int group_number = is_keyless ? NO_KEY_GROUP : world->traffic.records[number].group;
    struct group *group = &world->database.groups[group_number];
    bool stages = world->scenario.arrangement != ARRANGE_NONE;
    if (message->reading != NULL && database_is_duplicate(world, number))
        return;
    if (group->id == 0)
        create_group(world, group_number, stages ? NULL : entry->failure, answer);
    group->unarranged = stages;
    struct row **link = &group->rows;
    while (*link != NULL)
        link = &(*link)->next;
    *link = world_allocate(world, 1, sizeof **link);
    **link = (struct row){
        .id = ++world->database.last_message_id,
        .stage = !stages                    ? STAGE_IN_LINE
                 : message->reading != NULL ? STAGE_WAITING
                                            : STAGE_UNREAD,
        .was_read = message->reading != NULL,
        .has_tie = is_keyless && message->key.size > 0,
        .partition = message->partition,
        .position = stages ? 0 : ++group->last_position,
        .received_at_ms = world->now_ms,
        .identity = message->identity,
        .size = (int)message->body.size,
        .failure = entry->failure,
        .failed_at_ms = world->now_ms,
        .lent_until_ms = entry->lent ? world->now_ms + call->step.fence_ms : 0,
        .lent_token = call->token,
        .lent_step = call->step.number,
    };
    TRACE(world, NULL, "table: m%d is parked%s", number, entry->lent ? ", lent" : "");
    judge_park(world, number);
    if (call->step.blocks_spread && !is_keyless)
        database_block_spread(world, call, group, *link, entry->is_spread);
    if (entry->lent)
        world_count(world, PATH_LOAN);
}

void database_step(struct world *world, const struct step_call *call, struct step_answer *answer)
{
    const struct database *database = &world->database;
    *answer = (struct step_answer){.suspension = database_suspension(database), .next_due_ms = NEVER_MS};
    bool applied[STREAMS_MAX] = {false};
    for (size_t i = 0; i < call->step.streams.count; i++)
        applied[i] = step_stream(world, call, &call->step.streams.items[i], &answer->streams[i]);
    database_take_inbox(world, NULL);
    for (size_t i = 0; i < call->step.loans.count; i++)
        return_loan(world, call, &call->step.loans.items[i]);
    for (size_t i = 0; i < call->step.doubts.count; i++) {
        const struct step_doubt *doubt = &call->step.doubts.items[i];
        database_note_doubt(world, traffic_group(&doubt->group_hash), &doubt->identity,
                            world->now_ms + doubt->wait_ms);
    }
    for (size_t i = 0; i < call->step.parks.count; i++) {
        if (applied[call->step.parks.items[i].stream])
            park(world, call, &call->step.parks.items[i], answer);
    }
    for (int number = 0; number < world->scenario.groups; number++) {
        if (database->groups[number].unarranged)
            database_arrange(world, &world->database.groups[number], false);
    }
    if (call->step.writes_cleared)
        database_note_cleared(world, call);
    for (size_t i = 0; i < call->step.look_ups.count; i++) {
        int number = traffic_group(&call->step.look_ups.items[i]);
        answer->parked[i] = database->groups[number].id != 0 || database->held_at_ms[number] != NEVER_MS ||
                            database_doubt_ends_ms(world, number, NULL) > 0 ||
                            database_is_tied(world, number, &call->step.look_up_keys.items[i]);
        answer->spread[i] = call->step.blocks_spread && database_look_up_spread(world, call, number);
    }
}
