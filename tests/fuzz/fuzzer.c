// The libFuzzer program. FUZZ_TARGET names the target, and FUZZ_DIRECTORY the directory for its
// files, whose subdirectory corpus receives the seeds. tests/fuzz/run sets both.
#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_target *target = fuzz_targets;

static void write_seed(void *count, const void *bytes, size_t size) {
    char path[1024];
    snprintf(path, sizeof path, "%s/corpus/seed-%d", getenv("FUZZ_DIRECTORY"), ++*(int *)count);
    FILE *file = fopen(path, "wb");
    if (file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0) return;
    perror(path);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerInitialize(int *, char ***) {
    const char *name = getenv("FUZZ_TARGET"), *directory = getenv("FUZZ_DIRECTORY");
    while (name && target->name && strcmp(target->name, name) != 0) target++;
    if (!name || !target->name || !directory) {
        for (target = fuzz_targets; target->name; target++) puts(target->name);
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    fuzz_start(directory);
    int count = 0;
    target->generate_seeds(write_seed, &count);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    target->run(bytes, size);
    return 0;
}
