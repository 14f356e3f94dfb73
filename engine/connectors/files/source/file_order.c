#include "connectors/files/source/file_order.h"

#include "base/numbers.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_status.h"

#include <unistd.h>

/* A closed file that was last changed so long after its birth is more likely overwritten than uploaded
 * slowly. */
static const int64_t UPLOAD_NS_MAX = INT64_C(3600) * 1000000000;

/* An upload is begun at its birth, which a rename keeps. Of a file that was overwritten in place, only the
 * last change is known. */
static bool find_beginning(struct feed *feed, int directory, struct file *file, struct error *error)
{
    int descriptor = file_open(directory, file->name);
    int64_t born_ns = file_born_ns(descriptor);
    char *inode = file_describe_inode(descriptor);
    file->had_writer = file_writers(descriptor) == WRITERS_SOME;
    if (descriptor >= 0)
        close(descriptor);
    struct file_facts facts = {file->name, inode, file_modified_ns(&file->status),
                               .has_archive = files_source_of(feed->route.settings)->archive != NULL};
    bool is_rewritten = born_ns == INT64_MAX || (!file->had_writer && born_ns < facts.modified_ns &&
                                                 born_ns + UPLOAD_NS_MAX < facts.modified_ns);
    bool ok = is_rewritten || born_ns >= facts.modified_ns ||
              intake_store_file_is_rewritten(feed->store, &facts, born_ns, &is_rewritten, error);
    if (ok) {
        file->begun_ns = is_rewritten ? facts.modified_ns : born_ns;
        file->place_ns = min_i64(file->place_ns, file->begun_ns);
    }
    free(inode);
    return ok && feed_wait(feed, 0, error);
}

/* A file that came later may have brought an older time from its sender, as with `rsync -t`. */
static void keep_ahead(const struct known_files *known, struct file *upload)
{
    for (size_t i = 0; i < known->list.count; i++) {
        const struct file *other = known->list.items[i];
        if (other->phase == PHASE_UNREAD && other->begun_ns > upload->begun_ns && other->place_ns > INT64_MIN)
            upload->place_ns = min_i64(upload->place_ns, other->place_ns - 1);
    }
}

static int compare_files(const void *left_place, const void *right_place, void *by_name)
{
    const struct file *left = *(struct file *const *)left_place;
    const struct file *right = *(struct file *const *)right_place;
    if (left->is_unfinished != right->is_unfinished)
        return left->is_unfinished ? -1 : 1;
    /* What a rotated file has gained was written before anything in the file that now has its name. */
    if ((left->first_name == NULL) != (right->first_name == NULL))
        return left->first_name != NULL ? -1 : 1;
    if ((*(const bool *)by_name && left->first_name == NULL) || left->place_ns == right->place_ns)
        return file_names_compare(left->name, right->name);
    return left->place_ns < right->place_ns ? -1 : 1;
}

bool file_order_sort(struct feed *feed, int directory, struct error *error)
{
    const struct known_files *known = feed->memory;
    bool by_name = files_source_of(feed->route.settings)->is_ordered_by_name;
    for (size_t i = 0; i < known->list.count; i++) {
        struct file *file = known->list.items[i];
        int64_t modified_ns = file_modified_ns(&file->status);
        bool has_beginning = !by_name && file->first_name == NULL;
        if (has_beginning && file->begun_ns == 0 && !find_beginning(feed, directory, file, error))
            return false;
        file->place_ns = has_beginning ? min_i64(file->place_ns, modified_ns) : modified_ns;
    }
    for (size_t i = 0; i < known->list.count; i++) {
        struct file *file = known->list.items[i];
        if (file->had_writer && !file->is_noted && !file->is_log && file->phase <= PHASE_WRITTEN)
            keep_ahead(known, file);
    }
    if (known->list.count > 0)
        qsort_r((void *)known->list.items, known->list.count, sizeof(struct file *), compare_files, &by_name);
    return true;
}
