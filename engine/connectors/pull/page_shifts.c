#include "connectors/pull/page_shifts.h"

#include "base/digest.h"
#include "base/numbers.h"

enum {
    NO_PLACE = -1,
    SEVERAL_PLACES = -2
};

uint64_t record_digest_of(struct bytes record)
{
    struct digest digest = digest_of(record);
    return reader_u64(&(struct reader){.rest = digest_bytes(&digest)});
}

static uint64_t digest_of_page(const record_digests *page)
{
    return record_digest_of((struct bytes){(const uint8_t *)page->items, page->count * sizeof *page->items});
}

void page_shifts_note_taken(struct page_shifts *shifts, struct page_answer page)
{
    int64_t count = (int64_t)page.records.count;
    int64_t tail_count = min_i64(count, PAGE_TAIL_MAX);
    shifts->taken =
        (struct page_mark){.digest = digest_of_page(&page.records), .count = count, .total = page.total};
    for (int64_t i = 0; i < tail_count; i++)
        shifts->taken.tail[i] = page.records.items[count - tail_count + i];
    shifts->page_size = max_i64(shifts->page_size, count);
    shifts->latest_total = page.total;
    shifts->try_count = 0;
}

/* Returns the place of `record` in two pages that follow each other, if it is there just once. */
static int64_t only_place_of(uint64_t record, const record_digests *before, const record_digests *page)
{
    int64_t place = NO_PLACE;
    for (size_t i = 0; i < before->count + page->count; i++) {
        if (record != (i < before->count ? before->items[i] : page->items[i - before->count]))
            continue;
        if (place >= 0)
            return SEVERAL_PLACES;
        place = (int64_t)i;
    }
    return place;
}

/* Returns the place after the taken page's last records, or -1 unless they still stand in a row. */
static int64_t find_end(const struct page_mark *taken, const record_digests *before,
                        const record_digests *page)
{
    int64_t tail_count = min_i64(taken->count, PAGE_TAIL_MAX);
    int64_t start = only_place_of(taken->tail[0], before, page);
    for (int64_t i = 1; start >= 0 && i < tail_count; i++) {
        if (only_place_of(taken->tail[i], before, page) != start + i)
            return -1;
    }
    return start < 0 ? -1 : start + tail_count;
}

/* Returns how many of the first records of `page` have been passed already, or a negative number if that
 * cannot be told or records may lie between. */
static int64_t count_pushed(const struct page_shifts *shifts, bool is_by_offset, record_digests before,
                            const record_digests *page)
{
    size_t taken_count = (size_t)shifts->taken.count;
    if (is_by_offset && before.count < taken_count && page->count > 0)
        return -1; /* the two do not follow each other */
    bool has_filled_up = before.count > taken_count;
    if (is_by_offset && has_filled_up)
        before.count = taken_count;
    int64_t end =
        find_end(page_shifts_is_searching(shifts) ? &shifts->sought : &shifts->taken, &before, page);
    /* A short page was the list's last, so whatever has come after its records is new. */
    if (end >= 0 && has_filled_up && page->count == 0)
        return 0;
    return end < 0 ? -1 : end - (int64_t)before.count;
}

static bool is_full_of_equals(const struct page_shifts *shifts, const record_digests *page)
{
    for (size_t i = 1; i < page->count; i++) {
        if (page->items[i] != page->items[0])
            return false;
    }
    return page->count > 1 && (int64_t)page->count >= shifts->page_size;
}

/* Says whether `before` is the taken page with more records behind. The last taken record must have no equal,
 * which might have been pushed into its place. By offset, `page` must begin with the records that were
 * gained. */
static bool has_only_grown(const struct page_mark *taken, bool is_by_offset, record_digests before,
                           const record_digests *page)
{
    size_t count = (size_t)taken->count;
    if (before.count <= count || only_place_of(before.items[count - 1], &before, page) < 0)
        return false;
    for (size_t i = 0; is_by_offset && i < page->count && count + i < before.count; i++) {
        if (page->items[i] != before.items[count + i])
            return false;
    }
    before.count = count;
    return digest_of_page(&before) == taken->digest;
}

