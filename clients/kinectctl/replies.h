/* Successful replies, printed for people. */
#pragma once

#include "protocol/json.h"

void print_status(const cJSON *reply);
void print_settings(const cJSON *reply);
void print_models(const cJSON *reply);
void print_versions(const cJSON *reply);
void print_restored(const cJSON *reply);
void print_world(const cJSON *reply);
void print_file(const cJSON *reply);
void print_recording(const cJSON *reply);
void print_recordings(const cJSON *reply);
