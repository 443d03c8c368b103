#include "lab/mesh/teaching.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/memory.h"
#include "lab/mesh/paint.h"
#include "lab/mesh/strays.h"
#include "vision/models/lesson.h"

static const struct unit {
    const char *name;
    float metres;
    bool is_usual; /* enough to be taken unasked */
} UNITS[] = {{"mm", 0.001F, true}, {"m", 1, true}, {"cm", 0.01F, false}, {"in", 0.0254F, false}};

static bool fits(struct vec3 size, float unit_m, struct error *reason)
{
    return lesson_check_size(vec3_scale(size, unit_m), reason) == 0;
}

/* `*unit_m` is the one to try first. */
static int settle_unit(const char *path, struct vec3 size, bool is_given, float *unit_m, struct error *error)
{
    struct error reason, likely = {""}, tried;
    if (fits(size, *unit_m, &reason))
        return 0;
    error_write(&tried, "its declared unit of %g m", *unit_m);
    const struct unit *only = NULL;
    int count = 0;
    for (const struct unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++) {
        if (unit->metres == *unit_m)
            error_write(&tried, "%s", unit->name);
        if (!fits(size, unit->metres, &(struct error){""}))
            continue;
        error_write(&likely, "%s%s%s", likely.text, count++ ? " or " : "try --units ", unit->name);
        only = unit;
    }
    if (is_given || count != 1 || !only->is_usual)
        return FAIL(error, ERANGE, "read in %s, %s; %s", tried.text, reason.text,
                    count ? likely.text : "no usual unit makes it so");
    log_line(LOG_WARNING, "%s is read in %s, as with --units %s: no other unit gives it a plausible size",
             path, only->metres == 1 ? "metres" : "millimetres", only->name);
    *unit_m = only->metres;
    return 0;
}

static void settle_colour(const char *path, bool ignores_colour, struct mesh *mesh)
{
    if (!ignores_colour && mesh->colours && mesh_has_one_colour(mesh)) {
        const uint8_t *rgb = mesh->colours[0];
        log_line(LOG_WARNING,
                 "%s has the one colour %d,%d,%d all over, as exporters write by default, so it is taught by "
                 "shape alone",
                 path, rgb[0], rgb[1], rgb[2]);
        ignores_colour = true;
    }
    if (ignores_colour) {
        free(mesh->colours);
        mesh->colours = NULL;
    }
}

int mesh_read_for_teaching(const char *path, const char *units, bool ignores_colour, struct mesh *mesh,
                           struct error *error)
{
    float given_m = 0, declared_m;
    for (size_t i = 0; units && i < COUNT_OF(UNITS); i++)
        given_m = strcasecmp(units, UNITS[i].name) == 0 ? UNITS[i].metres : given_m;
    if (units && given_m == 0)
        return FAIL(error, EINVAL, "unknown --units '%.64s'; choose mm, cm, m or in", units);
    int status = mesh_file_read_with_unit(path, mesh, &declared_m, error);
    if (status < 0)
        return status;
    int strays = mesh_drop_strays(mesh);
    if (strays > 0)
        log_line(LOG_WARNING, "%s: left out %d stray triangle%s, far from the rest", path, strays,
                 strays == 1 ? "" : "s");
    float unit_m = units ? given_m : declared_m != 0 ? declared_m : UNITS[0].metres;
    status = settle_unit(path, bounds_size(mesh_bounds(mesh)), units != NULL, &unit_m, error);
    if (status < 0) {
        mesh_clear(mesh);
        return status;
    }
    mesh_scale(mesh, vec3(unit_m, unit_m, unit_m));
    settle_colour(path, ignores_colour, mesh);
    return 0;
}
