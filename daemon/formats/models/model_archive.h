/* A model file: one zip with a JSON manifest and named members.
 *
 * manifest.json holds `format` ("kinectd-model"), `version`, `kind` and `label`, and whatever else that kind
 * of model needs. Errors name the file. One thread at a time may use an archive. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/files.h"

#define MODEL_SUFFIX ".kdm"

enum {
    MODEL_VERSION = 1,
    MODEL_MAX_BYTES = 512 << 20, /* of the file, and of its members when unpacked */
    MODEL_MAX_MEMBERS = 20000,
};

enum model_kind { MODEL_OBJECT, MODEL_FURNITURE };

/* The file's name without folder or suffix, for the caller to free. */
char *model_path_stem(const char *path);

/* True for FOLDER/LABEL.kdm. */
bool model_path_is_named(const char *path, const char *label);

struct model_archive;

/* Refuses a file that is damaged, past a limit, or from a newer version. */
int model_archive_open(const char *path, struct model_archive **archive, struct error *error);

/* Accepts NULL. */
void model_archive_close(struct model_archive *archive);

enum model_kind model_archive_kind(const struct model_archive *archive);
const char *model_archive_label(const struct model_archive *archive);
const char *model_archive_path(const struct model_archive *archive);
const cJSON *model_archive_manifest(const struct model_archive *archive);

/* Of the members' names, sizes and checksums: it changes when the content does. */
uint64_t model_archive_hash(const struct model_archive *archive);

bool model_archive_has(const struct model_archive *archive, const char *name);

/* Gives a member, with its checksum verified, for the caller to free. A NUL follows its `*size` bytes. */
int model_archive_read(struct model_archive *archive, const char *name, void **bytes, size_t *size,
                       struct error *error);

struct model_member {
    const char *name;
    const void *bytes;
    size_t size;
    bool packed; /* already compressed, as PNG is, so stored as it stands */
};

struct model_contents {
    enum model_kind kind;
    const char *label;
    const cJSON *fields; /* an object, whose fields join the manifest; may be NULL */
    const struct model_member *members;
    int member_count;
};

/* Atomic, and the same contents give the same bytes. The folder must exist. */
int model_archive_write(const char *path, const struct model_contents *contents, enum file_existing existing,
                        struct error *error);

/* Writes a new file with the same contents under this label. */
int model_archive_copy(const char *from, const char *to, const char *label, struct error *error);
