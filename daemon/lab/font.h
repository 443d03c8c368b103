/* A small font for captions in pictures. */
#pragma once

#include <stdbool.h>

enum { FONT_WIDTH_PX = 5, FONT_HEIGHT_PX = 7 };

/* Letters are capitals, and a character that the font lacks is a question mark. */
bool font_has_ink(char character, int x, int y);
