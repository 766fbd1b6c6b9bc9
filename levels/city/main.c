/* make-city [BUILDINGS]: writes the city as a level file, to standard output. */
#include "levels/city/city.h"
#include "levels/generator.h"

int main(int argc, char **argv) {
    level_generator city = {"make-city", "BUILDINGS", CITY_BUILDINGS, CITY_MAX_BUILDINGS,
                            city_create};
    return run_generator(&city, argc, argv);
}
