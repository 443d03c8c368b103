#include "vision/models/templates/patch.h"

#include <string.h>

void patch_learn(const struct surface *surface, const uint8_t *on_object, const struct patch *patch,
                 struct patch_site *site, struct root_template *root)
{
    memcpy(root->values, patch->values, sizeof root->values);
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        int cell = site->cells[i];
        bool hidden = patch->on_limit[i] == UNKNOWN_COST;
        root->bits[BITS_GRADIENT][i] = patch_turn_gradient(surface->gradients[cell], i);
        root->bits[BITS_HUE][i] = surface->hues[cell];
        root->places[i] = on_object[cell] ? PLACE_ON_OBJECT : hidden ? PLACE_UNKNOWN : PLACE_OFF_OBJECT;
        site->own[i] &= on_object[cell];
    }
}

struct pose patch_rolled_frame(const struct pose *frame, float roll)
{
    struct mat3 turn = mat3_rotation(vec3(0, 0, roll * 2 * PI_F / PATCH_ROLLS));
    return (struct pose){mat3_multiply(frame->rotation, turn), frame->position};
}
