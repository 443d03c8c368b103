#include "formats/models/model_archive.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "base/memory.h"
#include "protocol/json.h"
#include "protocol/label.h"
#include "protocol/text.h"

enum { MANIFEST_MAX_BYTES = 16 << 20, DEFLATE_LEVEL = 6 };
static const char MANIFEST[] = "manifest.json", FORMAT[] = "kinectd-model";
static const char *const KIND_NAMES[] = {[MODEL_OBJECT] = "object", [MODEL_FURNITURE] = "furniture"};

struct model_archive {
    char *path;
    zip_t *zip;
    cJSON *manifest;
    char label[KINECTD_LABEL_BYTES];
    int kind;
    uint64_t hash;
};

char *model_path_stem(const char *path)
{
    const char *name = basename(path);
    size_t suffix_length = path_has_suffix(name, MODEL_SUFFIX) ? strlen(MODEL_SUFFIX) : 0;
    return memory_format("%.*s", (int)(strlen(name) - suffix_length), name);
}

bool model_path_is_named(const char *path, const char *label)
{
    char *stem = model_path_stem(path);
    bool named = strcmp(stem, label) == 0;
    free(stem);
    return named;
}

/* FNV-1a. */
static uint64_t hash_more(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static int survey_members(struct model_archive *archive, struct error *error)
{
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    if (count > MODEL_MAX_MEMBERS)
        return FAIL(error, EFBIG, "it has %lld members, past the limit of %d", (long long)count,
                    MODEL_MAX_MEMBERS);
    uint64_t room_bytes = MODEL_MAX_BYTES;
    archive->hash = UINT64_C(0xcbf29ce484222325);
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t member;
        if (zip_stat_index(archive->zip, i, 0, &member) < 0)
            return FAIL(error, EBADMSG, "damaged: %s", zip_strerror(archive->zip));
        if (member.size > room_bytes ||
            (strcmp(member.name, MANIFEST) == 0 && member.size > MANIFEST_MAX_BYTES))
            return FAIL(error, EFBIG, "it unpacks past the limit of %d MiB, or %d MiB for the manifest",
                        MODEL_MAX_BYTES >> 20, MANIFEST_MAX_BYTES >> 20);
        room_bytes -= member.size;
        archive->hash = hash_more(archive->hash, member.name, strlen(member.name) + 1);
        archive->hash = hash_more(archive->hash, &member.size, sizeof member.size);
        archive->hash = hash_more(archive->hash, &member.crc, sizeof member.crc);
    }
    return 0;
}

static int read_member(zip_t *zip, const char *name, void **bytes, size_t *size, struct error *error)
{
    zip_stat_t member;
    if (zip_stat(zip, name, 0, &member) < 0)
        return FAIL(error, EBADMSG, "damaged: %s is missing", name);
    zip_file_t *file = zip_fopen_index(zip, member.index, 0);
    if (!file)
        return FAIL(error, EBADMSG, "damaged: %s: %s", name, zip_strerror(zip));
    char *block = memory_resize(NULL, member.size + 1, 1);
    int status = 0;
    /* libzip verifies the checksum on the read that finds the end. */
    if (zip_fread(file, block, member.size) != (zip_int64_t)member.size ||
        zip_fread(file, block + member.size, 1) != 0) {
        bool explained = zip_error_code_zip(zip_file_get_error(file)) != ZIP_ER_OK;
        status = FAIL(error, EBADMSG, "damaged: %s: %s", name,
                      explained ? zip_file_strerror(file) : "wrong length");
        free(block);
    } else {
        block[member.size] = '\0';
        *bytes = block;
        *size = member.size;
    }
    zip_fclose(file);
    return status;
}

static int check_manifest(struct model_archive *archive, struct error *error)
{
    const cJSON *manifest = archive->manifest;
    const char *format = cJSON_GetStringValue(json_member(manifest, "format"));
    if (!format || strcmp(format, FORMAT) != 0)
        return FAIL(error, EBADMSG, "not a kinectd model: its manifest has another format");
    int version;
    const char *label;
    if (json_get_int(manifest, "version", 1, INT32_MAX, &version, error) < 0)
        return -EBADMSG;
    if (version > MODEL_VERSION)
        return FAIL(error, ENOTSUP, "model version %d is newer than kinectd %s reads (%d); upgrade kinectd",
                    version, KINECTD_VERSION, MODEL_VERSION);
    if (json_get_word(manifest, "kind", KIND_NAMES, COUNT_OF(KIND_NAMES), &archive->kind, error) < 0 ||
        json_get_string(manifest, "label", &label, error) < 0)
        return -EBADMSG;
    return label_from_text(label, archive->label, error);
}

