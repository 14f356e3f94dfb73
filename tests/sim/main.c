/* siding_sim: runs the core through seeded schedules of faults. See README.md in this folder. */
#include "world.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STANDARD_SEEDS = 2000, /* this many must take every rare path */
    EXIT_USAGE = 2
};

#define PATH_TEXT(name, text) text,
static const char *const PATH_TEXTS[PATH_COUNT] = {PATHS(PATH_TEXT)};

struct options {
    uint64_t first;
    uint64_t seeds;
    bool traces;
    enum plant plant;
};

/* Shared with the child that does the work, so that even an abort is traced to its seed. */
struct progress {
    uint64_t seed;
    bool running;
};

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static bool parse_option(const char *name, const char *value, struct options *options)
{
    if (strcmp(name, "--seeds") == 0)
        return parse_number(value, &options->seeds) && options->seeds > 0;
    options->traces |= strcmp(name, "--seed") == 0;
    if (strcmp(name, "--first") == 0 || strcmp(name, "--seed") == 0)
        return parse_number(value, &options->first);
    options->plant = plant_named(value);
    return strcmp(name, "--plant") == 0 && options->plant != PLANT_COUNT;
}

static int usage(void)
{
    fputs("usage: siding_sim [--seeds N] [--first S] [--seed S] [--plant FAULT]\nfaults:", stderr);
    for (int plant = PLANT_NONE + 1; plant < PLANT_COUNT; plant++)
        fprintf(stderr, " %s", PLANT_NAMES[plant]);
    fputc('\n', stderr);
    return EXIT_USAGE;
}

static bool trace(uint64_t seed, enum plant plant)
{
    int64_t path_counts[PATH_COUNT] = {0};
    return world_run(seed, plant, true, path_counts, NULL);
}

static bool report_paths(const struct options *options, const int64_t path_counts[PATH_COUNT])
{
    bool all_taken = true;
    for (int path = 0; path < PATH_COUNT; path++) {
        printf("%10" PRId64 "  %s\n", path_counts[path], PATH_TEXTS[path]);
        all_taken &= path_counts[path] > 0;
    }
    printf("%" PRIu64 " seeds from %" PRIu64 " kept every promise\n", options->seeds, options->first);
    if (all_taken || options->seeds < STANDARD_SEEDS)
        return true;
    puts("but a rare path never ran");
    return false;
}

static bool run_seeds(const struct options *options, struct progress *progress)
{
    int64_t path_counts[PATH_COUNT] = {0};
    for (uint64_t i = 0; i < options->seeds; i++) {
        *progress = (struct progress){options->first + i, true};
        if (!world_run(progress->seed, options->plant, false, path_counts, NULL)) {
            progress->running = false;
            trace(progress->seed, options->plant);
            return false;
        }
    }
    progress->running = false;
    return report_paths(options, path_counts);
}

static bool supervise(const struct options *options)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(progress != MAP_FAILED);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0)
        return run_seeds(options, progress);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (progress->running)
        printf("seed %" PRIu64 " ended the program; --seed shows its timeline\n", progress->seed);
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct options options = {.first = 1, .seeds = STANDARD_SEEDS};
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc || !parse_option(argv[i], argv[i + 1], &options))
            return usage();
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool held = options.traces ? trace(options.first, options.plant) : supervise(&options);
    return held ? EXIT_SUCCESS : EXIT_FAILURE;
}
