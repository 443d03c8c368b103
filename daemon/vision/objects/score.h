#pragma once
#include "vision/objects/search.h"
float score_odds(const float evidence[EVIDENCE_COUNT], bool from_mesh, unsigned modalities);
