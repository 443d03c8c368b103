/* The state of the network's training, on disk: enough to go on as if it had never stopped. */
#pragma once

#include "lab/train/network/muon.h"
#include "lab/train/run.h"

/* Of the meshes, the settings and the weights that training starts from. */
uint32_t checkpoint_key(const struct training_run *run, const float *weights);

int checkpoint_save(const struct training_run *run, uint32_t key, int steps_done, const struct muon *muon,
                    struct error *error);

/* Returns the steps done: 0, with nothing changed, if there is no whole checkpoint with this key. */
int checkpoint_load(const struct training_run *run, uint32_t key, struct muon *muon);
