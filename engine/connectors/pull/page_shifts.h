/* Decides whether a page that was asked for by number or offset goes on where the page before it ended.
 * Records that leave the list make a page skip some, and records that are added at its front make it repeat
 * some. So a page counts only if it came between two identical answers for the page before it. If those are
 * not what was taken, the two pages must show beyond doubt where the taken records end. Records that were
 * only added behind those change nothing. If the list's total has grown by more than a page, the taken
 * records are searched for on later pages. A link's number may turn out to be a key, which no shift can
 * disturb.
 *
 * This module does no I/O. A pull owns its `page_shifts`, and uses it on the intake thread. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

enum {
    PAGE_TAIL_MAX = 5, /* how many of a page's last records mark its end */
    PAGE_TRIES_MAX = 5 /* how often a page and the one before it are asked for */
};

typedef ARRAY_OF(uint64_t) record_digests;

uint64_t record_digest_of(struct bytes record);

/* Where the link or cursor of a page that was asked for again leads. */
enum page_way {
    WAY_AS_BEFORE, /* also in a pull by {page} or {offset} */
    WAY_ELSEWHERE,
    WAY_NOWHERE
};

struct page_answer {
    record_digests records;
    int64_t total; /* of the whole list's records, or 0 if the page does not say */
    enum page_way way;
};

/* What is remembered of the page that was taken last, also for a pull that is resumed. */
struct page_mark {
    uint64_t digest;
    int64_t count; /* 0: there is nothing to compare */
    int64_t total;
    uint64_t tail[PAGE_TAIL_MAX];
};

/* Starts zeroed, but for `is_by_offset`. */
struct page_shifts {
    bool is_by_offset; /* a page begins after as many records as the one before it had when it was taken */
    struct page_mark taken;
    /* While pages are passed in a search, this is the last one that was really taken. Its total includes the
     * records that have been passed. */
    struct page_mark sought;
    int64_t page_size;      /* the most records that a page has had */
    int32_t try_count;      /* for the page in hand */
    uint64_t latest_digest; /* of the latest answer for the page before it, here and in the next */
    int64_t latest_total;
    int64_t odd_total; /* that the page in hand had in its last try, if that was odd */
    bool is_by_key;    /* the links have shown that they follow the records, so no page needs to be judged */
    bool has_grown;    /* the page before was the taken one with more records behind, in its latest answer */
    bool ignores_totals; /* they depend on the page, so they say nothing of the list */
};

enum page_verdict {
    PAGE_FOLLOWS,
    PAGE_ASK_AGAIN,
    PAGE_BEFORE_HAS_MORE, /* which are on no later page */
    PAGE_NEVER_RESTS,     /* the page before it differs in every answer */
    PAGE_HAS_NO_PLACE,
    PAGE_AFTER_EQUALS /* the page before it would look the same after a shift */
};

/* Says whether the last page that was judged lies wholly before the end of what was taken. That is only
 * proven once a later page shows that end, so the pull must neither end nor store its progress meanwhile. */
static inline bool page_shifts_is_searching(const struct page_shifts *shifts)
{
    return shifts->sought.count > 0;
}

void page_shifts_note_taken(struct page_shifts *shifts, struct page_answer page);
/* Judges page `number`, counted from 0. Ask for `page` first, and then for `before`, the page before it. With
 * PAGE_FOLLOWS, its first `pushed_count` records are to be left out. With PAGE_ASK_AGAIN, ask for both in the
 * same order and call this again. With PAGE_BEFORE_HAS_MORE, first take the records that `before` has gained,
 * and note it as taken. Any other verdict fails the pull. */
enum page_verdict page_shifts_judge(struct page_shifts *shifts, int64_t number, struct page_answer page,
                                    struct page_answer before, int64_t *pushed_count);
