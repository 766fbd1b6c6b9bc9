// The props of the school's rooms. The local frame's origin is the room's minimum corner.
#ifndef LEVELS_SCHOOL_FURNITURE_H
#define LEVELS_SCHOOL_FURNITURE_H

#include "levels/school/builder.h"

/* The flight of stairs in a hall, and so the opening in the slab above it. */
constexpr int STAIR_WIDTH = 200;
constexpr int STAIR_START = 1700;
constexpr int STAIR_STEPS = 20;
constexpr int STAIR_TREAD = 30;

/* The windows are at z = 0, and the doors near both ends of the opposite wall. */
void furnish_classroom(school_builder *builder);
/* The stretch of corridor along one classroom, which lies towards -z. */
void furnish_corridor(school_builder *builder, int storey, int length);
void furnish_hall(school_builder *builder, int storey, int length, bool has_stairs);
void furnish_yard(school_builder *builder, int length, int depth);
void furnish_shed(school_builder *builder, int size);
/* A row of trees along x. */
void furnish_avenue(school_builder *builder, int length);

#endif
