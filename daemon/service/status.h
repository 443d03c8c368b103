/* The status, as docs/protocol.md gives it. */
#pragma once

#include "service/service.h"

void status_describe(struct service *service, cJSON *root);

/* Adds "models" and "damaged". */
void status_describe_models(const struct model_set *models, cJSON *root);

void status_explain_loading(const struct service *service, struct error *reason);
