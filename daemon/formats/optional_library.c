#include "formats/optional_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

int optional_library_load(const char *soname, const char *const *names, void *pointers, struct error *error)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; names[i]; i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function)
            return FAIL(error, ENOTSUP, "reading it takes %s, which must be installed: %s", soname,
                        dlerror());
        memcpy((char *)pointers + i * sizeof function, &function, sizeof function);
    }
    return 0;
}
