#include "cli/options.h"
#include "cli/output.h"
#include "target/target.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

static void prepare_process(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    /* For the width of characters. Siding's text is UTF-8 whatever the user's locale says. */
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // NOLINT(concurrency-mt-unsafe): no thread has started
    /* Each group in flight takes a socket. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
}

static const char *config_path(const struct invocation *invocation)
{
    const char *from_environment = getenv("SIDING_CONFIG"); // NOLINT(concurrency-mt-unsafe): as above
    if (has_option(invocation, OPTION_CONFIG))
        return invocation->options[OPTION_CONFIG];
    return from_environment != NULL && from_environment[0] != '\0' ? from_environment : "siding.yaml";
}

static bool check_route_names(const struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    for (size_t i = 0; i < invocation->route_names.count; i++) {
        const char *name = invocation->route_names.items[i];
        bool known = false;
        for (size_t r = 0; r < settings->route_count; r++)
            known |= strcmp(settings->routes[r].name, name) == 0;
        if (!known) {
            error_set(error, "--route: %s has no route \"%s\"", invocation->config_path, name);
            return usage_error(invocation, error);
        }
    }
    return true;
}

static bool run_command(struct invocation *invocation, struct error *error)
{
    if (has_option(invocation, OPTION_HELP)) {
        options_print_help(invocation->command);
        return true;
    }
    invocation->config_path = config_path(invocation);
    return settings_load(invocation->config_path, &invocation->settings, error) &&
           check_route_names(invocation, error) && invocation->command->run(invocation, error);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("siding " SIDING_VERSION);
        return EXIT_DONE;
    }
    prepare_process();
    targets_init();
    struct invocation invocation = {0};
    struct error error = {0};
    if (!options_read(argc, argv, &invocation, &error) || !run_command(&invocation, &error) ||
        !output_flush(&error)) {
        output_problem("error", &error);
        invocation.status = error.is_users_input ? EXIT_USAGE : EXIT_FAILED;
    }
    settings_free(invocation.settings);
    free(invocation.route_names.items);
    targets_deinit();
    return (int)invocation.status;
}
