#include "store/files_store.h"

#include "store/intake_call.h"

#include <string.h>

static struct digest get_digest(struct row *row)
{
    struct digest digest = {0};
    struct bytes value = get_bytes(row);
    if (value.size == sizeof digest.bytes)
        memcpy(digest.bytes, value.data, value.size);
    return digest;
}

bool intake_store_earlier_file(struct intake_store *store, const char *name, const char *inode,
                               struct earlier_file *earlier, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_text(params_scalar(params), name);
    put_text(params_scalar(params), inode);
    struct row row;
    if (!intake_call(store, "_feed_earlier_file", 0, &row, error))
        return false;
    earlier->id = get_int(&row, 0);
    earlier->is_done = get_bool(&row);
    earlier->is_same_inode = get_bool(&row);
    earlier->size = get_int(&row, 0);
    earlier->record_count = get_int(&row, 0);
    earlier->digest = get_digest(&row);
    earlier->records_digest = get_digest(&row);
    earlier->is_growing = get_bool(&row);
    earlier->is_reading = get_bool(&row);
    earlier->is_awaited = get_bool(&row);
    earlier->is_stuck = get_bool(&row);
    earlier->given_up_size = get_int(&row, 0);
    earlier->given_up_digest = get_digest(&row);
    earlier->corrected_record = get_digest(&row);
    earlier->uncorrected_count = get_int(&row, 0);
    return true;
}

void awaited_file_deinit(struct awaited_file *file)
{
    free(file->name);
    free(file->why);
    free(file->inode);
}

bool intake_store_awaited_file(struct intake_store *store, struct awaited_file *file, struct error *error)
{
    intake_begin_call(store);
    struct row row;
    if (!intake_call(store, "_feed_awaited_file", 0, &row, error))
        return false;
    awaited_file_deinit(file);
    file->id = get_int(&row, 0);
    file->name = string_copy(get_text(&row));
    file->why = string_copy(get_text(&row));
    file->is_reading = get_bool(&row);
    file->record_count = get_int(&row, 0);
    file->copy_number = (int)get_int(&row, 0);
    file->grows = get_bool(&row);
    file->was_moved = get_bool(&row);
    file->was_read = get_bool(&row);
    file->inode = string_copy(get_text(&row));
    file->modified_ns = get_int(&row, 0);
    file->size = get_int(&row, 0);
    file->digest = get_digest(&row);
    return true;
}

bool intake_store_file(struct intake_store *store, const struct file_facts *facts, struct file_row *file,
                       struct error *error)
{
    struct params *params = intake_begin_feed_call(store);
    put_text(params_scalar(params), facts->name);
    put_bytes(params_scalar(params), digest_bytes(&facts->digest));
    put_int8(params_scalar(params), facts->size);
    put_text(params_scalar(params), facts->inode);
    put_int8(params_scalar(params), facts->modified_ns);
    put_bool(params_scalar(params), facts->is_same_by_content);
    put_bool(params_scalar(params), facts->is_same_by_arrival);
    put_bool(params_scalar(params), facts->has_archive);
    put_int8_if(params_scalar(params), facts->grown_from != 0, facts->grown_from);
    put_int8(params_scalar(params), facts->taken_count);
    put_bool(params_scalar(params), facts->is_stuck);
    put_bool(params_scalar(params), facts->is_followed);
    put_bool(params_scalar(params), facts->was_cut);
    struct row row;
    if (!intake_call(store, "_feed_file", 0, &row, error))
        return false;
    file->id = get_int(&row, 0);
    file->is_done = get_bool(&row);
    file->record_count = get_int(&row, 0);
    file->first_digest = get_digest(&row);
    file->occurrence = get_int(&row, 0);
    file->first_name = string_copy(get_text(&row));
    file->is_repeat = get_bool(&row);
    file->is_in_doubt = get_bool(&row);
    return intake_check_still_ours(&row, error);
}

bool intake_store_file_stayed(struct intake_store *store, int64_t id, const char *whereabouts, bool *is_news,
                              struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), id);
    put_text(params_scalar(params), whereabouts);
    struct row row;
    if (!intake_call(store, "_feed_file_stayed", 0, &row, error))
        return false;
    *is_news = get_bool(&row);
    return true;
}

static void put_file(struct params *params, const struct file_facts *facts)
{
    put_text(params_scalar(params), facts->name);
    put_text(params_scalar(params), facts->inode);
    put_int8(params_scalar(params), facts->modified_ns);
}

bool intake_store_file_origin(struct intake_store *store, const struct file_facts *facts, const char *base,
                              struct file_origin *origin, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_file(params, facts);
    put_text(params_scalar(params), base);
    struct row row;
    if (!intake_call(store, "_feed_file_origin", 0, &row, error))
        return false;
    origin->first_name = string_copy(get_text(&row));
    origin->id = get_int(&row, 0);
    origin->name = string_copy(get_text(&row));
    origin->inode = string_copy(get_text(&row));
    origin->size = get_int(&row, 0);
    origin->digest = get_digest(&row);
    return true;
}