static int read_manifest(struct model_archive *archive, struct error *error)
{
    if (!model_archive_has(archive, MANIFEST))
        return FAIL(error, EBADMSG, "not a kinectd model: it has no %s", MANIFEST);
    void *text = NULL;
    size_t size = 0;
    int status = read_member(archive->zip, MANIFEST, &text, &size, error);
    if (status == 0)
        status = json_parse(text, size, &archive->manifest, error);
    free(text);
    return status < 0 ? status : check_manifest(archive, error);
}

/* Takes the descriptor. Members are read only when asked for, so a look at the manifest is cheap. */
static int open_zip(int file, size_t size, zip_t **zip, struct error *error)
{
    int code = 0;
    if (size > 0 && (*zip = zip_fdopen(file, 0, &code)))
        return 0;
    close(file);
    if (size == 0)
        return FAIL(error, EBADMSG, "damaged: the file is empty");
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    error_write(error, "damaged, or not a model: %s", zip_error_strerror(&cause));
    zip_error_fini(&cause);
    return -EBADMSG;
}

int model_archive_open(const char *path, struct model_archive **archive, struct error *error)
{
    size_t size = 0;
    int file = file_open(path, MODEL_MAX_BYTES, &size, error), status = 0;
    if (file < 0)
        return file;
    struct model_archive *opened = NEW(struct model_archive, 1);
    opened->path = memory_format("%s", path);
    if ((status = open_zip(file, size, &opened->zip, error)) < 0 ||
        (status = survey_members(opened, error)) < 0 || (status = read_manifest(opened, error)) < 0) {
        error_prefix(error, "%s", path);
        model_archive_close(opened);
        return status;
    }
    *archive = opened;
    return 0;
}

void model_archive_close(struct model_archive *archive)
{
    if (!archive)
        return;
    zip_discard(archive->zip);
    cJSON_Delete(archive->manifest);
    free(archive->path);
    free(archive);
}

enum model_kind model_archive_kind(const struct model_archive *archive)
{
    return archive->kind;
}

const char *model_archive_label(const struct model_archive *archive)
{
    return archive->label;
}

const char *model_archive_path(const struct model_archive *archive)
{
    return archive->path;
}

const cJSON *model_archive_manifest(const struct model_archive *archive)
{
    return archive->manifest;
}

uint64_t model_archive_hash(const struct model_archive *archive)
{
    return archive->hash;
}

bool model_archive_has(const struct model_archive *archive, const char *name)
{
    return zip_name_locate(archive->zip, name, 0) >= 0;
}

int model_archive_read(struct model_archive *archive, const char *name, void **bytes, size_t *size,
                       struct error *error)
{
    int status = read_member(archive->zip, name, bytes, size, error);
    if (status < 0)
        error_prefix(error, "%s", archive->path);
    return status;
}

static char *print_manifest(const struct model_contents *contents)
{
    cJSON *manifest = cJSON_CreateObject();
    json_add_text(manifest, "format", FORMAT);
    json_add_integer(manifest, "version", MODEL_VERSION);
    json_add_text(manifest, "kind", KIND_NAMES[contents->kind]);
    json_add_text(manifest, "label", contents->label);
    for (const cJSON *field = contents->fields ? contents->fields->child : NULL; field; field = field->next)
        if (!json_member(manifest, field->string))
            cJSON_AddItemToObject(manifest, field->string, cJSON_Duplicate(field, true));
    char *text = cJSON_Print(manifest);
    cJSON_Delete(manifest);
    return text;
}

