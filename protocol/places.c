#include "protocol/places.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IPC_PREFIX "ipc://"
#define TCP_PREFIX "tcp://"

/* The XDG rule: a value that is empty or relative counts as unset. */
static const char *folder_from(const char *variable)
{
    const char *folder = getenv(variable);
    return folder && folder[0] == '/' ? folder : NULL;
}

static char *instance_dir(const char *parent, const char *middle, const char *instance, const char *child)
{
    char *path;
    bool named = instance && instance[0];
    int length =
        asprintf(&path, "%s%s/kinectd%s%s%s", parent, middle, named ? "-" : "", named ? instance : "", child);
    return length < 0 ? NULL : path;
}

static char *under_state_dir(const char *instance, const char *child)
{
    const char *state = folder_from("XDG_STATE_HOME"), *home = folder_from("HOME");
    if (state)
        return instance_dir(state, "", instance, child);
    if (!home) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : "";
    }
    return instance_dir(home, "/.local/state", instance, child);
}

char *places_user_state_dir(const char *instance)
{
    return under_state_dir(instance, "");
}

char *places_user_runtime_dir(const char *instance)
{
    const char *runtime = folder_from("XDG_RUNTIME_DIR");
    return runtime ? instance_dir(runtime, "", instance, "") : under_state_dir(instance, "/run");
}

char *places_service_runtime_dir(const char *instance)
{
    return instance_dir("/run", "", instance, "");
}

char *places_socket_endpoint(const char *runtime_dir, const char *socket_name)
{
    char *endpoint;
    return asprintf(&endpoint, IPC_PREFIX "%s/%s", runtime_dir, socket_name) < 0 ? NULL : endpoint;
}

bool places_is_endpoint(const char *text)
{
    return strncmp(text, TCP_PREFIX, strlen(TCP_PREFIX)) == 0 || places_socket_path(text);
}

const char *places_socket_path(const char *endpoint)
{
    return strncmp(endpoint, IPC_PREFIX, strlen(IPC_PREFIX)) == 0 ? endpoint + strlen(IPC_PREFIX) : NULL;
}