bool intake_store_file_rotated(struct intake_store *store, const struct file_facts *facts,
                               struct file_origin *origin, struct error *error)
{
    struct params *params = intake_begin_feed_call(store);
    put_int8(params_scalar(params), origin->id);
    put_file(params, facts);
    struct row row;
    if (!intake_call(store, "_feed_file_rotated", 0, &row, error))
        return false;
    free(origin->first_name);
    origin->first_name = string_copy(get_text(&row));
    return intake_check_still_ours(&row, error);
}

bool intake_store_file_is_rewritten(struct intake_store *store, const struct file_facts *facts,
                                    int64_t born_ns, bool *is_rewritten, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_file(params, facts);
    put_int8(params_scalar(params), born_ns);
    put_bool(params_scalar(params), facts->has_archive);
    struct row row;
    if (!intake_call(store, "_feed_file_is_rewritten", 0, &row, error))
        return false;
    *is_rewritten = get_bool(&row);
    return true;
}

bool intake_store_file_moved(struct intake_store *store, int64_t id, const char *name,
                             const struct watched_file *watched, int64_t watch_ms, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), id);
    put_text(params_scalar(params), name);
    put_text(params_scalar(params), watched->name);
    put_bool(params_scalar(params), watched->is_kept);
    put_int8(params_scalar(params), watched->inode);
    put_int8(params_scalar(params), watched->size);
    put_int8(params_scalar(params), watch_ms);
    return intake_call(store, "_feed_file_moved", 0, &(struct row){0}, error);
}

bool intake_store_watched_files(struct intake_store *store, watched_files *files, struct error *error)
{
    intake_begin_call(store);
    struct row row;
    if (!intake_call(store, "_feed_watched_files", 0, &row, error))
        return false;
    for (; row.number < PQntuples(row.result); row.number++, row.column = 0) {
        struct watched_file *file = ARRAY_PUSH(*files);
        file->name = string_copy(get_text(&row));
        file->is_kept = get_bool(&row);
        file->inode = get_int(&row, 0);
        file->size = get_int(&row, 0);
        file->is_over = get_bool(&row);
        file->home = string_copy(get_text(&row));
    }
    return true;
}

bool intake_store_watch_ended(struct intake_store *store, const struct watched_file *file, bool returns,
                              struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_text(params_scalar(params), file->name);
    put_bool(params_scalar(params), file->is_kept);
    put_bool(params_scalar(params), returns);
    return intake_call(store, "_feed_watch_ended", 0, &(struct row){0}, error);
}

void waiting_files_deinit(waiting_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].name);
        free(files->items[i].inode);
        free(files->items[i].copy_name);
        free(files->items[i].why_no_copy);
    }
    free(files->items);
    *files = (waiting_files){0};
}

bool intake_store_waiting_files(struct intake_store *store, const struct file_facts *facts, const char *base,
                                waiting_files *files, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_text(params_scalar(params), facts->name);
    put_text(params_scalar(params), facts->inode);
    put_text(params_scalar(params), base);
    struct row row;
    if (!intake_call(store, "_feed_waiting_files", 0, &row, error))
        return false;
    waiting_files_deinit(files);
    for (; row.number < PQntuples(row.result); row.number++, row.column = 0) {
        struct waiting_file *file = ARRAY_PUSH(*files);
        file->id = get_int(&row, 0);
        file->name = string_copy(get_text(&row));
        file->inode = string_copy(get_text(&row));
        file->modified_ns = get_int(&row, 0);
        file->size = get_int(&row, 0);
        file->digest = get_digest(&row);
        file->copy_name = string_copy(get_text(&row));
        file->why_no_copy = string_copy(get_text(&row));
        file->has_later = get_bool(&row);
        file->equals_correction = get_bool(&row);
        file->was_read = get_bool(&row);
    }
    return true;
}

bool intake_store_waiting_check(struct intake_store *store, const struct file_facts *facts, bool *was_read,
                                struct waiting_totals *totals, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_file(params, facts);
    put_int8(params_scalar(params), facts->size);
    struct row row;
    if (!intake_call(store, "_feed_waiting_check", 0, &row, error))
        return false;
    *was_read = get_bool(&row);
    totals->copy_count = get_int(&row, 0);
    totals->copy_bytes = get_int(&row, 0);
    return true;
}

bool intake_store_waiting_add(struct intake_store *store, const struct file_facts *facts,
                              const char *copy_name, const char *why_no_copy, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_file(params, facts);
    put_int8(params_scalar(params), facts->size);
    put_bytes(params_scalar(params), digest_bytes(&facts->digest));
    put_text(params_scalar(params), copy_name);
    put_text(params_scalar(params), why_no_copy);
    return intake_call(store, "_feed_waiting_add", 0, &(struct row){0}, error);
}

bool intake_store_waiting_copy_gone(struct intake_store *store, int64_t id, const char *why, bool is_lost,
                                    struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), id);
    put_text(params_scalar(params), why);
    put_bool(params_scalar(params), is_lost);
    return intake_call(store, "_feed_waiting_copy_gone", 0, &(struct row){0}, error);
}

bool intake_store_waiting_end(struct intake_store *store, int64_t id, const char *loss, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), id);
    put_text(params_scalar(params), loss);
    return intake_call(store, "_feed_waiting_end", 0, &(struct row){0}, error);
}
