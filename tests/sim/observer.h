/* Tells an observer of each call that the simulated database applies, in the order in which it applies them.
 */
#pragma once

#include "database.h"

#define APPLIED_KINDS(X)                                                                                     \
    X(STEP, "step")                                                                                          \
    X(ROUND, "round")                                                                                        \
    X(MARKED, "reading of marks")                                                                            \
    X(PLAN, "plan")                                                                                          \
    X(REPORT, "report")                                                                                      \
    X(COUNT_PARKED, "count of what is parked")                                                               \
    X(INCIDENT, "incident")                                                                                  \
    X(HOLD, "hold")                                                                                          \
    X(RELEASE, "release")                                                                                    \
    X(FIX, "fix")                                                                                            \
    X(SKIP, "skip")                                                                                          \
    X(PAUSE, "pause")                                                                                        \
    X(RESUME, "resume")                                                                                      \
    X(RESET, "reset")                                                                                        \
    X(LOCK, "start of an open transaction")                                                                  \
    X(UNLOCK, "end of an open transaction")

#define APPLIED_CONSTANT(name, text) APPLIED_##name,

enum applied_kind {
    APPLIED_KINDS(APPLIED_CONSTANT) APPLIED_KIND_COUNT
};

/* A call with the model's answer. All of it is borrowed for the length of the observer's function. */
struct applied {
    enum applied_kind kind;
    union {
        struct {
            const struct step_call *call;
            const struct step_answer *answer;
        } step;
        struct { /* also a reading of marks */
            const struct round_call *call;
            const struct round_answer *answer;
        } round;
        struct {
            const struct round_call *call;
            struct job answer;
        } plan;
        struct report_call report;
        struct {
            int64_t messages;
            int64_t bytes;
        } parked;
        enum incident_kind incident;
        struct { /* all that a person does */
            int group;
            const struct row *row;
            bool is_refused;
        } action;
    };
};

struct observer {
    /* The model has already applied the call. This may end the run, and must change nothing else. */
    void (*on_applied)(struct observer *observer, struct world *world, const struct applied *applied);
};
