/* One exemplar's linear SVM, solved by dual coordinate descent over a bounded cache of windows. */
#pragma once

#include "base/random.h"
#include "vision/furniture/exemplars/windows.h"

enum { SVM_MOST_POSITIVES = 40, SVM_MOST_NEGATIVES = 200 };

struct svm;

struct svm *svm_create(int block_count);
void svm_destroy(struct svm *svm);

/* Copies the window, unless the cache has no room for its kind. */
void svm_add(struct svm *svm, const struct cell_bytes *window, bool is_positive);

/* Solves from the last solution, drops the negatives that matter least, and sets the exemplar's weights,
 * scale and bias. */
void svm_solve(struct svm *svm, struct random *random, struct exemplar *exemplar);
