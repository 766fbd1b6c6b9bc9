// Runs Assimp. It reads files through callbacks, so that a scene may be in an archive, the limits
// on files apply, and each companion file is recorded as a source.
#include "level/formats/mesh/assimp_import.h"
#include "common/base/message.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <pthread.h>
#include <string.h>

// Assimp's C interface keeps its last error in a global.
static pthread_mutex_t assimp_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct assimp_importer {
    mesh_scene *scene;

    name_table paths;
    DYNAMIC_ARRAY(file_buffer) companions; // By index in `paths`; no bytes if it is missing.
    vc_status status;                      // Of the first read that failed for another reason.
} assimp_importer;

typedef struct assimp_stream {
    struct aiFile handle;
    const char *bytes;
    size_t size, position;
} assimp_stream;

static size_t read_stream(struct aiFile *handle, char *output, size_t size, size_t count) {
    assimp_stream *stream = (assimp_stream *)handle;
    size_t available_count = size ? (stream->size - stream->position) / size : 0;
    if (count > available_count) count = available_count;
    if (count) memcpy(output, stream->bytes + stream->position, size * count);
    stream->position += size * count;
    return count;
}

static size_t tell_stream(struct aiFile *handle) { return ((assimp_stream *)handle)->position; }
static size_t get_stream_size(struct aiFile *handle) { return ((assimp_stream *)handle)->size; }

static enum aiReturn seek_stream(struct aiFile *handle, size_t offset, enum aiOrigin origin) {
    assimp_stream *stream = (assimp_stream *)handle;
    offset += origin == aiOrigin_CUR ? stream->position : origin == aiOrigin_END ? stream->size : 0;
    if (offset > stream->size) return aiReturn_FAILURE;
    stream->position = offset;
    return aiReturn_SUCCESS;
}

static const file_buffer *find_file(assimp_importer *importer, const char *path) {
    mesh_scene *scene = importer->scene;
    if (strcmp(path, scene->file->path) == 0) return scene->file;
    uint32_t index = vci_name_table_insert(&importer->paths, &scene->scratch.allocator, path);
    if (index < importer->companions.count) return &importer->companions.items[index];
    if (index == VC_NONE ||
        !ARRAY_PUSH(&scene->scratch.allocator, importer->companions, (file_buffer){})) {
        importer->status = vci_set_memory_error(scene->error);
        return nullptr;
    }
    file_buffer *file = &importer->companions.items[index];
    importer->status =
        vci_add_error_context(scene->error, vci_read_companion_file(scene, path, file), "%s", path);
    return file;
}

static struct aiFile *open_stream(struct aiFileIO *io, const char *path, const char *mode) {
    assimp_importer *importer = (assimp_importer *)(void *)io->UserData;
    const file_buffer *file =
        importer->status == VC_OK && *mode == 'r' ? find_file(importer, path) : nullptr;
    if (!file || !file->bytes) return nullptr;
    assimp_stream *opened = vci_arena_allocate(&importer->scene->scratch, 1, sizeof *opened);
    if (!opened) {
        importer->status = vci_set_memory_error(importer->scene->error);
        return nullptr;
    }
    size_t bom_size =
        file == importer->scene->file ? vci_get_utf8_bom_size(file->bytes, file->size) : 0;
    *opened = (assimp_stream){{.ReadProc = read_stream,
                               .TellProc = tell_stream,
                               .FileSizeProc = get_stream_size,
                               .SeekProc = seek_stream},
                              file->bytes + bom_size,
                              .size = file->size - bom_size};
    return &opened->handle;
}

static void close_stream(struct aiFileIO *, struct aiFile *) {}

vc_status vci_assimp_import_scene(mesh_scene *scene) {
    assimp_importer importer = {scene};
    struct aiFileIO io = {open_stream, close_stream, (aiUserData)&importer};
    pthread_mutex_lock(&assimp_lock);
    // Assimp's own validation would refuse a level for two lights with one name.
    const struct aiScene *source = aiImportFileEx(scene->file->path, aiProcess_Triangulate, &io);
    if (importer.status == VC_OK && !(source && source->mRootNode))
        importer.status = vci_set_error(scene->error, VC_ERROR_DATA, "%s",
                                        source ? "it has no scene" : aiGetErrorString());
    pthread_mutex_unlock(&assimp_lock);
    for (uint32_t i = 0; i < importer.companions.count; i++)
        vci_file_buffer_free(scene->files, &importer.companions.items[i]);
    ARRAY_FREE(&scene->scratch.allocator, importer.companions);
    vci_name_table_free(&importer.paths, &scene->scratch.allocator);
    if (importer.status == VC_OK) importer.status = vci_assimp_convert_scene(scene, source);
    aiReleaseImport(source);
    return importer.status;
}
