/* Counts the rare paths, since a run that never takes one of them proves less than it seems to. */
#pragma once

/* The replay's sample must take these too, so that they are compared with the SQL. */
#define REPLAYED_PATHS(X)                                                                                    \
    X(TAKEOVER, "a lapsed lease was taken over")                                                             \
    X(FENCED, "a step was refused for a lost stream")                                                        \
    X(STEP_REPEATED, "a step that had applied came again")                                                   \
    X(ROUND_REPEATED, "a round that had applied came again")                                                 \
    X(LATE_COMMIT, "a lost attempt reached the database late")                                               \
    X(DRAIN_REAPED, "a dead drain was cleared away")                                                         \
    X(CLAIMS_LOST, "a drain found its claims gone")                                                          \
    X(MARK_UNUSED, "a mark was handed in unsent")                                                            \
    X(PASSED_ON, "a delivery marked the next message at once")                                               \
    X(TURN_OVER, "a group yielded its turn")                                                                 \
    X(STATE_LOCKED, "an outcome was recorded past an open transaction")                                      \
    X(JOB_DONE, "a drain job finished its plan")                                                             \
    X(SPILL, "a lane spilled")                                                                               \
    X(LOAN, "a head was parked with its request open")                                                       \
    X(LOAN_RETURNED, "a loan was returned")                                                                  \
    X(LOAN_LAPSED, "a loan lapsed")                                                                          \
    X(EXHAUSTED_SKIPPED, "the drain skipped such a message")                                                 \
    X(OVERSIZED, "the drain refused an oversized message")                                                   \
    X(HALTED, "a re-created topic halted its stream")                                                        \
    X(ROUTE_RESET, "a reset made a stream forget")                                                           \
    X(RECEIPT_FORGOTTEN, "a receipt was forgotten")                                                          \
    X(INHERITED_FORGOTTEN, "an inherited receipt was forgotten")                                             \
    X(READ_BY_DRAIN, "the drain read a message for the policy")                                              \
    X(DOUBT, "a group waited for a try in doubt")                                                            \
    X(SPREAD, "a spread group was blocked")                                                                  \
    X(SPREAD_OVER_PROCESSES, "a look-up found a group in two processes")                                     \
    X(BEHIND_KEYLESS, "a group waited for a keyless message")                                                \
    X(PUT_BEFORE_FOLLOWERS, "a keyless message went ahead of its followers")                                 \
    X(HELD, "the drain met a hold")                                                                          \
    X(ACTION_REFUSED, "an action was refused during a send")

#define PATHS(X)                                                                                             \
    REPLAYED_PATHS(X)                                                                                        \
    X(CRASH, "a process crashed")                                                                            \
    X(FREEZE, "a process froze")                                                                             \
    X(CLEAN_STOP, "a process stopped cleanly amid faults")                                                   \
    X(IMMEDIATE_RETRY, "a message was retried in memory")                                                    \
    X(ATTEMPTS_RAN_OUT, "a message ran out of attempts")                                                     \
    X(UNWANTED, "a message was filtered out")                                                                \
    X(BREAKER, "the breaker opened")                                                                         \
    X(FRESH_PROBE, "a fresh message probed the target")                                                      \
    X(PARKED_PROBE, "a parked message probed the target")                                                    \
    X(PAST_FAILING_GROUPS, "a probe found a healthy group among failing ones")                               \
    X(STRAIN, "a request needed a token for one of the last slots")                                          \
    X(THROTTLED, "a request was throttled")                                                                  \
    X(PACED, "a request was sent at a lowered pace")                                                         \
    X(JOB_THROTTLED, "a drain job tried a throttled message again")                                          \
    X(TABLE_FULL, "the table was full")                                                                      \
    X(REPEAT, "a group saw its last message again")                                                          \
    X(SEND_EXPIRED, "a request expired in a frozen process")                                                 \
    X(ZOMBIE_COMMIT, "the broker refused a zombie's commit")                                                 \
    X(COMPACTED, "a record was compacted away")                                                              \
    X(OFFSET_RESET, "an offset reset was adopted")                                                           \
    X(ACK_LOST, "an ack was lost with its channel")                                                          \
    X(ACK_UNDONE, "a broker crash undid an ack")                                                             \
    X(ACK_FORGOTTEN, "a closing channel forgot an ack that it held")                                         \
    X(RECOGNISED, "a settled message was recognised")                                                        \
    X(CHANNEL_RESTED, "a channel was closed to pause intake")                                                \
    X(BEHIND_MARK, "a repeat or a stale version was dropped")                                                \
    X(DUPLICATE, "dedupe dropped a message")                                                                 \
    X(SET_ASIDE, "a latecomer was set aside")                                                                \
    X(WAIT_TIMED_OUT, "a gap or an incomplete set blocked its group")                                        \
    X(ASSEMBLED, "a set was assembled")                                                                      \
    X(APPLIED_LATE, "the target applied a request after its end")                                            \
    X(COMMIT_MISSED, "a process missed one of its commits")                                                  \
    X(KEPT_COMMIT_MISSED, "the state directory showed that a commit was lost")                               \
    X(WITNESS_MISSED, "no process could vouch for a new primary")                                            \
    X(MIRROR_AHEAD, "Kafka showed that a checkpoint was lost")                                               \
    X(REWIND_HALTED, "a rewind halted a queue's route")                                                      \
    X(IDS_REPEAT, "a queue's ids were found to repeat")                                                      \
    X(RETURN_COUNTED, "a message came back with its return counted")                                         \
    X(READING_FAILS, "failing readers halted a queue's route")                                               \
    X(FIX, "a person fixed a message")                                                                       \
    X(SKIP, "a person skipped a message")

#define PATH_CONSTANT(name, text) PATH_##name,

enum path {
    PATHS(PATH_CONSTANT) PATH_COUNT
};
