// make-scene TYPE [SIZE]: writes a generated scene as a level file, to standard output.
#include "levels/generator.h"
#include "levels/scenes/scenes.h"

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < countof(SCENE_TYPES); i++) {
        const level_generator generator = {"make-scene TYPE", "SIZE", SCENE_DEFAULT_SIZE,
                                           SCENE_MAX_SIZE, SCENE_TYPES[i].create};
        if (strcmp(argv[1], SCENE_TYPES[i].name) == 0)
            return run_generator(&generator, argc - 1, argv + 1);
    }
    (void)fputs("usage: make-scene terrain|voxel|town [SIZE]\n", stderr);
    return 2;
}
