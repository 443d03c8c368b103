#include "ros2/dds/serialized.h"

#include <dds/ddsi/ddsi_serdata.h>
#include <dds/ddsi/q_radmin.h>

/* Cyclone reads a sample in whole words. */
enum { WORD_BYTES = 4 };

struct serialized {
    struct ddsi_serdata base;
    uint32_t size;
    uint8_t bytes[];
};

static struct serialized *allocate(const struct ddsi_sertype *type, enum ddsi_serdata_kind kind, size_t size)
{
    struct serialized *sample = memory_resize(NULL, 1, sizeof *sample + size + WORD_BYTES);
    ddsi_serdata_init(&sample->base, type, kind);
    sample->base.hash = type->serdata_basehash;
    sample->size = (uint32_t)size;
    memset(sample->bytes + size, 0, WORD_BYTES);
    return sample;
}

/* Fragments come in order, and may overlap. */
static struct ddsi_serdata *from_fragments(const struct ddsi_sertype *type, enum ddsi_serdata_kind kind,
                                           const struct nn_rdata *fragment, size_t size)
{
    struct serialized *sample = allocate(type, kind, size);
    size_t filled = 0;
    for (; fragment && fragment->min <= filled; fragment = fragment->nextfrag) {
        size_t end = fragment->maxp1 < size ? fragment->maxp1 : size;
        if (end <= filled)
            continue;
        const uint8_t *payload = NN_RMSG_PAYLOADOFF(fragment->rmsg, NN_RDATA_PAYLOAD_OFF(fragment));
        memcpy(sample->bytes + filled, payload + (filled - fragment->min), end - filled);
        filled = end;
    }
    sample->size = (uint32_t)filled;
    return &sample->base;
}

static struct ddsi_serdata *from_pieces(const struct ddsi_sertype *type, enum ddsi_serdata_kind kind,
                                        ddsrt_msg_iovlen_t count, const ddsrt_iovec_t *pieces, size_t size)
{
    struct serialized *sample = allocate(type, kind, size);
    for (size_t i = 0, filled = 0; i < count && filled < size; filled += pieces[i++].iov_len)
        memcpy(sample->bytes + filled, pieces[i].iov_base,
               pieces[i].iov_len < size - filled ? pieces[i].iov_len : size - filled);
    return &sample->base;
}

static struct ddsi_serdata *from_key_hash(const struct ddsi_sertype *type, const struct ddsi_keyhash *hash)
{
    (void)hash;
    return &allocate(type, SDK_KEY, 0)->base;
}

static struct ddsi_serdata *to_key(const struct ddsi_serdata *sample)
{
    struct ddsi_serdata *key = from_key_hash(sample->type, NULL);
    key->type = NULL;
    return key;
}

static bool keys_are_equal(const struct ddsi_serdata *a, const struct ddsi_serdata *b)
{
    (void)a;
    (void)b;
    return true;
}

static uint32_t size_of(const struct ddsi_serdata *sample)
{
    return (uint32_t)serialized_bytes(sample).size;
}

static void copy_out(const struct ddsi_serdata *sample, size_t offset, size_t size, void *to)
{
    memcpy(to, serialized_bytes(sample).bytes + offset, size);
}

static struct ddsi_serdata *lend(const struct ddsi_serdata *sample, size_t offset, size_t size,
                                 ddsrt_iovec_t *piece)
{
    *piece = (ddsrt_iovec_t){(void *)(serialized_bytes(sample).bytes + offset), size};
    return ddsi_serdata_ref(sample);
}

static void take_back(struct ddsi_serdata *sample, const ddsrt_iovec_t *piece)
{
    (void)piece;
    ddsi_serdata_unref(sample);
}

static void free_sample(struct ddsi_serdata *sample)
{
    free(sample);
}

static void free_type(struct ddsi_sertype *type)
{
    ddsi_sertype_fini(type);
    free(type);
}

/* Asked only of types that have the same name. */
static bool types_are_equal(const struct ddsi_sertype *a, const struct ddsi_sertype *b)
{
    (void)a;
    (void)b;
    return true;
}

static uint32_t hash_type(const struct ddsi_sertype *type)
{
    (void)type;
    return 0;
}

struct ddsi_sertype *serialized_type_create(const char *dds_name)
{
    /* The operations that are left out convert to and from structs, for dds_write and dds_take. */
    static const struct ddsi_sertype_ops type_operations = {
        .version = ddsi_sertype_v0, .free = free_type, .equal = types_are_equal, .hash = hash_type};
    static const struct ddsi_serdata_ops sample_operations = {.eqkey = keys_are_equal,
                                                              .get_size = size_of,
                                                              .from_ser = from_fragments,
                                                              .from_ser_iov = from_pieces,
                                                              .from_keyhash = from_key_hash,
                                                              .to_ser = copy_out,
                                                              .to_ser_ref = lend,
                                                              .to_ser_unref = take_back,
                                                              .to_untyped = to_key,
                                                              .free = free_sample};
    struct ddsi_sertype *type = NEW(struct ddsi_sertype, 1);
    ddsi_sertype_init_flags(type, dds_name, &type_operations, &sample_operations,
                            DDSI_SERTYPE_FLAG_TOPICKIND_NO_KEY);
    type->allowed_data_representation = DDS_DATA_REPRESENTATION_FLAG_XCDR1;
    return type;
}

struct ddsi_serdata *serialized_create(const struct ddsi_sertype *type, struct span cdr)
{
    return from_pieces(type, SDK_DATA, 1, &(ddsrt_iovec_t){(void *)cdr.bytes, cdr.size}, cdr.size);
}

struct span serialized_bytes(const struct ddsi_serdata *sample)
{
    const struct serialized *own = (const struct serialized *)sample;
    return (struct span){own->bytes, own->size};
}

void serialized_release(struct ddsi_serdata *sample)
{
    ddsi_serdata_unref(sample);
}
