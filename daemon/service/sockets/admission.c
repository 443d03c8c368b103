/* ZeroMQ accepts every connection on a thread of its own, has no limit for them, and aborts if accept fails
 * with EMFILE on a local socket. Its monitor events come too late to stop a burst, and its filters cannot
 * change after a bind. So this file defines accept4, which the dynamic linker then gives to ZeroMQ.
 *
 * The kernel hands out the lowest free descriptor, so a new one's number says how many are in use:
 *
 *     0 ... any connection ... | rationed connections | the daemon's own files | RLIMIT_NOFILE
 *
 * Rationing is by socket and by peer, so that a program which leaks connections leaves room for others. */
#include "service/sockets/admission.h"

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/numbers.h"

/* Each of the two upper bands has this many descriptors, or a quarter of a smaller limit. */
enum { BAND_SIZE = 96, MOST_LISTENERS = 6, RATION_OF_PEER = 4 };
#define WARNING_INTERVAL_NS (60 * NS_PER_S)

struct rationed_link {
    ino_t inode; /* tells whether the descriptor is still this connection */
    int listener;
    struct in6_addr peer; /* or an IPv4 address or a process id, in its first bytes */
};

/* Descriptors belong to the process, and so do these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rationed_link rationed[BAND_SIZE];
static int64_t next_warning_ns;
static _Atomic uint64_t refused_count;

static struct in6_addr peer_of(int link)
{
    union {
        struct sockaddr any;
        struct sockaddr_in ip4;
        struct sockaddr_in6 ip6;
    } address = {0};
    struct ucred process = {0};
    struct in6_addr peer = {0};
    getpeername(link, &address.any, &(socklen_t){sizeof address});
    if (address.any.sa_family == AF_INET6)
        peer = address.ip6.sin6_addr;
    else if (address.any.sa_family == AF_INET)
        memcpy(&peer, &address.ip4.sin_addr, sizeof address.ip4.sin_addr);
    else if (getsockopt(link, SOL_SOCKET, SO_PEERCRED, &process, &(socklen_t){sizeof process}) == 0)
        memcpy(&peer, &process.pid, sizeof process.pid);
    return peer;
}

/* With the lock held. */
static bool take_ration(int link, int listener, int band_start, int band_size)
{
    struct rationed_link wanted = {file_inode(link), listener, peer_of(link)};
    int of_listener = 0, of_peer = 0;
    for (int i = 0; i < band_size; i++)
        if (rationed[i].listener == listener && rationed[i].inode &&
            file_inode(band_start + i) == rationed[i].inode) {
            of_listener++;
            of_peer += memcmp(&rationed[i].peer, &wanted.peer, sizeof wanted.peer) == 0;
        }
    if (of_listener >= band_size / MOST_LISTENERS || of_peer >= RATION_OF_PEER)
        return false;
    rationed[link - band_start] = wanted;
    return true;
}

static bool admit(int link, int listener)
{
    struct rlimit descriptors = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    int limit = descriptors.rlim_cur < INT32_MAX ? (int)descriptors.rlim_cur : INT32_MAX;
    int band_size = min_int(BAND_SIZE, limit / 4), band_start = limit - 2 * band_size;
    if (link < band_start)
        return true;
    pthread_mutex_lock(&lock);
    bool admitted = link < band_start + band_size && take_ration(link, listener, band_start, band_size);
    if (!admitted && clock_steady_ns() >= next_warning_ns) {
        log_line(LOG_WARNING,
                 "turning connections away, as the limit of %d open files is near; does a client leak them?",
                 limit);
        next_warning_ns = clock_steady_ns() + WARNING_INTERVAL_NS;
    }
    pthread_mutex_unlock(&lock);
    return admitted;
}

/* ZeroMQ takes ECONNABORTED and ENFILE for passing faults. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
int accept4(int listener, __SOCKADDR_ARG address, socklen_t *restrict address_size, int flags)
{
    int link = (int)syscall(SYS_accept4, listener, address.__sockaddr__, address_size, flags);
    if (link < 0) {
        errno = errno == EMFILE ? ENFILE : errno;
        return -1;
    }
    if (!admit(link, listener)) {
        close(link);
        refused_count++;
        errno = ECONNABORTED;
        return -1;
    }
    return link;
}

uint64_t admission_refused_count(void)
{
    return refused_count;
}
