/* assimp crashes, spins or takes all memory on some damaged files, so it runs in a child process under
 * limits, and sends the mesh back through a pipe. */
#include "lab/mesh_file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "lab/mesh/import.h"

/* The mesh's arrays follow it. */
struct reply {
    int status, vertex_count, triangle_count;
    bool has_colours;
    float unit_m;
    struct error error;
};

/* The limit on memory is on top of what is mapped already, which under a sanitizer is terabytes. */
static int limit_process(struct error *error)
{
    size_t mapped_bytes = memory_measure().mapped_bytes;
    if (mapped_bytes == 0)
        return FAIL(error, EIO, "cannot read /proc/self/statm");
    rlim_t bytes = mapped_bytes + ((rlim_t)MESH_FILE_MAX_MEMORY_MB << 20);
    /* These fail only where a lower limit is in force. */
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MESH_FILE_MAX_SECONDS, MESH_FILE_MAX_SECONDS + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return 0;
}

static _Noreturn void import_and_send(const char *path, int descriptor)
{
    struct mesh mesh = {0};
    struct reply reply = {0};
    reply.status = limit_process(&reply.error);
    if (reply.status == 0)
        reply.status = mesh_import(path, &mesh, &reply.unit_m, &reply.error);
    reply.vertex_count = mesh.vertex_count;
    reply.triangle_count = mesh.triangle_count;
    reply.has_colours = mesh.colours != NULL;

    FILE *pipe = fdopen(descriptor, "wb");
    fwrite(&reply, sizeof reply, 1, pipe);
    if (reply.status == 0) {
        fwrite(mesh.vertices, sizeof *mesh.vertices, mesh.vertex_count, pipe);
        fwrite(mesh.triangles, sizeof *mesh.triangles, mesh.triangle_count, pipe);
        if (mesh.colours)
            fwrite(mesh.colours, sizeof *mesh.colours, mesh.vertex_count, pipe);
    }
    _exit(fclose(pipe) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* False if the child died first. */
static bool receive(FILE *pipe, struct reply *reply, struct mesh *mesh)
{
    if (fread(reply, sizeof *reply, 1, pipe) != 1)
        return false;
    if (reply->status < 0)
        return true;
    mesh_grow(mesh, reply->vertex_count, reply->triangle_count);
    if (reply->has_colours)
        RESIZE(mesh->colours, mesh->vertex_count);
    return fread(mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices, 1, pipe) == 1 &&
           fread(mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles, 1, pipe) == 1 &&
           (!mesh->colours || fread(mesh->colours, mesh->vertex_count * sizeof *mesh->colours, 1, pipe) == 1);
}

static int import_in_child(const char *path, struct mesh *mesh, float *unit_m, struct error *error)
{
    int ends[2], outcome = 0;
    if (pipe(ends) != 0)
        return FAIL(error, EIO, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child < 0)
        error_write(error, "cannot start a process: %s", strerror(errno));
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        import_and_send(path, ends[1]);

    struct reply reply = {0};
    FILE *pipe = fdopen(ends[0], "rb");
    bool received = receive(pipe, &reply, mesh);
    fclose(pipe);
    if (child < 0)
        return -EAGAIN;
    waitpid(child, &outcome, 0);
    *unit_m = reply.unit_m;
    if (received)
        return reply.status < 0 ? FAIL(error, -reply.status, "%s", reply.error.text) : 0;
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGXCPU)
        return FAIL(error, ETIME, "%s takes over %d s to read; it is damaged or too complex", path,
                    MESH_FILE_MAX_SECONDS);
    return FAIL(error, EINVAL, "%s is damaged, or needs over %d MB to read", path, MESH_FILE_MAX_MEMORY_MB);
}

static const char *const MESH_SUFFIXES[] = {".ply", ".obj", ".stl", ".gltf", ".glb", ".dae", ".fbx", ".3ds",
                                            ".3mf", ".amf", ".off", ".x3d",  ".pcd", ".xyz", ".pts", NULL};

static bool has_any_suffix(const char *path, const char *const *suffixes)
{
    while (*suffixes && !path_has_suffix(path, *suffixes))
        suffixes++;
    return *suffixes != NULL;
}

bool mesh_file_is_named(const char *path)
{
    return has_any_suffix(path, MESH_SUFFIXES);
}

static int check_kind(const char *path, struct error *error)
{
    static const char *const solids[] = {".step", ".stp", ".iges",  ".igs",  ".sldprt",
                                         ".ipt",  ".f3d", ".fcstd", ".brep", NULL};
    if (mesh_file_is_named(path))
        return 0;
    if (has_any_suffix(path, solids))
        return FAIL(error, EINVAL,
                    "%s is a CAD model, such as STEP, which has no triangles; export it as STL or glTF (in "
                    "FreeCAD: open it, select the part, then File > Export)",
                    path);
    if (has_any_suffix(path, (const char *[]){".urdf", ".sdf", ".xacro", NULL}))
        return FAIL(error, EINVAL,
                    "%s describes a robot or a model; give the mesh file that its <mesh> element names",
                    path);
    error_write(error, "%s is not a mesh: its name must end in one of", path);
    for (const char *const *suffix = MESH_SUFFIXES; *suffix; suffix++)
        error_write(error, "%s %s", error->text, *suffix);
    return -EINVAL;
}

int mesh_file_read_with_unit(const char *path, struct mesh *mesh, float *unit_m, struct error *error)
{
    *mesh = (struct mesh){0};
    int status = check_kind(path, error);
    if (status == 0)
        status = import_in_child(path, mesh, unit_m, error);
    if (status < 0)
        mesh_clear(mesh);
    return status;
}

int mesh_file_read(const char *path, struct mesh *mesh, struct error *error)
{
    return mesh_file_read_with_unit(path, mesh, &(float){0}, error);
}
