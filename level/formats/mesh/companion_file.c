// Reads the files that a mesh file refers to: buffers, images and material libraries.
#include "common/base/message.h"
#include "level/formats/mesh/scene.h"

vc_status vci_read_companion_file(mesh_scene *scene, const char *path, file_buffer *file) {
    if (scene->file->in_data_folder) {
        RETURN_IF_ERROR(
            vci_read_data_file(scene->files, path, VC_MAX_ARCHIVED_BYTES, file, scene->error));
    } else {
        file_loader disk = {.desc = &(vc_level_desc){.allocator = scene->scratch.allocator}};
        vc_status status = vci_read_file(&disk, path, file, nullptr);
        if (status != VC_OK && status != VC_ERROR_FILE)
            return vci_set_error(scene->error, status, "%s", vc_status_text(status));
    }
    if (!file->bytes) return VC_OK;
    vc_level_source source = {path, file->in_data_folder, vci_hash_file(file)};
    return vci_level_add_source(scene->level, &source, scene->error);
}
