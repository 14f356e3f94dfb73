/* The stage `split` takes a batch apart. Each record goes through the rest of the chain, and those that the
 * route wants become the batch's parts (message/parts.h). On a loop it answers "later", and works on a thread
 * of its own, since 100,000 records would otherwise keep the route from renewing its leases. */
#include "base/pool.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/parts.h"
#include "stages/admission.h"

#include <endian.h>

struct splitter {
    struct admission records; /* With a pool, only the pool's thread uses it. */
    struct pool *pool;
};

/* The splitting of one batch. It touches the passage only in `finish`. */
struct split_job {
    struct job job;
    struct chain *chain;
    struct passage *passage;
    struct bytes body;
    struct message whole;
    struct buffer headers;
    struct buffer parts;
    size_t stored_bytes;
    bool is_split;
    struct error error;
};

static struct splitter *splitter_of(const struct split_job *job)
{
    return job->chain->states[STAGE_SPLIT];
}

static bool take_record(void *context, struct split_record record, struct error *error)
{
    struct split_job *job = context;
    struct admission *records = &splitter_of(job)->records;
    struct message *whole = &job->whole;
    struct {
        struct identity of_whole;
        uint32_t number;
    } id = {whole->identity, htobe32((uint32_t)(whole->part_count + whole->unwanted_count))};
    struct message draft = *whole;
    draft.body = record.body;
    draft.refusal = record.fault;
    const struct message *part =
        admission_read(records, draft, (struct bytes){(const uint8_t *)&id, sizeof id});
    if (!admission_check_fit(records, record, error))
        return false;
    whole->unwanted_count += part->is_unwanted;
    if (part->is_unwanted)
        return true;
    parts_append(&job->parts, part);
    job->stored_bytes += message_stored_size(part);
    return (++whole->part_count <= PARTS_COUNT_MAX && job->stored_bytes <= PARTS_BYTES_MAX) ||
           error_set(error, "it has over 100,000 records, or over 256 MiB with their headers");
}

static void work(struct job *pool_job)
{
    struct split_job *job = CONTAINER_OF(pool_job, struct split_job, job);
    const struct route_settings *route = job->chain->route;
    struct split split = route->split.compiled;
    struct encoding label = encoding_label(job->whole.headers, route->source_encoding);
    split.encoding = label.name;
    headers_append_for_new_body(&job->headers, job->whole.headers,
                                bytes_of_string(split_content_type(&split)));
    job->whole.headers = buffer_bytes(&job->headers);
    job->whole.body = BYTES_ABSENT;
    job->is_split = split_run(&split, input_of_bytes(&job->body), take_record, job, &job->error);
}

/* Gives the passage what the job has made, and frees the job. */
static enum stage_answer finish(struct split_job *job)
{
    const struct route_settings *route = job->chain->route;
    struct passage *passage = job->passage;
    struct stage_result *result = &passage->results[STAGE_SPLIT];
    bool is_split = job->is_split;
    buffer_deinit(&passage->headers);
    buffer_deinit(&result->value);
    passage->headers = job->headers;
    result->value = job->parts;
    if (is_split) {
        passage->message = job->whole;
        passage->message.parts = buffer_bytes(&result->value);
    } else {
        buffer_append_format(
            &result->reason, "the body cannot be split: %s%s", job->error.message,
            route->waits_for_refused && !route->source.parks_no_refused_batch
                ? "; later batches wait until this one is fixed or skipped, and its group released"
                : "");
    }
    free(job);
    return is_split ? STAGE_PASS : STAGE_REFUSE;
}

static void on_worked(struct job *pool_job)
{
    struct split_job *job = CONTAINER_OF(pool_job, struct split_job, job);
    struct chain *chain = job->chain;
    struct passage *passage = job->passage;
    bool goes_on = pool_goes_on(splitter_of(job)->pool);
    enum stage_answer answer = finish(job);
    if (goes_on)
        chain_resume(chain, passage, answer);
}

static enum stage_answer split_stage_run(struct chain *chain, struct passage *passage,
                                         struct stage_result *result)
{
    (void)result;
    if (chain->states[STAGE_SPLIT] == NULL) {
        struct splitter *splitter = chain->states[STAGE_SPLIT] = NEW(struct splitter);
        splitter->records.chain.route = chain->route;
        splitter->pool = chain->base == NULL ? NULL : pool_new(chain->base, 1);
    }
    struct split_job *job = NEW(struct split_job);
    *job = (struct split_job){.job = {.work = work, .done = on_worked},
                              .chain = chain,
                              .passage = passage,
                              .body = passage->message.body,
                              .whole = passage->message};
    job->whole.parsed = NULL;
    if (chain->base != NULL) {
        pool_submit(splitter_of(job)->pool, &job->job);
        return STAGE_LATER;
    }
    work(&job->job);
    return finish(job);
}

static bool split_applies(const struct route_settings *route)
{
    return route->split.compiled.kind != SPLIT_NONE;
}

static void splitter_free(void *state)
{
    struct splitter *splitter = state;
    if (splitter->pool != NULL)
        pool_free(splitter->pool);
    admission_deinit(&splitter->records);
    free(splitter);
}

const struct stage SPLIT_STAGE = {
    .name = "split", .applies = split_applies, .run = split_stage_run, .free_state = splitter_free};