static bool end_alike(const record_digests *one, const record_digests *other)
{
    return one->count > 0 && other->count > 0 && one->items[one->count - 1] == other->items[other->count - 1];
}

/* A list that moves and moves back leaves the page before as it was, but the total of the page between is
 * then odd: below or above those on both sides of it. If asking again gives the same, it is the API's way. */
static bool has_moved_back(struct page_shifts *shifts, int64_t total, int64_t later_total)
{
    int64_t low = min_i64(shifts->latest_total, later_total);
    int64_t high = max_i64(shifts->latest_total, later_total);
    bool is_odd = total > 0 && low > 0 && (total < low || total > high);
    shifts->ignores_totals |= is_odd && shifts->try_count > 1 && total == shifts->odd_total;
    shifts->odd_total = is_odd ? total : 0;
    shifts->latest_total = later_total;
    return is_odd && !shifts->ignores_totals;
}

/* Begins or goes on with a search, if the list has grown enough to have pushed the last taken record beyond
 * `page`. Without that evidence, the record may as well have left, or have moved by itself. */
static bool search_on(struct page_shifts *shifts, struct page_answer page, struct page_answer before)
{
    struct page_mark mark = page_shifts_is_searching(shifts) ? shifts->sought : shifts->taken;
    uint64_t last = mark.tail[min_i64(mark.count, PAGE_TAIL_MAX) - 1];
    int64_t count = (int64_t)page.records.count;
    if (count == 0 || mark.total == 0 || page.total - count <= mark.total || before.way != WAY_AS_BEFORE ||
        only_place_of(last, &before.records, &page.records) != NO_PLACE)
        return false;
    mark.total += count;
    shifts->sought = mark;
    return true;
}

enum page_verdict page_shifts_judge(struct page_shifts *shifts, int64_t number, struct page_answer page,
                                    struct page_answer before, int64_t *pushed_count)
{
    bool is_searching = page_shifts_is_searching(shifts);
    /* A count leads from as many records to the same place, whichever they are. */
    shifts->is_by_key =
        !is_searching && before.way == WAY_ELSEWHERE && (int64_t)before.records.count == shifts->taken.count;
    *pushed_count = 0;
    if (shifts->is_by_key)
        return PAGE_FOLLOWS;
    bool is_first_try = shifts->try_count++ == 0;
    uint64_t expected = is_first_try ? shifts->taken.digest : shifts->latest_digest;
    bool is_by_offset = shifts->is_by_offset || before.way == WAY_ELSEWHERE ||
                        (before.way == WAY_NOWHERE && page.records.count > 0);
    shifts->has_grown =
        !is_searching && has_only_grown(&shifts->taken, is_by_offset, before.records, &page.records);
    shifts->latest_digest = shifts->has_grown ? shifts->taken.digest : digest_of_page(&before.records);
    if (has_moved_back(shifts, page.total, before.total) || shifts->latest_digest != expected)
        return shifts->try_count < PAGE_TRIES_MAX ? PAGE_ASK_AGAIN : PAGE_NEVER_RESTS;
    /* Nothing lies before the first page, so it cannot move as a whole. */
    if (number > 1 && is_full_of_equals(shifts, &before.records))
        return PAGE_AFTER_EQUALS;
    if (shifts->has_grown)
        return is_by_offset || page.records.count == 0 ? PAGE_FOLLOWS : PAGE_BEFORE_HAS_MORE;
    bool is_list_empty = number == 1 && before.records.count + page.records.count == 0;
    if (!is_searching && (is_first_try || is_list_empty))
        return PAGE_FOLLOWS;
    int64_t count = count_pushed(shifts, is_by_offset, before.records, &page.records);
    if (count < 0 && search_on(shifts, page, before)) {
        *pushed_count = (int64_t)page.records.count;
        return PAGE_FOLLOWS;
    }
    shifts->sought.count = 0;
    /* By a key, both pages run to the list's end once the records between them have left. */
    shifts->is_by_key = !is_searching && count < 0 && before.way != WAY_AS_BEFORE &&
                        end_alike(&before.records, &page.records);
    *pushed_count = max_i64(count, 0);
    return count >= 0 || shifts->is_by_key ? PAGE_FOLLOWS : PAGE_HAS_NO_PLACE;
}
