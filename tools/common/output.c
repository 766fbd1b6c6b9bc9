// Keeps the paths of the program's inputs and outputs, and writes each output atomically.
#include "tools/common/output.h"

#include "common/base/ascii.h"
#include "common/base/name_table.h"
#include "level/io/output_file.h"
#include "tools/common/program.h"

#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static struct {
    name_table input_paths;
    const char *data_directory;
    name_table data_file_names; // the base names of the files that were read from data_directory
    name_table output_paths;    // resolved to absolute paths without links
} registry;

static void add_name(name_table *names, const char *name) {
    if (vci_name_table_insert(names, &default_allocator, name) == VC_NONE)
        exit_with_error("out of memory");
}

void register_input(const char *path) { add_name(&registry.input_paths, path); }

void register_level_inputs(const vc_level *level, const char *data_directory) {
    registry.data_directory = data_directory;
    for (uint32_t i = 0; i < level->source_count; i++) {
        const vc_level_source *source = &level->sources[i];
        if (source->in_data_folder) add_name(&registry.data_file_names, basename(source->path));
        else register_input(source->path);
    }
    for (uint32_t i = 0; level->art && i < level->art->material_count; i++) {
        const char *image = level->art->materials[i].image;
        if (image) add_name(&registry.data_file_names, basename(image));
    }
}

// The loader reads every archive and every shader script, and matches names in any letter case.
static bool is_data_input_name(const char *name) {
    const char *extension = strrchr(name, '.');
    if (extension &&
        (ascii_strcasecmp(extension, ".pk3") == 0 || ascii_strcasecmp(extension, ".shader") == 0))
        return true;
    for (uint32_t i = 0; i < registry.data_file_names.list.count; i++)
        if (ascii_strcasecmp(name, registry.data_file_names.list.items[i]) == 0) return true;
    return false;
}

static void check_against_data_directory(const char *path) {
    if (!registry.data_directory) return;
    FTS *tree =
        fts_open((char *[]){(char *)registry.data_directory, nullptr}, FTS_LOGICAL, nullptr);
    if (!tree) exit_with_error("%s: %s", registry.data_directory, strerror(errno));
    for (const FTSENT *entry; (entry = fts_read(tree));)
        if (is_data_input_name(entry->fts_name) && vci_is_same_file(path, entry->fts_path))
            exit_with_error("cannot write %s: it is the input file %s", path, entry->fts_path);
    fts_close(tree);
}

// This identifies every plugin without loading it, wherever on the search path it is.
static bool is_elf_file(const char *path) {
    char magic[SELFMAG] = {};
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    const size_t size = fread(magic, 1, sizeof magic, file);
    fclose(file);
    return size == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void check_against_inputs(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return;
    for (uint32_t i = 0; i < registry.input_paths.list.count; i++)
        if (vci_is_same_file(path, registry.input_paths.list.items[i]))
            exit_with_error("cannot write %s: it is the input file %s", path,
                            registry.input_paths.list.items[i]);
    check_against_data_directory(path);
    if (is_elf_file(path)) exit_with_error("cannot write %s: it is a plugin or a program", path);
    if (vci_is_same_file(path, "/dev/stdout"))
        exit_with_error("cannot write %s: standard output is redirected to it", path);
}

// A pipe or a device, such as /dev/stdout, is written in place: it has no contents to lose.
static bool is_stream(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode));
}

void reserve_output(const char *path) {
    if (!path || is_stream(path)) return;
    check_against_inputs(path);
    char resolved_path[PATH_MAX];
    CHECK_OR_EXIT(vci_add_error_context(
        &error, vci_resolve_output_path(path, resolved_path, &error), "cannot write %s", path));
    for (uint32_t i = 0; i < registry.output_paths.list.count; i++) {
        const char *other_path = registry.output_paths.list.items[i];
        if (strcmp(resolved_path, other_path) == 0 || vci_is_same_file(resolved_path, other_path))
            exit_with_error("cannot write %s: another output of this command goes to %s", path,
                            other_path);
    }
    add_name(&registry.output_paths, resolved_path);
}

void open_output(output_file *output) {
    *output = (output_file){};
    output->stream = open_memstream(&output->bytes, &output->size);
    if (!output->stream) exit_with_error("out of memory");
}

static void write_stream(const output_file *output, const char *path) {
    FILE *stream = fopen(path, "wb");
    if (!stream || fwrite(output->bytes, 1, output->size, stream) != output->size || fclose(stream))
        exit_with_error("cannot write %s: %s", path, strerror(errno));
}

void commit_output(output_file *output, const char *path) {
    if (ferror(output->stream) || fclose(output->stream)) exit_with_error("out of memory");
    check_against_inputs(path);
    if (is_stream(path)) write_stream(output, path);
    else
        CHECK_OR_EXIT(vci_add_error_context(
            &error, vci_write_file_atomically(path, output->bytes, output->size, &error),
            "cannot write %s", path));
    free(output->bytes);
}

void discard_output(output_file *output) {
    fclose(output->stream);
    free(output->bytes);
}
