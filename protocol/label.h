/* Labels as people type them. An accent can be typed as one character or as two, and both look alike. */
#pragma once

#include "protocol/detection.h"
#include "protocol/error.h"

/* Checks the text as text_check_name does, and gives its one spelling: Unicode's composed form, NFC. */
int label_from_text(const char *text, char label[KINECTD_LABEL_BYTES], struct error *error);
