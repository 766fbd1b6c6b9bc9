// Dynamic loading of shared libraries. Defining VC_NO_DLOPEN disables it.
#ifndef CORE_PLATFORM_LIBRARY_H
#define CORE_PLATFORM_LIBRARY_H

#include <viscell/base.h>

#ifdef _WIN32
#define LIBRARY_EXTENSION ".dll"
#define PATH_LIST_SEPARATOR ";"
#define DIRECTORY_SEPARATORS "/\\"
#else
#define LIBRARY_EXTENSION ".so"
#define PATH_LIST_SEPARATOR ":"
#define DIRECTORY_SEPARATORS "/"
#endif

constexpr int LIBRARY_PATH_CAPACITY = 4096;

vc_status vci_library_open(const char *path, void **library, vc_error *error);
const void *vci_library_find_symbol(void *library, const char *name);
// `library` may be nullptr.
void vci_library_close(void *library);

// Writes the absolute path of the file that holds the core's code. Returns false if it is unknown.
bool vci_get_core_library_path(char path[LIBRARY_PATH_CAPACITY]);

#endif
