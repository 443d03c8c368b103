/* kinectd-ros2: parse, join the graph, run the jobs until a signal, and stop. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/log.h"
#include "base/thread.h"
#include "protocol/options.h"
#include "ros2/bridge.h"

/* The unit does not restart after this one. */
enum { EXIT_WRONG_SETTING = 2 };

static const struct bridge_job *const JOBS[] = {&RESULTS_JOB, &IMAGES_JOB, &INPUTS_JOB};
enum { JOB_COUNT = sizeof JOBS / sizeof JOBS[0] };

struct invocation {
    struct bridge bridge;
    const char *name_space, *name;
    bool print_version;
};

static int take_intrinsics(const struct command_option *option, const char *text, struct error *error)
{
    double given[4];
    if (option_numbers(text, COUNT_OF(given), given, error) < 0)
        return -EINVAL;
    *(struct camera *)option->context =
        (struct camera){0, 0, (float)given[0], (float)given[1], (float)given[2], (float)given[3]};
    return given[0] > 0 && given[1] > 0 ? 0 : FAIL(error, EINVAL, "FX and FY must be above 0");
}

static int check_options(struct bridge *bridge, struct error *error)
{
    if (bridge->colour_topic && strcmp(bridge->colour_topic, "none") == 0)
        bridge->colour_topic = NULL;
    if (!bridge->depth_topic && (bridge->colour_topic || bridge->depth_info_topic ||
                                 bridge->colour_info_topic || bridge->intrinsics.fx != 0))
        return FAIL(error, EINVAL, "a camera's options need --depth-topic");
    if (!bridge->link_frame[0] ||
        (bridge->world_frame &&
         (!bridge->world_frame[0] || strlen(bridge->world_frame) >= KINECTD_NAME_BYTES)))
        return FAIL(error, EINVAL, "a frame's name has 1 to %d bytes", KINECTD_NAME_BYTES - 1);
    if (bridge->world_frame && bridge->world_frame[0] == '/') /* as ROS 1 wrote them */
        bridge->world_frame++;
    return 0;
}

static int parse(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    struct bridge *bridge = &invocation->bridge;
    struct kinectd_address *daemon = &bridge->daemon;
    const struct command_option options[] = {
        {"namespace", "NAME", "the node's namespace; by default /", .text = &invocation->name_space},
        {"node", "NAME", "the node's name, which its topics begin with; by default kinectd",
         .text = &invocation->name},
        {"images", NULL, "also publish depth and colour images, to anyone in the domain",
         .flag = &bridge->images},
        {"points", NULL, "also publish a coloured point cloud, to anyone in the domain",
         .flag = &bridge->points},
        {"link-frame", "NAME", "the camera's body in TF; by default " ROS_BODY_FRAME,
         .text = &bridge->link_frame},
        {"world-frame", "NAME", "give the daemon the camera's pose in this fixed frame of TF, such as odom",
         .text = &bridge->world_frame},
        {"depth-topic", "TOPIC", "feed these images to a daemon that has --source feed",
         .text = &bridge->depth_topic},
        {"colour-topic", "TOPIC", "the colour images that go with them", .text = &bridge->colour_topic},
        {"depth-info-topic", "TOPIC", "by default the camera_info beside the depth images",
         .text = &bridge->depth_info_topic},
        {"colour-info-topic", "TOPIC", "by default the camera_info beside the colour images",
         .text = &bridge->colour_info_topic},
        {"intrinsics", "FX,FY,CX,CY", "in pixels, in place of the camera's CameraInfo",
         .take = take_intrinsics, .context = &bridge->intrinsics},
        {"instance", "NAME", "the daemon of this instance", .text = &daemon->instance},
        {"runtime-dir", "DIR", "the daemon whose sockets are here", .text = &daemon->runtime_dir},
        {"publish", "ENDPOINT", "where the daemon publishes; by default it is asked",
         .text = &daemon->publish},
        {"control", "ENDPOINT", "the control socket of a daemon on another machine",
         .text = &daemon->control},
        {"server-key", "KEY", "over TCP: that daemon's public key, or its file", .text = &daemon->server_key},
        {"key", "FILE", "over TCP: your own .key_secret file", .text = &daemon->key_file},
        {"version", NULL, "print the version, and exit", .flag = &invocation->print_version},
        {0},
    };
    struct command_line line = {
        .usage = "kinectd-ros2 [OPTIONS]",
        .summary =
            "Joins kinectd to a ROS 2 graph, with no ROS installed. It publishes boxes, markers, TF and\n"
            "diagnostics, and can feed the daemon from any depth camera's topics.",
        .options = options};
    return options_parse(&line, argc, argv, error) < 0 ? -EINVAL : check_options(bridge, error);
}

static int serve(struct bridge *bridge, const sigset_t *stop_signals, struct error *error)
{
    void *jobs[JOB_COUNT];
    for (int i = 0; i < JOB_COUNT; i++)
        jobs[i] = JOBS[i]->create(bridge);
    int status = ros2_node_announce(bridge->node, error);
    if (status == 0) {
        pthread_t threads[JOB_COUNT];
        for (int i = 0; i < JOB_COUNT; i++)
            threads[i] = thread_start(JOBS[i]->name, JOBS[i]->run, jobs[i]);
        log_line(LOG_INFO, "joined the graph as %s", ros2_node_name(bridge->node));
        sigwait(stop_signals, &(int){0});
        bridge->stopping = true;
        for (int i = 0; i < JOB_COUNT; i++)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < JOB_COUNT; i++)
        JOBS[i]->destroy(jobs[i]);
    return status;
}

int main(int argc, char **argv)
{
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);

    struct invocation invocation = {.bridge.link_frame = ROS_BODY_FRAME, .name_space = "", .name = "kinectd"};
    struct error error;
    int status = parse(&invocation, argc, argv, &error);
    if (status == 0 && invocation.print_version)
        return puts("kinectd-ros2 " KINECTD_VERSION) < 0;
    if (status == 0)
        status = ros2_node_open(invocation.name_space, invocation.name, &invocation.bridge.node, &error);
    if (status == 0)
        status = serve(&invocation.bridge, &stop_signals, &error);
    ros2_node_close(invocation.bridge.node);
    if (status < 0)
        log_line(LOG_ERR, "%s", error.text);
    return status == 0 ? EXIT_SUCCESS : status == -EINVAL ? EXIT_WRONG_SETTING : EXIT_FAILURE;
}
