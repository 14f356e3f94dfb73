#include "cli/options.h"

#include "cli/catalog.h"

#include <getopt.h>
#include <stdio.h>

/* getopt's values for long options, clear of those for letters. */
enum {
    FIRST_LONG = 256
};

static bool command_takes(const struct command *command, int option)
{
    return ((command->options | TAKES(OPTION_CONFIG) | TAKES(OPTION_ENV_FILE) | TAKES(OPTION_HELP)) &
            TAKES(option)) != 0;
}

static void print_overview(void)
{
    printf("Siding delivers messages in order within each group, and parks a group whose message fails.\n\n"
           "usage: siding COMMAND [OPTIONS]\n");
    const char *heading = NULL;
    const struct command *command = NULL;
    for (size_t i = 0; (command = catalog_command(i, &heading)) != NULL; i++) {
        if (heading != NULL)
            printf("\n%s\n", heading);
        printf("  %-19s %s\n", command->name, command->summary);
    }
    printf("\nsiding COMMAND --help lists a command's options; siding --version names the libraries too.\n"
           "Exit status: 0 done, 1 failed, 2 wrong usage or configuration, 3 (drain) messages are still "
           "parked.\n");
}

void options_print_help(const struct command *command)
{
    if (command == NULL) {
        print_overview();
        return;
    }
    printf("usage: siding %s [OPTIONS]%s%s\n\n%s\n\n", command->name, command->operands == NULL ? "" : " ",
           command->operands == NULL ? "" : command->operands, command->summary);
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!command_takes(command, i))
            continue;
        int width = printf("  %s--%s %s", i == OPTION_CONFIG ? "-c, " : "    ", OPTIONS[i].name,
                           OPTIONS[i].value == NULL ? "" : OPTIONS[i].value);
        printf("%*s%s\n", 29 - width, "", OPTIONS[i].help);
    }
}

static bool note_option(struct invocation *invocation, int found, const char *word, struct error *error)
{
    if (found == ':')
        return error_set(error, "%s needs a value", word);
    if (found == '?' && optopt > 0 &&
        optopt < FIRST_LONG) // NOLINT(concurrency-mt-unsafe): no thread has started
        return error_set(error, "unknown option -%c", optopt);
    if (found == '?')
        return error_set(error, "unknown option %s", word);
    int option = found == 'c' ? OPTION_CONFIG : found - FIRST_LONG;
    if (found == 'h')
        option = OPTION_HELP;
    if (option == OPTION_ROUTE)
        *ARRAY_PUSH(invocation->route_names) = optarg;
    else if (option == OPTION_HEADER)
        *ARRAY_PUSH(invocation->headers) = optarg;
    else if (option == OPTION_PROPERTY)
        *ARRAY_PUSH(invocation->properties) = optarg;
    else if (has_option(invocation, (enum option_id)option) && OPTIONS[option].value != NULL)
        return error_set(error, "--%s is given twice", OPTIONS[option].name);
    invocation->options[option] = OPTIONS[option].value == NULL ? "" : optarg;
    return true;
}

static bool read_options(int argc, char **argv, struct invocation *invocation, struct error *error)
{
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        known[i] =
            (struct option){OPTIONS[i].name, OPTIONS[i].value == NULL ? no_argument : required_argument, NULL,
                            FIRST_LONG + i};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started
    for (int found; (found = getopt_long(argc, argv, ":c:h", known, NULL)) != -1;) {
        if (!note_option(invocation, found, argv[optind - 1], error))
            return false;
    }
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    return true;
}

/* `skip_group`, as SQL spells it, is `skip-group` too. */
static bool is_name_of(const char *word, const struct command *command)
{
    size_t i = 0;
    while (word[i] != '\0' && (word[i] == '_' ? '-' : word[i]) == command->name[i])
        i++;
    return word[i] == '\0' && command->name[i] == '\0';
}

static bool find_command(struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count == 0)
        return has_option(invocation, OPTION_HELP) || error_set(error, "no command given");
    const char *word = *invocation->operands++;
    invocation->operand_count--;
    for (size_t i = 0; catalog_command(i, NULL) != NULL; i++) {
        if (is_name_of(word, catalog_command(i, NULL)))
            invocation->command = catalog_command(i, NULL);
    }
    return invocation->command != NULL || error_set(error, "unknown command \"%s\"", word);
}

static bool check_usage(const struct invocation *invocation, struct error *error)
{
    const struct command *command = invocation->command;
    for (enum option_id i = 0; i < OPTION_COUNT; i++) {
        if (has_option(invocation, i) && !command_takes(command, (int)i))
            return error_set(error, "%s does not take --%s", command->name, OPTIONS[i].name);
    }
    if (invocation->operand_count > command->operands_max)
        return error_set(error, "unexpected argument \"%s\"", invocation->operands[command->operands_max]);
    return invocation->operand_count >= command->operands_min ||
           error_set(error, "%s needs %s", command->name, command->operands);
}

bool options_read(int argc, char **argv, struct invocation *invocation, struct error *error)
{
    bool ok = read_options(argc, argv, invocation, error) && find_command(invocation, error) &&
              (has_option(invocation, OPTION_HELP) || check_usage(invocation, error));
    return ok || usage_error(invocation, error);
}
