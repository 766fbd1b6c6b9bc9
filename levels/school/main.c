/* make-school [HOUSES]: writes the school as a level file, to standard output. */
#include "levels/generator.h"
#include "levels/school/school.h"

int main(int argc, char **argv) {
    level_generator school = {"make-school", "HOUSES", 1, SCHOOL_MAX_BUILDING_COUNT, school_create};
    return run_generator(&school, argc, argv);
}
