#include "mesh_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

static char folder[] = "/tmp/kinectd-m\xc3\xa9sh XXXXXX";
struct error error;

int enter_folder(void **state __attribute__((unused)))
{
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int remove_folder(void **state __attribute__((unused)))
{
    struct folder_listing listing = {0};
    folder_list(folder, "", &listing, &error);
    for (int i = 0; i < listing.count; i++)
        unlink(listing.names[i]);
    folder_listing_clear(&listing);
    return rmdir(folder);
}

void put_file(const char *name, struct span contents)
{
    FILE *file = fopen(name, "wb");
    fwrite(contents.bytes, 1, contents.size, file);
    assert_int_equal(fclose(file), 0);
}

int read_bytes(const char *name, struct span contents, struct mesh *mesh)
{
    put_file(name, contents);
    char *path = memory_format("%s/%s", folder, name);
    int status = mesh_file_read(path, mesh, &error);
    free(path);
    return status;
}

void assert_all_coloured(struct mesh mesh, const char *rgb)
{
    assert_non_null(mesh.colours);
    for (int i = 0; i < mesh.vertex_count; i++)
        assert_memory_equal(mesh.colours[i], rgb, 3);
    mesh_clear(&mesh);
}
