/* A temporary folder, in which tests write mesh files and read them back. */
#pragma once

#include "base/files.h"
#include "formats/bytes.h"
#include "lab/mesh_file.h"

extern struct error error;

int enter_folder(void **state);
int remove_folder(void **state);

void put_file(const char *name, struct span contents);
int read_bytes(const char *name, struct span contents, struct mesh *mesh);

/* Also frees the mesh. */
void assert_all_coloured(struct mesh mesh, const char *rgb);
