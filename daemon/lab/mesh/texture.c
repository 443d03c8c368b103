#include "lab/mesh/texture.h"

#include <errno.h>
#include <png.h>
#include <turbojpeg.h>

#include "base/files.h"
#include "formats/images/tiff.h"
#include "lab/mesh/input.h"

enum { RGBA_BYTES = 4 };

/* Averages squares of texels. */
static void shrink(const uint8_t *rgba, int width, int height, struct texture *texture)
{
    int factor = (max_int(width, height) + IMAGE_MAX_SIDE_PX / 2 - 1) / (IMAGE_MAX_SIDE_PX / 2);
    struct image_shape shape = {max_int(width / factor, 1), max_int(height / factor, 1), IMAGE_RGB8};
    uint8_t *to = NEW(uint8_t, image_bytes(shape));
    *texture = (struct texture){shape, to};
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            int sums[IMAGE_RGB8] = {0}, count = 0;
            for (int row = y * height / shape.height; row < (y + 1) * height / shape.height; row++)
                for (int column = x * width / shape.width; column < (x + 1) * width / shape.width;
                     column++, count++)
                    for (int channel = 0; channel < IMAGE_RGB8; channel++)
                        sums[channel] += rgba[((size_t)row * width + column) * RGBA_BYTES + channel];
            for (int channel = 0; channel < IMAGE_RGB8; channel++)
                *to++ = (sums[channel] + count / 2) / max_int(count, 1);
        }
}

/* For a PNG or JPEG that image_measure has refused, whose message stands unless that was for its size. */
static int decode_large(struct span file, struct texture *texture, struct error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    tjhandle jpeg = tjInitDecompress();
    bool is_png = png_image_begin_read_from_memory(&png, file.bytes, file.size);
    int width = (int)png.width, height = (int)png.height, status = -EINVAL;
    if (!is_png &&
        tjDecompressHeader3(jpeg, file.bytes, file.size, &width, &height, &(int){0}, &(int){0}) != 0)
        width = height = 0;
    if (max_int(width, height) > TEXTURE_MAX_SIDE_PX) {
        error_write(error, "an image of %dx%d pixels is past the limit of %d a side", width, height,
                    TEXTURE_MAX_SIDE_PX);
    } else if (max_int(width, height) > IMAGE_MAX_SIDE_PX) {
        uint8_t *rgba = NEW(uint8_t, (size_t)width * height * RGBA_BYTES);
        png.format = PNG_FORMAT_RGBA;
        bool whole = is_png ? png_image_finish_read(&png, NULL, rgba, 0, NULL)
                            : tjDecompress2(jpeg, file.bytes, file.size, rgba, width, 0, height, TJPF_RGBA,
                                            TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS) == 0;
        status = whole ? 0 : FAIL(error, EINVAL, "the image is damaged");
        if (whole)
            shrink(rgba, width, height, texture);
        free(rgba);
    }
    png_image_free(&png);
    tjDestroy(jpeg);
    return status;
}

static int decode(struct span file, struct texture *texture, struct error *error)
{
    if (image_measure(file.bytes, file.size, &texture->shape, error) < 0)
        return decode_large(file, texture, error);
    texture->shape.format = IMAGE_RGB8;
    texture->texels = NEW(uint8_t, image_bytes(texture->shape));
    return image_decode(file.bytes, file.size, texture->shape, texture->texels, error);
}

static int read_file(const char *path, struct texture *texture, struct error *error)
{
    if (is_tiff_name(path)) {
        texture->shape.format = IMAGE_RGB8;
        int status = tiff_measure(path, &texture->shape, error);
        if (status < 0)
            return status;
        texture->texels = NEW(uint8_t, image_bytes(texture->shape));
        return tiff_read_rgb(path, texture->shape, texture->texels, error);
    }
    char *bytes = NULL;
    size_t size;
    int status = file_read(path, (size_t)MESH_FILE_MAX_MB << 20, &bytes, &size, error);
    if (status == 0)
        status = decode((struct span){(const uint8_t *)bytes, size}, texture, error);
    free(bytes);
    return status;
}

/* "*N" names the Nth image within the scene's own file. FBX names them as the files that they came from. */
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *name)
{
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        if (name[0] == '*' ? strtoul(name + 1, NULL, 10) == i
                           : strcmp(scene->mTextures[i]->mFilename.data, name) == 0)
            return scene->mTextures[i];
    return NULL;
}

int texture_load(const struct aiScene *scene, const char *mesh_path, const char *name,
                 struct texture *texture, struct error *error)
{
    const struct aiTexture *embedded = find_embedded(scene, name);
    char *path = embedded ? NULL : mesh_input_find(mesh_path, name);
    int status =
        embedded ? decode((struct span){(const uint8_t *)embedded->pcData, embedded->mWidth}, texture, error)
                 : read_file(path, texture, error);
    free(path);
    if (status < 0) {
        free(texture->texels);
        texture->texels = NULL;
    }
    return status;
}
