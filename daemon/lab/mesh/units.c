#include "lab/mesh/units.h"

#include <ctype.h>
#include <zip.h>

#include "base/files.h"

enum { MODEL_HEAD_BYTES = 4096 };

static const float M_PER_CM = 0.01F, M_PER_MM = 0.001F;

/* Where the value begins, in the first element that starts as `opening`. NULL if there is none. */
static char *find_attribute(char *xml, const char *opening, const char *name)
{
    char *at = strstr(xml, opening), *end = at ? strchr(at, '>') : NULL;
    for (; end && (at = strstr(at + 1, name)) && at < end;) {
        char *after = at + strlen(name);
        size_t gap = strspn(after, " =\"'\t\r\n");
        if (isspace((unsigned char)at[-1]) && memchr(after, '=', gap))
            return after + gap;
    }
    return NULL;
}

static float take_collada_unit(char *xml)
{
    char *value = find_attribute(xml, "<unit", "meter");
    size_t length = value ? strcspn(value, "\"'") : 0;
    if (length == 0)
        return 1;
    char *comma = memchr(value, ',', length); /* as exporters write it in some locales */
    if (comma)
        *comma = '.';
    float unit_m = strtof(value, NULL);
    memset(value, '0', length);
    value[length - 1] = '1';
    return unit_m > 0 && unit_m < 1e6F ? unit_m : 0;
}

/* As 3MF and AMF spell them. Both default to millimetres. */
static float named_unit(const char *name)
{
    static const struct {
        const char *name;
        float metres;
    } units[] = {{"micron", 1e-6F}, {"centimeter", 0.01F}, {"inch", 0.0254F},
                 {"foot", 0.3048F}, {"feet", 0.3048F},     {"meter", 1}};
    for (size_t i = 0; name && i < COUNT_OF(units); i++)
        if (strncmp(name, units[i].name, strlen(units[i].name)) == 0)
            return units[i].metres;
    return M_PER_MM;
}

static float read_3mf_unit(const char *path)
{
    char head[MODEL_HEAD_BYTES] = "";
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    zip_file_t *model = archive ? zip_fopen(archive, "3D/3dmodel.model", ZIP_FL_NOCASE) : NULL;
    if (model) {
        zip_fread(model, head, sizeof head - 1);
        zip_fclose(model);
    }
    if (archive)
        zip_discard(archive);
    return named_unit(find_attribute(head, "<model", "unit"));
}

float unit_take_declared(const char *path, struct byte_buffer *contents)
{
    if (path_has_suffix(path, ".dae"))
        return take_collada_unit((char *)contents->bytes);
    if (path_has_suffix(path, ".amf"))
        return named_unit(find_attribute((char *)contents->bytes, "<amf", "unit"));
    if (path_has_suffix(path, ".3mf"))
        return read_3mf_unit(path);
    return path_has_suffix(path, ".gltf") || path_has_suffix(path, ".glb") || path_has_suffix(path, ".x3d")
               ? 1
               : 0;
}

float unit_of_scene(const struct aiScene *scene)
{
    const struct aiMetadata *facts = scene->mMetaData;
    for (unsigned i = 0; facts && i < facts->mNumProperties; i++) {
        const struct aiMetadataEntry *entry = &facts->mValues[i];
        if (strcmp(facts->mKeys[i].data, "UnitScaleFactor") != 0 ||
            (entry->mType != AI_FLOAT && entry->mType != AI_DOUBLE))
            continue;
        float centimetres =
            entry->mType == AI_FLOAT ? *(float *)entry->mData : (float)*(double *)entry->mData;
        return centimetres > 0 && centimetres < 1e6F ? centimetres * M_PER_CM : 0;
    }
    return 0;
}
