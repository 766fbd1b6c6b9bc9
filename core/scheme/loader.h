// Finds, loads and validates plugins.
#ifndef CORE_SCHEME_LOADER_H
#define CORE_SCHEME_LOADER_H

#include <viscell/cell.h>

vc_status vci_validate_plugin(const vc_plugin *plugin, vc_error *error);

// `name` is a path if it has a directory separator. `*library` receives a handle that the caller
// must close, or nullptr for a linked-in plugin.
vc_status vci_load_plugin(const vc_stage *stage, const char *name, const vc_plugin **plugin,
                          void **library, vc_error *error);

#endif