static bool add_member(zip_t *zip, const struct model_member *member)
{
    /* Zip keeps local time, so a fixed local date gives the same bytes in every time zone. */
    time_t fixed_date = mktime(&(struct tm){.tm_year = 100, .tm_mday = 1, .tm_isdst = -1});
    zip_source_t *source = zip_source_buffer(zip, member->bytes, member->size, false);
    zip_int64_t index = source ? zip_file_add(zip, member->name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_file_set_mtime(zip, index, fixed_date, 0) == 0 &&
           zip_set_file_compression(zip, index, member->packed ? ZIP_CM_STORE : ZIP_CM_DEFLATE,
                                    member->packed ? 0 : DEFLATE_LEVEL) == 0;
}

static int pack(zip_source_t *buffer, const struct model_contents *contents, struct error *error)
{
    zip_t *zip = zip_open_from_source(buffer, ZIP_TRUNCATE, NULL);
    if (!zip)
        return FAIL(error, ENOMEM, "cannot begin a model archive");
    zip_source_keep(buffer);
    char *manifest = print_manifest(contents);
    bool added = add_member(zip, &(struct model_member){MANIFEST, manifest, strlen(manifest), false});
    for (int i = 0; added && i < contents->member_count; i++)
        added = add_member(zip, &contents->members[i]);
    int status = 0;
    if (!added || zip_close(zip) < 0) {
        status = FAIL(error, EIO, "cannot pack the model: %s", zip_strerror(zip));
        zip_discard(zip);
    }
    free(manifest);
    return status;
}

static int save(zip_source_t *buffer, const char *path, enum file_existing existing, struct error *error)
{
    zip_stat_t whole;
    if (zip_source_stat(buffer, &whole) < 0 || zip_source_open(buffer) < 0)
        return FAIL(error, EIO, "cannot pack the model: %s", zip_error_strerror(zip_source_error(buffer)));
    void *bytes = memory_resize(NULL, whole.size, 1);
    int status = zip_source_read(buffer, bytes, whole.size) == (zip_int64_t)whole.size
                     ? file_write_atomic(path, bytes, whole.size, existing, error)
                     : FAIL(error, EIO, "cannot pack the model");
    zip_source_close(buffer);
    free(bytes);
    return status;
}

int model_archive_write(const char *path, const struct model_contents *contents, enum file_existing existing,
                        struct error *error)
{
    int status = text_check_name("label", contents->label, error);
    if (status < 0)
        return status;
    size_t total_bytes = MANIFEST_MAX_BYTES;
    for (int i = 0; i < contents->member_count; i++)
        total_bytes += contents->members[i].size;
    if (total_bytes > MODEL_MAX_BYTES || contents->member_count >= MODEL_MAX_MEMBERS)
        return FAIL(error, EFBIG, "the model of %s would be past the limit of %d MiB or %d members",
                    contents->label, MODEL_MAX_BYTES >> 20, MODEL_MAX_MEMBERS);
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, false, NULL);
    if ((status = pack(buffer, contents, error)) == 0)
        status = save(buffer, path, existing, error);
    zip_source_free(buffer);
    return status;
}

static int read_members(struct model_archive *archive, struct model_member *members, int *count,
                        struct error *error)
{
    int status = 0;
    for (zip_int64_t i = 0; status == 0 && i < zip_get_num_entries(archive->zip, 0); i++) {
        zip_stat_t facts;
        if (zip_stat_index(archive->zip, i, 0, &facts) < 0 || strcmp(facts.name, MANIFEST) == 0)
            continue;
        struct model_member *member = &members[(*count)++];
        *member = (struct model_member){.name = facts.name, .packed = facts.comp_method == ZIP_CM_STORE};
        status = model_archive_read(archive, facts.name, (void **)&member->bytes, &member->size, error);
    }
    return status;
}

int model_archive_copy(const char *from, const char *to, const char *label, struct error *error)
{
    struct model_archive *archive = NULL;
    int status = model_archive_open(from, &archive, error);
    if (status < 0)
        return status;
    struct model_member *members = NEW(struct model_member, zip_get_num_entries(archive->zip, 0));
    struct model_contents contents = {archive->kind, label, archive->manifest, members, 0};
    if ((status = read_members(archive, members, &contents.member_count, error)) == 0)
        status = model_archive_write(to, &contents, FILE_KEEP_EXISTING, error);
    for (int i = 0; i < contents.member_count; i++)
        free((void *)members[i].bytes);
    free(members);
    model_archive_close(archive);
    return status;
}
