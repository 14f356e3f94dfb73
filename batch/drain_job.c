#include "batch/drain_job.h"

#include "base/system.h"

struct drain_job *drain_job_new(struct link *link, int32_t route_id, struct flow_control *flow,
                                const struct plan_request *request)
{
    struct drain_job *job = NEW(struct drain_job);
    job->flow = flow;
    job->drain = drain_new(flow, request == NULL ? DRAIN_CONTINUOUS : DRAIN_ONCE, system_token());
    job->store = round_store_new(link, route_id, request, job);
    return job;
}

void drain_job_free(struct drain_job *job)
{
    if (job == NULL)
        return;
    round_store_free(job->store);
    drain_free(job->drain);
    free(job);
}

static void on_planned(void *context)
{
    struct drain_job *job = context;
    flow_tick(job->flow, system_now_ms());
    drain_planned(job->drain);
}

static void on_round_done(void *context, const struct round_result *result)
{
    struct drain_job *job = context;
    flow_tick(job->flow, system_now_ms());
    drain_round_done(job->drain, result);
}

int64_t drain_job_tick(struct drain_job *job)
{
    int64_t token = drain_next_plan(job->drain);
    if (token != 0)
        round_store_plan(job->store, token, flow_fence_ms(job->flow), on_planned);
    const struct round *round = drain_next_round(job->drain);
    if (round != NULL)
        round_store_run(job->store, round, on_round_done);
    return drain_next_wake_ms(job->drain);
}
