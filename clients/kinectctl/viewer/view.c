/* kinectctl view: a web server between a browser and the daemon. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/kinectctl/commands.h"
#include "clients/kinectctl/viewer/routes.h"

#define LOOPBACK "127.0.0.1"

enum { MAX_CONNECTIONS = 64, IDLE_CONNECTION_S = 30 };

static int read_place(const struct invocation *invocation, const char *address, struct sockaddr_in *place,
                      struct error *error)
{
    double port = 0;
    if (invocation_get_number(invocation, OPTION_PORT, &port, error) < 0)
        return -MISUSE;
    *place = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    if (inet_pton(AF_INET, address, &place->sin_addr) != 1 || place->sin_addr.s_addr == INADDR_ANY)
        return FAIL(error, MISUSE, "--listen takes one of this machine's IPv4 addresses, not '%.80s'",
                    address);
    return 0;
}

static int serve(struct viewer *viewer, struct sockaddr_in *place, const sigset_t *endings,
                 struct error *error)
{
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         ntohs(place->sin_port), NULL, NULL, routes_answer, viewer, MHD_OPTION_SOCK_ADDR,
                         place, MHD_OPTION_NOTIFY_COMPLETED, routes_finish, NULL, MHD_OPTION_CONNECTION_LIMIT,
                         MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_CONNECTION_S,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)ROUTES_CONNECTION_BYTES, MHD_OPTION_END);
    if (!server)
        return FAIL(error, EIO, "cannot listen on %s, port %d: %m", viewer->guard.address,
                    ntohs(place->sin_port));
    if (ntohl(place->sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
        fputs("kinectctl: the pictures and the link cross this network unencrypted\n", stderr);
    bool for_people = isatty(STDOUT_FILENO);
    printf("%shttp://%s:%d/%s/\n%s", for_people ? "Open the viewer in a browser:\n\n    " : "",
           viewer->guard.address, MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port,
           viewer->guard.token,
           for_people ? "\nWhoever has this link can see and drive the camera. Ctrl-C stops the viewer.\n"
                      : "");
    fflush(stdout);
    sigwait(endings, &(int){0});
    MHD_stop_daemon(server);
    return 0;
}

int run_view(const struct call *call, struct error *error)
{
    const struct invocation *invocation = call->invocation;
    const char *address = invocation->options[OPTION_LISTEN] ? invocation->options[OPTION_LISTEN] : LOOPBACK;
    struct sockaddr_in place;
    struct viewer viewer = {.invocation = invocation};
    int result = read_place(invocation, address, &place, error);
    if (result == 0)
        result = kinectd_request(invocation->daemons, DAEMON_STATUS_REQUEST, invocation->timeout_ms, NULL);
    if (result == 0)
        result = guard_init(&viewer.guard, address, error);
    if (result < 0)
        return result;

    /* Before any thread starts, so that all inherit the mask. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    painter_init(&viewer.painter);
    result = feed_start(invocation->daemons, invocation->options[OPTION_COMPACT], &viewer.feed, error);
    if (result == 0)
        result = serve(&viewer, &place, &endings, error);
    feed_stop(viewer.feed);
    painter_clear(&viewer.painter);
    return result;
}
