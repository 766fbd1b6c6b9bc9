// Dynamic loading with dlopen, with LoadLibrary, or not at all.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // For dladdr.
#endif
#include "core/platform/library.h"

#include "common/base/message.h"

#include <stdlib.h>
#include <string.h>

#if defined(VC_NO_DLOPEN)

vc_status vci_library_open(const char *, void **, vc_error *error) {
    return vci_set_error(error, VC_ERROR_UNSUPPORTED, "this build takes only linked-in plugins");
}

const void *vci_library_find_symbol(void *, const char *) { return nullptr; }

void vci_library_close(void *) {}

bool vci_get_core_library_path(char path[LIBRARY_PATH_CAPACITY]) {
    path[0] = 0;
    return false;
}

#elif defined(_WIN32)
#include <windows.h>

vc_status vci_library_open(const char *path, void **library, vc_error *error) {
    *library = LoadLibraryA(path);
    if (*library) return VC_OK;
    return vci_set_error(error, VC_ERROR_PLUGIN, "%s: Windows cannot load it (error %lu)", path,
                         GetLastError());
}

const void *vci_library_find_symbol(void *library, const char *name) {
    return (const void *)(uintptr_t)GetProcAddress(library, name);
}

void vci_library_close(void *library) {
    if (library) FreeLibrary(library);
}

bool vci_get_core_library_path(char path[LIBRARY_PATH_CAPACITY]) {
    static const char anchor = 0;
    HMODULE module = nullptr;
    DWORD flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    return GetModuleHandleExA(flags, &anchor, &module) &&
           GetModuleFileNameA(module, path, LIBRARY_PATH_CAPACITY);
}

#else
#include <dlfcn.h>

vc_status vci_library_open(const char *path, void **library, vc_error *error) {
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *library ? VC_OK : vci_set_error(error, VC_ERROR_PLUGIN, "%s", dlerror());
}

const void *vci_library_find_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void vci_library_close(void *library) {
    if (library) dlclose(library);
}

bool vci_get_core_library_path(char path[LIBRARY_PATH_CAPACITY]) {
    static const char anchor = 0;
    Dl_info info;
    // A relative path would make the result depend on the working directory.
    return dladdr(&anchor, &info) && info.dli_fname && info.dli_fname[0] == '/' &&
           realpath(info.dli_fname, path);
}

#endif
