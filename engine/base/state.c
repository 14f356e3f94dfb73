#include "base/state.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <pwd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_MAX = 4096,
    FILE_BYTES_MAX = 1024,
    CHECKSUM_BYTES = 8
};

static const char SUFFIX[] = ".state";

static char *directory;
static atomic_bool has_written;

// NOLINTBEGIN(concurrency-mt-unsafe): no thread has started
static const char *absolute_path_in(const char *variable)
{
    const char *value = getenv(variable);
    return value != NULL && value[0] == '/' ? value : NULL;
}

static char *default_directory(void)
{
    /* systemd's, which may be a list, stands for a home. It is that of the package's user, so the service
     * shares its files with a command that this user runs. */
    const char *home = absolute_path_in("STATE_DIRECTORY");
    const char *state_home = absolute_path_in("XDG_STATE_HOME");
    if (home == NULL && state_home != NULL)
        return string_format("%s/siding", state_home);
    home = home == NULL ? absolute_path_in("HOME") : home;
    if (home == NULL) {
        const struct passwd *user = getpwuid(geteuid());
        home = user == NULL ? "/var/lib/siding" : user->pw_dir;
    }
    return string_format("%.*s/.local/state/siding", (int)strcspn(home, ":"), home);
}
// NOLINTEND(concurrency-mt-unsafe)

void state_choose_directory(const char *configured)
{
    free(directory);
    directory = configured == NULL ? default_directory() : string_copy(configured);
}

static bool fail_to_write(struct error *error)
{
    error_set_errno(error, "the state directory %s cannot be written", directory);
    return error_hint(error, "set state_directory to one that can, or a snapshot of the database that is put "
                             "back while Siding is stopped may go unnoticed");
}

bool state_check(struct error *error)
{
    /* With its final slash, the path of anything but a directory is an error. */
    char *path = string_format("%s/", directory);
    bool ok = false;
    while (!(ok = faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0) && errno == ENOENT &&
           strchr(path, '/') != strrchr(path, '/')) {
        *strrchr(path, '/') = '\0';
        strrchr(path, '/')[1] = '\0';
    }
    ok = ok || (errno == ENOENT && faccessat(AT_FDCWD, ".", W_OK | X_OK, AT_EACCESS) == 0) ||
         fail_to_write(error);
    free(path);
    return ok;
}

static char *path_of(const char *name)
{
    return string_format("%s/%s%s", directory, name, SUFFIX);
}

/* The line, and below it a checksum. */
static struct buffer content_for(struct bytes line)
{
    struct buffer content = {0};
    buffer_append_bytes(&content, line);
    buffer_append_format(&content, "\n%s\n", digest_hex(digest_of(line), CHECKSUM_BYTES).text);
    return content;
}

void state_list(void (*visit)(void *context, const char *name), void *context)
{
    DIR *listing = opendir(directory);
    if (listing == NULL)
        return;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the listing is this thread's own
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (!strings_equal(suffix, SUFFIX))
            continue;
        char *name = string_format("%.*s", (int)(suffix - entry->d_name), entry->d_name);
        visit(context, name);
        free(name);
    }
    closedir(listing);
}

struct dated_file {
    char *path;
    time_t written_at;
};

typedef ARRAY_OF(struct dated_file) dated_files;

static void add_dated_file(void *context, const char *name)
{
    dated_files *files = context;
    char *path = path_of(name);
    struct stat status;
    *ARRAY_PUSH(*files) = (struct dated_file){path, lstat(path, &status) == 0 ? status.st_mtime : 0};
}

static int compare_newest_first(const void *left, const void *right)
{
    time_t left_at = ((const struct dated_file *)left)->written_at;
    time_t right_at = ((const struct dated_file *)right)->written_at;
    return (left_at < right_at) - (left_at > right_at);
}

static void remove_oldest(void)
{
    dated_files files = {0};
    state_list(add_dated_file, &files);
    if (files.count > FILES_MAX)
        qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    for (size_t i = 0; i < files.count; i++) {
        if (i >= FILES_MAX)
            unlink(files.items[i].path);
        free(files.items[i].path);
    }
    free(files.items);
}

static bool make_directory(void)
{
    char *path = string_format("%s/", directory);
    bool ok = true;
    for (char *slash = strchr(path + 1, '/'); ok && slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = access(path, F_OK) == 0 || mkdir(path, 0755) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(path);
    return ok;
}

/* Each slot is a byte of the directory, which can be locked only for reading. So a process takes that lock,
 * and then sees whether it is the only one. */
static int lock_free_slot(int descriptor)
{
    for (int slot = 0; slot < FILES_MAX; slot++) {
        struct flock own = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1};
        struct flock other = own;
        other.l_type = F_WRLCK;
        if (fcntl(descriptor, F_OFD_SETLK, &own) != 0 || fcntl(descriptor, F_OFD_GETLK, &other) != 0)
            break;
        if (other.l_type == F_UNLCK)
            return slot;
        own.l_type = F_UNLCK;
        (void)fcntl(descriptor, F_OFD_SETLK, &own);
    }
    return 0;
}

int state_slot(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int descriptor = -1;
    static int slot;
    pthread_mutex_lock(&lock);
    if (descriptor < 0 && make_directory()) {
        descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        slot = descriptor < 0 ? 0 : lock_free_slot(descriptor);
    }
    int taken = slot;
    pthread_mutex_unlock(&lock);
    return taken;
}

static bool write_new_file(const char *path, struct bytes content)
{
    FILE *file = fopen(path, "wxe");
    if (file == NULL)
        return false;
    /* It holds no secret, and the service must be able to read what root's command has left. */
    (void)fchmod(fileno(file), 0644);
    bool ok =
        fwrite(content.data, content.size, 1, file) == 1 && fflush(file) == 0 && fdatasync(fileno(file)) == 0;
    return fclose(file) == 0 && ok;
}

bool state_write(const char *name, const char *line, struct error *error)
{
    char *path = path_of(name);
    /* It has the suffix too, so that one which a crash leaves behind counts towards the bound. */
    char *unfinished = string_format("%s/unfinished-%" PRIx64 "%s", directory, system_token(), SUFFIX);
    struct buffer content = content_for(bytes_of_string(line));
    bool is_new = access(path, F_OK) != 0;
    bool ok = ((!is_new || make_directory()) && write_new_file(unfinished, buffer_bytes(&content)) &&
               rename(unfinished, path) == 0) ||
              fail_to_write(error);
    if (!ok)
        unlink(unfinished);
    else if (!atomic_exchange(&has_written, true) || is_new)
        remove_oldest();
    buffer_deinit(&content);
    free(unfinished);
    free(path);
    return ok;
}

static char *line_in(const char *content)
{
    char *line = string_format("%.*s", (int)strcspn(content, "\n"), content);
    struct buffer expected = content_for(bytes_of_string(line));
    bool is_sound = strings_equal(content, buffer_string(&expected));
    buffer_deinit(&expected);
    if (is_sound)
        return line;
    free(line);
    return NULL;
}

bool state_read(const char *name, char **line, struct error *error)
{
    char *path = path_of(name);
    char content[FILE_BYTES_MAX + 1] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = true;
    *line = NULL;
    if (file < 0 || read(file, content, FILE_BYTES_MAX) < 0) {
        ok = errno == ENOENT || error_set_errno(error, "%s cannot be read", path);
    } else if ((*line = line_in(content)) == NULL) {
        ok = error_set(error, "%s is damaged", path);
        unlink(path);
    }
    if (file >= 0)
        close(file);
    free(path);
    return ok;
}
