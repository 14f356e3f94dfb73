#include "cli/ports.h"

#include "base/memory.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct listening {
    struct port port;
    uid_t user;
    char link[48]; /* what a descriptor of it points to */
};

static const struct in6_addr ANY_IPV4 = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

struct port port_of(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *six = (const void *)address;
        return (struct port){six->sin6_addr, ntohs(six->sin6_port)};
    }
    const struct sockaddr_in *four = (const void *)address;
    struct port port = {ANY_IPV4, ntohs(four->sin_port)};
    port.address.s6_addr32[3] = four->sin_addr.s_addr;
    return port;
}

static bool covers(const struct in6_addr *wide, const struct in6_addr *other)
{
    return IN6_ARE_ADDR_EQUAL(wide, other) || IN6_IS_ADDR_UNSPECIFIED(wide) ||
           (IN6_ARE_ADDR_EQUAL(wide, &ANY_IPV4) && IN6_IS_ADDR_V4MAPPED(other));
}

bool ports_clash(struct port left, struct port right)
{
    return left.number == right.number &&
           (covers(&left.address, &right.address) || covers(&right.address, &left.address));
}

/* One or four words, each as eight hex digits in the machine's byte order. */
static struct in6_addr read_address(const char *digits)
{
    struct in6_addr address = ANY_IPV4;
    size_t count = strlen(digits) == 32 ? 4 : 1;
    for (size_t i = 0; i < count; i++) {
        char word[9];
        (void)snprintf(word, sizeof word, "%.8s", digits + 8 * i);
        address.s6_addr32[4 - count + i] = (uint32_t)strtoul(word, NULL, 16);
    }
    return address;
}

/* Reads a line of /proc/net/tcp. False for the heading, and for a socket that does not listen. */
static bool read_listening(const char *line, struct listening *socket)
{
    struct {
        char address[33], port[5], state[3], user[11], inode[21];
    } text;
    if (sscanf(line, "%*s %32[0-9A-F]:%4s %*s %2s %*s %*s %*s %10s %*s %20s", text.address, text.port,
               text.state, text.user, text.inode) != 5 ||
        strcmp(text.state, "0A") != 0)
        return false;
    socket->port = (struct port){read_address(text.address), (uint16_t)strtoul(text.port, NULL, 16)};
    socket->user = (uid_t)strtoul(text.user, NULL, 10);
    (void)snprintf(socket->link, sizeof socket->link, "socket:[%s]", text.inode);
    return true;
}

/* `process` is its folder in /proc. */
static bool is_siding(const char *process)
{
    char *path = string_format("%s/comm", process);
    FILE *file = fopen(path, "re");
    char name[32] = "";
    bool is_named = file != NULL && fgets(name, sizeof name, file) != NULL;
    if (file != NULL)
        (void)fclose(file);
    free(path);
    name[strcspn(name, "\n")] = '\0';
    return is_named && (strcmp(name, "siding") == 0 || strcmp(name, program_invocation_short_name) == 0);
}

static bool may_own(const char *process, const struct listening *socket)
{
    char *pattern = string_format("%s/fd/*", process);
    glob_t descriptors = {0};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it expands no tilde
    bool is_hidden = glob(pattern, GLOB_ERR | GLOB_NOSORT, NULL, &descriptors) == GLOB_ABORTED;
    bool owns = false;
    for (size_t i = 0; !owns && !is_hidden && i < descriptors.gl_pathc; i++) {
        char link[sizeof socket->link] = "";
        is_hidden = readlink(descriptors.gl_pathv[i], link, sizeof link - 1) < 0 && errno == EACCES;
        owns = strcmp(link, socket->link) == 0;
    }
    globfree(&descriptors);
    free(pattern);
    struct stat folder;
    return is_hidden ? stat(process, &folder) == 0 && folder.st_uid == socket->user : owns;
}

static bool is_sidings(const struct listening *socket)
{
    glob_t processes = {0};
    bool is_found = false;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): as above
    (void)glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
    for (size_t i = 0; !is_found && i < processes.gl_pathc; i++)
        is_found = is_siding(processes.gl_pathv[i]) && may_own(processes.gl_pathv[i], socket);
    globfree(&processes);
    return is_found;
}

bool port_is_used_by_siding(struct port port)
{
    static const char *const tables[] = {"/proc/net/tcp", "/proc/net/tcp6"};
    bool has_siding = false;
    bool has_other = false;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        FILE *table = fopen(tables[i], "re");
        if (table == NULL)
            continue;
        struct listening socket;
        for (char line[512]; fgets(line, sizeof line, table) != NULL;) {
            if (read_listening(line, &socket) && ports_clash(port, socket.port))
                *(is_sidings(&socket) ? &has_siding : &has_other) = true;
        }
        (void)fclose(table);
    }
    return has_siding && !has_other;
}
