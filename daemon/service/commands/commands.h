/* What each request does; docs/protocol.md is their manual. A command that fails has changed nothing. */
#pragma once

#include "service/service.h"

struct call {
    struct service *service;
    const char *command; /* static */
    const cJSON *request;
    cJSON *reply;
    struct settings *settings; /* the call's own copy of those in force */
    struct model_set *models;
    struct model_store *store; /* of taught models */
    struct error *error;
};

/* -EINPROGRESS asks to be called again soon, with the same request. */
typedef int command_handler(struct call *call);

command_handler command_status, command_world, command_get, command_set, command_reload;
command_handler command_models, command_thumbnail, command_versions;
command_handler command_learn, command_learn_done, command_learn_cancel;
command_handler command_forget, command_restore, command_rename;
command_handler command_record_start, command_record_stop, command_record_save, command_record_list;
command_handler command_pause, command_resume, command_step, command_seek, command_hold;
command_handler command_pose, command_tilt, command_led;

/* Loads the models again as a job, for which there must be room. A quick load is done before the reply. */
void call_load_models(struct call *call, const char *name);
