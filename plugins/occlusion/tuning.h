// The constants that trade time for tightness. No value makes a result wrong. `make bench` times
// them on the generated scenes, the city and Quake 3 maps.
#ifndef PLUGINS_OCCLUSION_TUNING_H
#define PLUGINS_OCCLUSION_TUNING_H

#include <stdint.h>

// The default depth buffers. An odd number of 16-row bands keeps the horizon within one band.
constexpr uint32_t MESH_WIDTH = 160;
constexpr uint32_t MESH_HEIGHT = 96;
constexpr uint32_t MAP_WIDTH = 64;
constexpr uint32_t MAP_HEIGHT = 48;
constexpr uint32_t MAP_SHAPES_WIDTH = 112;
constexpr uint32_t MAP_SHAPES_HEIGHT = 80;
constexpr uint32_t SMALL_SCENE_WIDTH = 256;
constexpr uint32_t SMALL_SCENE_HEIGHT = 144;

// Up to this many occluder triangles, a query has time for a fine buffer and for every cluster.
constexpr uint32_t SMALL_SCENE_TRIANGLE_COUNT = 512;
// From this many occluder triangles, the screen is split into strips that are separate jobs.
constexpr uint32_t STRIP_TRIANGLE_THRESHOLD = 100000;
constexpr uint32_t STRIP_COUNT = 2;

// See cluster_options. A map's triangles are large, and its solid hides most of what its other
// surfaces would.
constexpr uint32_t MAP_CLUSTER_TRIANGLE_COUNT = 32;
constexpr float MAP_SURFACE_AREA_WEIGHT = 1.0F / 20;
constexpr uint32_t CLUSTER_TRIANGLE_COUNT = 100;
// A cluster with fewer costs less, so it ranks as if it were full, up to this many times the area
// of its connected component.
constexpr float MAX_COMPONENT_AREA_FACTOR = 4;
// Areas in pixels, at the default budget. Large clusters are drawn first. Smaller ones follow until
// a query has drawn its budget over SMALL_DRAW_DIVISOR, where what is behind them is so many times
// as far away. A map has only large ones.
constexpr float LARGE_CLUSTER_PIXELS = 20;

constexpr float MIN_CLUSTER_PIXELS = 2;
constexpr float MAP_SHAPES_AREA_FACTOR = 4; // for a map's finer buffer with `shapes`
constexpr uint32_t SMALL_DRAW_DIVISOR = 8;
constexpr float SMALL_CLUSTER_DISTANCE_RATIO = 2;
// A cluster this many times as far as the samples in front of it is not drawn.
constexpr float LEAK_DISTANCE_RATIO = 2;

// If the whole scene has no more clusters than the budget over this, all count as large.
constexpr uint32_t FULL_DRAW_DIVISOR = 2;
constexpr uint32_t DEFAULT_BUDGET = 2048;
// The contour segments that a query may rasterize, for each cluster of its budget.
constexpr uint32_t SEGMENTS_PER_CLUSTER = 24;

// A cluster gets a depth for each triangle if its slab is thicker than this fraction of its
// distance and it spans this many pixels.
constexpr float MAX_RELATIVE_THICKNESS = 0.15F;
constexpr uint32_t MIN_TRIANGLE_DEPTH_PIXELS = 64;
// A draw of up to this many faces gets a slab of its own.
constexpr int MAX_REFITTED_FACES = 4;

// From this width, a draw has runs of pixels that are worth a branch.
constexpr uint32_t WIDE_DRAW_COLUMNS = 24;
// The table of shared edges has a slot for so many of a strip's segments, and stays in the cache.
constexpr uint32_t EDGE_TABLE_DIVISOR = 8;

// An entity with up to this many triangles that has never moved is merged with its neighbors.
constexpr uint32_t MAX_BATCHED_TRIANGLES = 4;
constexpr uint32_t BATCH_ENTITY_COUNT = 64;

// Testing a box costs more here than against a frustum, so Cells are smaller than an octree's.
constexpr uint32_t CELL_ENTITY_COUNT = 256;
// The entities that one job tests.
constexpr uint32_t JOB_ENTITY_COUNT = 512;

// The polygons of a map's solid that cover this fraction of the screen are drawn first.
constexpr float LARGE_POLYGON_FRACTION = 1.0F / 256;
constexpr float LARGE_POLYGON_FRACTION_WITH_SHAPES = 1.0F / 128;
constexpr float MIN_POLYGON_PIXELS = 12;
// Back faces only stop leaks, so they must be this many times as large.
constexpr float BACK_FACE_AREA_FACTOR = 4;
// After this many polygons, or one for so many entities, each further one must be larger.
constexpr float POLYGON_COUNT_THRESHOLD = 128;
constexpr float POLYGON_COUNT_THRESHOLD_WITH_SHAPES = 72;
constexpr float ENTITIES_PER_POLYGON = 48;

#endif
