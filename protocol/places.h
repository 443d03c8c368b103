/* Where daemons keep their sockets and files, so that clients find them. `instance` is a name that has passed
 * text_check_name, or NULL or empty for the plain daemon. Release each string with free(); one is NULL only
 * if memory ran out. */
#pragma once

#include <stdbool.h>

#define DEFAULT_PUBLISH_ENDPOINT "tcp://127.0.0.1:5570"

/* In the runtime folder. */
#define CONTROL_SOCKET_NAME "control"
#define FRAMES_SOCKET_NAME "frames"
#define FEED_SOCKET_NAME "feed"

/* $XDG_STATE_HOME/kinectd[-INSTANCE], by default under ~/.local/state. */
char *places_user_state_dir(const char *instance);

/* $XDG_RUNTIME_DIR/kinectd[-INSTANCE] or, without that variable, "run" in the user's state folder. */
char *places_user_runtime_dir(const char *instance);

/* /run/kinectd[-INSTANCE] */
char *places_service_runtime_dir(const char *instance);

/* ipc://RUNTIME_DIR/SOCKET_NAME */
char *places_socket_endpoint(const char *runtime_dir, const char *socket_name);

/* True for text that begins with tcp:// or ipc://. */
bool places_is_endpoint(const char *text);

/* The file behind an ipc endpoint, within the same string; NULL for other kinds. */
const char *places_socket_path(const char *endpoint);
