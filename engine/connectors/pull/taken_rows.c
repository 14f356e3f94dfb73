#include "connectors/pull/taken_rows.h"

#include "base/digest.h"

static uint64_t short_digest(const char *first, const char *second)
{
    struct digest digest =
        digest_of_parts((struct bytes[]){bytes_of_string(first), bytes_of_string(second)}, 2);
    return reader_u64(&(struct reader){.rest = digest_bytes(&digest)}) | 1;
}

struct row_print row_print_of(const char *watermark, const char *key, const char *content)
{
    return (struct row_print){.watermark = short_digest(watermark, ""),
                              .key = key == NULL ? 0 : short_digest(watermark, key),
                              .content = short_digest(watermark, content)};
}

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_prints(const void *left_item, const void *right_item)
{
    const struct row_print *left = left_item;
    const struct row_print *right = right_item;
    int order = compare_numbers(left->watermark, right->watermark);
    return order != 0 ? order : compare_numbers(left->content, right->content);
}

static void sort(row_prints *prints)
{
    if (prints->count > 0)
        qsort(prints->items, prints->count, sizeof *prints->items, compare_prints);
}

void row_prints_store(row_prints *prints, struct buffer *out)
{
    sort(prints);
    for (size_t i = 0; i < prints->count; i++) {
        buffer_append_u64(out, prints->items[i].watermark);
        buffer_append_u64(out, prints->items[i].key);
        buffer_append_u64(out, prints->items[i].content);
        buffer_append_byte(out, prints->items[i].is_gone);
    }
}

void taken_rows_init(struct taken_rows *taken, struct bytes stored, enum changed_rows changed_rows,
                     bool watermark_is_integer)
{
    *taken = (struct taken_rows){.changed_rows = changed_rows, .watermark_is_integer = watermark_is_integer};
    for (struct reader rest = {.rest = stored}; rest.rest.size > 0 && !rest.failed;) {
        struct row_print print = {.watermark = reader_u64(&rest)};
        print.key = reader_u64(&rest);
        print.content = reader_u64(&rest);
        print.is_gone = reader_byte(&rest) != 0;
        *ARRAY_PUSH(taken->prints) = print;
    }
    sort(&taken->prints);
    for (size_t i = 1; i < taken->prints.count; i++)
        taken->has_ties |= taken->prints.items[i].watermark == taken->prints.items[i - 1].watermark;
}

void taken_rows_deinit(struct taken_rows *taken)
{
    free(taken->prints.items);
    *taken = (struct taken_rows){0};
}

/* Rows are paired with the remembered ones in three passes, each of which compares one digest. */
enum pass {
    BY_KEY,
    BY_CONTENT,
    BY_WATERMARK
};

struct candidate {
    uint64_t digest;
    bool is_present; /* a row of the source, and not a remembered one */
    struct row_print *print;
};

typedef ARRAY_OF(struct candidate) candidates;

/* Those with one digest. */
struct alike {
    struct candidate *remembered;
    size_t remembered_count;
    struct candidate *present;
    size_t present_count;
};

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;
    int order = compare_numbers(left->digest, right->digest);
    return order != 0 ? order : compare_numbers(left->is_present, right->is_present);
}

static bool has_own_key(const struct row_print *print)
{
    return print->key != 0 && !print->shares_key;
}

static void add_candidate(candidates *all, enum pass pass, struct row_print *print, bool is_present)
{
    const uint64_t digests[] = {
        [BY_KEY] = print->key, [BY_CONTENT] = print->content, [BY_WATERMARK] = print->watermark};
    if (!print->is_paired && digests[pass] != 0)
        *ARRAY_PUSH(*all) = (struct candidate){digests[pass], is_present, print};
}

static void pair_off(const struct taken_rows *taken, struct alike alike)
{
    for (size_t i = 0; i < alike.remembered_count && i < alike.present_count; i++) {
        struct row_print *before = alike.remembered[i].print;
        struct row_print *row = alike.present[i].print;
        before->is_paired = row->is_paired = true;
        /* A row that was gone and is back with other content is another row, to which the id was given again.
         */
        bool is_edit = !before->is_gone && taken->changed_rows != CHANGED_ROWS_SEND;
        row->is_known = row->content == before->content || is_edit;
    }
}

/* A row differs from all that were taken with its watermark, and one of those is missing. Either that one was
 * edited, or it has left and this one came late. */
static bool judge_edits(const struct taken_rows *taken, struct alike alike)
{
    bool is_one_for_one = alike.remembered_count == 1 && alike.present_count == 1;
    bool watermark_is_id = taken->watermark_is_integer && !taken->has_ties;
    if (taken->changed_rows == CHANGED_ROWS_AUTO && !(watermark_is_id && is_one_for_one))
        return false;
    pair_off(taken, alike);
    /* With more rows than before, some are new for sure, and a repeat is better than a loss. */
    for (size_t i = 0; alike.present_count > alike.remembered_count && i < alike.present_count; i++)
        alike.present[i].print->is_known = false;
    return true;
}

static bool judge(const struct taken_rows *taken, enum pass pass, struct alike alike)
{
    if (pass == BY_KEY && (alike.remembered_count > 1 || alike.present_count > 1)) {
        /* A join has repeated the key, which then does not tell these rows apart. */
        for (size_t i = 0; i < alike.remembered_count + alike.present_count; i++)
            alike.remembered[i].print->shares_key = true;
        return true;
    }
    if (pass == BY_WATERMARK && alike.remembered_count > 0 && alike.present_count > 0)
        return judge_edits(taken, alike);
    pair_off(taken, alike);
    return true;
}

static bool run_pass(struct taken_rows *taken, row_prints *rows, enum pass pass)
{
    candidates all = {0};
    for (size_t i = 0; i < rows->count; i++)
        add_candidate(&all, pass, &rows->items[i], true);
    bool rows_have_keys = rows->count == 0 || rows->items[0].key != 0;
    for (size_t i = 0; i < taken->prints.count; i++) {
        struct row_print *print = &taken->prints.items[i];
        bool may_be_edited = !print->is_gone && !(rows_have_keys && has_own_key(print));
        if (pass != BY_WATERMARK || may_be_edited)
            add_candidate(&all, pass, print, false);
    }
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, compare_candidates);

    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < all.count; first = end) {
        size_t remembered_count = 0;
        for (; end < all.count && all.items[end].digest == all.items[first].digest; end++)
            remembered_count += !all.items[end].is_present;
        ok = judge(taken, pass,
                   (struct alike){&all.items[first], remembered_count, &all.items[first + remembered_count],
                                  end - first - remembered_count});
    }
    free(all.items);
    return ok;
}

bool taken_rows_recognize(struct taken_rows *taken, row_prints *rows)
{
    if (!run_pass(taken, rows, BY_KEY) || !run_pass(taken, rows, BY_CONTENT) ||
        !run_pass(taken, rows, BY_WATERMARK))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < taken->prints.count; i++) {
        if (!taken->prints.items[i].is_paired)
            taken->prints.items[kept++] = taken->prints.items[i];
    }
    taken->prints.count = kept;
    return true;
}

void taken_rows_keep_gone(const struct taken_rows *taken, row_prints *rows)
{
    for (size_t i = 0; taken->prints.count <= GONE_ROWS_MAX && i < taken->prints.count; i++) {
        struct row_print print = taken->prints.items[i];
        /* A key and a time do not come together twice. Leaving the mark off there spares a write of the whole
         * range whenever an update moves one of its rows. */
        print.is_gone |= taken->watermark_is_integer || !has_own_key(&print);
        *ARRAY_PUSH(*rows) = print;
    }
}
