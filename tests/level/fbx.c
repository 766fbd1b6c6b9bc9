// FBX files. Model 20 has geometry 10, a square from (0, 0, 0) to (1, 1, 0), and its parent is 21.
#include "common/geometry/vector.h"
#include "tests/level/support.h"

#define PROPERTY(name, ...) "P: '" name "', '', '', ''," #__VA_ARGS__ "\n"
#define OBJECT(type, id, subtype, contents) type ": " #id ", '', '" subtype "' {" contents "}\n"
#define PROPERTIES(list) "Properties70: {" list "}"
#define ARRAY(name, ...) name ": *0 { a: " #__VA_ARGS__ "}\n"
#define CONNECT(source, destination) "C: 'OO'," #source "," #destination "\n"
#define CONNECT_TO(source, destination, property)                                                  \
    "C: 'OP'," #source "," #destination ", '" property "'\n"
// Animation curve node 40, with a curve.
#define CURVE_OBJECTS OBJECT("AnimationCurveNode", 40, "", "") OBJECT("AnimationCurve", 41, "", "")
#define ANIMATE(id, property) CONNECT_TO(41, 40, "d|X") CONNECT_TO(40, id, property)

typedef struct fbx_parts {
    const char *model, *parent, *material; // The properties of objects 20, 21 and 30.
    const char *objects, *connections, *geometry, *definitions;
} fbx_parts;

static const char *get_text(const char *text) { return text ? text : ""; }

static const char *write_fbx(fbx_parts parts) {
    char text[4096];
    snprintf(text, sizeof text,
             "; FBX 7.4.0 project file\r\nFBXHeaderExtension: { FBXVersion: 7400 }\n"
             "Definitions: {%s}\nObjects: {\nGeometry: 10, 'Geometry::', 'Mesh' {\n"
             "Vertices: *12 { a: 0,0,0,1,0,0,\n1,1,0,0,1,0 }\n"
             "PolygonVertexIndex: *6 { a: 0,1,-3,0,2,-4 }\n%s}\n"
             "Model: 20, 'Model::wall', 'Mesh' { Properties70: {%s} }\n"
             "Model: 21, 'Model::parent', 'Null' { Properties70: {%s} }\n"
             "Material: 30, 'Material::m', '' { Properties70: {%s} }\n%s}\n"
             "Connections: {\nC: 'OO',21,0\nC: 'OO',20,21\nC: 'OO',10,20\nC: 'OO',30,20\n%s}\n",
             get_text(parts.definitions), get_text(parts.geometry), get_text(parts.model),
             get_text(parts.parent), get_text(parts.material), get_text(parts.objects),
             get_text(parts.connections));
    return write_text("scene.fbx", text);
}

static const struct {
    bool occludes;
    fbx_parts parts;
} occlusion_cases[] = {
    {true, {}},
    // The opaque materials of Maya, and of 3ds Max and Blender.
    {true,
     {.material = PROPERTY("TransparencyFactor", 1) PROPERTY("TransparentColor", 0, 0, 0)
          PROPERTY("Opacity", 1)}},
    {true, {.material = PROPERTY("TransparencyFactor", 0) PROPERTY("TransparentColor", 1, 1, 1)}},
    {true,
     {.material = PROPERTY("TransparentColor", 1, 1, 1),
      .definitions = "ObjectType: 'Material' { PropertyTemplate: '' {" PROPERTIES(
          PROPERTY("TransparencyFactor", 0)) "}}"}},
    {false, {.material = PROPERTY("Opacity", 0.5)}},
    {false, {.material = PROPERTY("TransparencyFactor", 0.5) PROPERTY("Opacity", 1)}},
    {false, {.material = PROPERTY("TransparencyFactor", 1)}},
    {false, {.material = PROPERTY("TransparentColor", 0, 0.5, 0)}},
    {false, {.material = PROPERTY("Maya|transmission", 0.5)}},
    {false, {.material = PROPERTY("3dsMax|Parameters|geometry_opacity", 0.5)}},
    {false,
     {.definitions = "ObjectType: 'Material' { PropertyTemplate: '' {" PROPERTIES(
          PROPERTY("Opacity", 0)) "}}"}},
    {false,
     {.objects = OBJECT("Texture", 40, "", ""),
      CONNECT_TO(40, 30, "3dsMax|Parameters|cutout_map")}},
    {true, {.objects = OBJECT("Texture", 40, "", ""), CONNECT_TO(40, 30, "DiffuseColor")}},
    {false, {.objects = CURVE_OBJECTS, ANIMATE(30, "TransparencyFactor")}},
    {false, {.model = PROPERTY("Visibility", 0)}},
    {false, {.model = PROPERTY("Show", 0)}},
    {false, {.parent = PROPERTY("Visibility", 0)}},
    {false, {.objects = CURVE_OBJECTS, ANIMATE(21, "Visibility")}},
    {false, {.objects = CURVE_OBJECTS, ANIMATE(21, "Lcl Rotation")}},
    {true, {.objects = CURVE_OBJECTS, ANIMATE(20, "score")}},
    {false,
     {.objects = "Geometry: 40, 'Geometry::wall_LOD1', 'Mesh' {"
                 "Vertices: *9 { a: 0,0,0,1,0,0,1,1,0 } PolygonVertexIndex: *3 { a: 0,1,-3 } }\n",
      CONNECT(40, 20)}},
    {false, {.objects = OBJECT("NodeAttribute", 40, "LodGroup", ""), CONNECT(40, 21)}},
    {false,
     {.objects = OBJECT("CollectionExclusive", 40, "DisplayLayer", PROPERTIES(PROPERTY("Show", 0))),
      CONNECT(20, 40)}},
    {false,
     {.objects = OBJECT("Constraint", 40, "Aim", ""), CONNECT_TO(20, 40, "Constrained Object")}},
    {true, {.objects = OBJECT("Constraint", 40, "Aim", ""), CONNECT_TO(20, 40, "Source")}},
    {false, {.objects = OBJECT("Deformer", 40, "VertexCacheDeformer", ""), CONNECT(40, 10)}},
    {false,
     {.geometry =
          "LayerElementHole: 0 { MappingInformationType: 'ByPolygon'\n" ARRAY("Hole", 1, 1) "}"}},
    {false, {.model = "P: 'occluder', 'KString', '', 'U', 'no'"}},
};

TEST_EACH(fbx_model_occludes_only_if_always_there_and_opaque, countof(occlusion_cases)) {
    vc_level *level = load_level(write_fbx(occlusion_cases[_i].parts), nullptr);
    ck_assert_uint_eq(level->entity_count, 1);
    ck_assert_str_eq(level->entities[0].name, "wall");
    ck_assert_uint_eq(level->entities[0].flags,
                      occlusion_cases[_i].occludes ? VC_ENTITY_OCCLUDER : 0);
    vc_level_destroy(level);
}

#define QUARTER_TURN PROPERTY("Lcl Rotation", 0, 0, 90)
#define STRETCH PROPERTY("Lcl Scaling", 2, 3, 1)
#define MOVED_AND_TURNED PROPERTY("Lcl Translation", 1, 0, 0) QUARTER_TURN
#define SHAPE(id, height)                                                                          \
    OBJECT("Geometry", id, "Shape", ARRAY("Indexes", 2) ARRAY("Vertices", 0, 0, height))

static const struct {
    dvec3 expected; // The world position of the vertex (1, 1, 0).
    fbx_parts parts;
} transform_cases[] = {
    {{-1, 2, 0}, {MOVED_AND_TURNED PROPERTY("InheritType", 0), STRETCH}},
    {{0, 3, 0}, {MOVED_AND_TURNED PROPERTY("InheritType", 1), STRETCH}},
    {{1, 1, 0}, {MOVED_AND_TURNED PROPERTY("InheritType", 2), STRETCH}},
    {{1, 1, 0},
     {MOVED_AND_TURNED, STRETCH,
      .definitions = "ObjectType: 'Model' { PropertyTemplate: '' {" PROPERTIES(
          PROPERTY("InheritType", 2)) "}}"}},
    {{4, -4, 0}, {QUARTER_TURN PROPERTY("RotationPivot", 5, 0, 0)}},
    {{1, 3, 7}, {STRETCH PROPERTY("ScalingPivot", 1, 0, 0) PROPERTY("ScalingOffset", 0, 0, 7)}},
    {{-1, 0, 1}, {QUARTER_TURN PROPERTY("PreRotation", 90, 0, 0)}},
    {{-1, 1, 0}, {QUARTER_TURN PROPERTY("PreRotation", 90, 0, 0) PROPERTY("RotationActive", 0)}},
    {{0, 1, -1}, {QUARTER_TURN PROPERTY("PostRotation", 90, 0, 0)}},
    {{0, 1, 1}, {PROPERTY("Lcl Rotation", 90, 0, 90)}},
    {{-1, 0, 1}, {PROPERTY("Lcl Rotation", 90, 0, 90) PROPERTY("RotationOrder", 5)}},
    {{-1, 3, 0},
     {QUARTER_TURN PROPERTY("GeometricTranslation", 2, 0, 0),
      PROPERTY("GeometricScaling", 9, 9, 9)}},
    {{1.25, 1, 0},
     {PROPERTY("Lcl Translation", -999999999.75, 0, 0), PROPERTY("Lcl Translation", 1e9, 0, 0)}},
    // A bone that was bound at z = 1 and now stands at z = 5.
    {{1, 1, 4},
     {.parent = PROPERTY("Lcl Translation", 0, 0, 9),
      .objects = OBJECT("Deformer", 40, "Skin", "")
          OBJECT("Deformer", 41, "Cluster",
                 ARRAY("Indexes", 2) ARRAY("Weights", 0.5)
                     ARRAY("Transform", 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 1))
              OBJECT("Model", 42, "LimbNode", PROPERTIES(PROPERTY("Lcl Translation", 0, 0, 5))),
      CONNECT(40, 10) CONNECT(41, 40) CONNECT(42, 41) CONNECT(42, 0)}},
    {{1, 1, 5},
     {.objects = OBJECT("Deformer", 40, "BlendShape", "")
          OBJECT("Deformer", 41, "BlendShapeChannel",
                 "DeformPercent: 75\n" ARRAY("FullWeights", 50, 100)) SHAPE(42, 2) SHAPE(43, 8),
      CONNECT(40, 10) CONNECT(41, 40) CONNECT(42, 41) CONNECT(43, 41)}},
};

TEST_EACH(fbx_vertex_lands_where_its_transforms_put_it, countof(transform_cases)) {
    const char *path = write_fbx(transform_cases[_i].parts);
    vc_level *level = load_level(path, nullptr);
    const vc_level_entity *wall = level->entities;
    dvec3 position = dvec3_load_floats(wall->triangles + 6);
    if (wall->transform) position = dvec3_transform(wall->transform, position);
    EXPECT(dvec3_length(dvec3_sub(position, transform_cases[_i].expected)) < 1e-6,
           "the vertex is at (%g, %g, %g)", position.x, position.y, position.z);
    vc_level_destroy(level);
    if (transform_cases[_i].parts.objects)
        inject_load_allocation_failures((vc_level_desc){.path = path});
}

TEST(fbx_instances_take_opacity_from_their_own_materials) {
    vc_level *level =
        load_level(write_fbx((fbx_parts){
                       .objects = OBJECT("Material", 31, "", PROPERTIES(PROPERTY("Opacity", 0.2)))
                           OBJECT("Model", 22, "Mesh", "") OBJECT("Model", 23, "Mesh", "")
                               OBJECT("Model", 24, "Mesh", ""),
                       CONNECT(22, 0) CONNECT(10, 22) CONNECT(31, 22) CONNECT(30, 22) // Half glass.
                       CONNECT(23, 0) CONNECT(10, 23) CONNECT(31, 23)                 // All glass.
                       CONNECT(24, 0) CONNECT(10, 24) CONNECT(30, 24),
                       "LayerElementMaterial: 0 { MappingInformationType: 'ByPolygon'\n" ARRAY(
                           "Materials", 0, 1) "}"}),
                   nullptr);
    const vc_level_entity *entities = level->entities;
    ck_assert_uint_eq(level->entity_count, 4);
    for (uint32_t id = 0; id < 4; id++) {
        ck_assert_uint_eq(entities[id].transparent_triangle_count, id % 3);
        ck_assert_uint_eq(entities[id].flags, id == 2 ? 0 : VC_ENTITY_OCCLUDER);
    }
    ck_assert_ptr_eq(entities[3].triangles, entities[0].triangles);
    vc_level_destroy(level);
}

typedef struct binary_writer {
    unsigned char bytes[1024];
    size_t size, field_size;
} binary_writer;

static void write_bytes(binary_writer *writer, const void *bytes, size_t size) {
    memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

// `values` is their encoding, with `~` for a zero byte. Returns the record's offset.
static size_t begin_record(binary_writer *writer, const char *name, uint64_t value_count,
                           const char *values) {
    size_t offset = writer->size;
    writer->size += writer->field_size;
    write_bytes(writer, &value_count, writer->field_size);
    write_bytes(writer, &(uint64_t){strlen(values)}, writer->field_size);
    write_bytes(writer, &(uint8_t){(uint8_t)strlen(name)}, 1);
    write_bytes(writer, name, strlen(name));
    for (const char *c = values; *c; c++) write_bytes(writer, *c == '~' ? "" : c, 1);
    return offset;
}

static void end_record(binary_writer *writer, size_t offset) {
    memcpy(writer->bytes + offset, &(uint64_t){writer->size}, writer->field_size);
}

static void write_record(binary_writer *writer, const char *name, uint64_t value_count,
                         const char *values) {
    end_record(writer, begin_record(writer, name, value_count, values));
}

TEST_EACH(fbx_binary_loads_in_both_header_sizes_and_refuses_truncation, 2) {
    binary_writer writer = {"Kaydara FBX Binary  \0\x1a", 23, _i ? 8 : 4};
    write_bytes(&writer, &(uint32_t){_i ? 7500 : 7400}, 4);
    size_t section = begin_record(&writer, "FBXHeaderExtension", 0, "");
    write_record(&writer, "FBXVersion", 1, "I\xe8\x1c~~");
    end_record(&writer, section);
    section = begin_record(&writer, "Objects", 0, "");
    size_t geometry = begin_record(&writer, "Geometry", 3, "L\1~~~~~~~S~~~~S\4~~~Mesh");
    write_record(&writer, "Vertices", 1,
                 "f\11~~~~~~~\44~~~"
                 "~~~~~~~~~~~~"
                 "~~~\x40~~~~~~~~"
                 "~~~~~~~\x3f~~~~");
    // The indices 0, 1 and -3, in a zlib stream of one stored block.
    write_record(&writer, "PolygonVertexIndex", 1,
                 "i\3~~~\1~~~\27~~~"
                 "\x78\x01\x01\x0c~\xf3\xff"
                 "~~~~\1~~~\xfd\xff\xff\xff"
                 "\x0a\x02\x03\xfc");
    end_record(&writer, geometry);
    write_record(&writer, "Model", 3, "L\2~~~~~~~S\13~~~wall~\1ModelS\4~~~Mesh");
    end_record(&writer, section);
    section = begin_record(&writer, "Connections", 0, "");
    write_record(&writer, "C", 3, "S\2~~~OOL\2~~~~~~~L~~~~~~~~");
    write_record(&writer, "C", 3, "S\2~~~OOL\1~~~~~~~L\2~~~~~~~");
    end_record(&writer, section);

    vc_level *level =
        load_level(test_write_temp_file("binary.fbx", writer.bytes, writer.size), nullptr);
    ck_assert_str_eq(level->entities[0].name, "wall");
    EXPECT_BOX_EQ(level->entities[0].bounds, {0, 0, 0}, {2, 0.5F, 0});
    vc_level_destroy(level);
    for (size_t size = 1; size < writer.size; size++)
        EXPECT(try_load_level(test_write_temp_file("binary.fbx", writer.bytes, size), nullptr,
                              &(vc_error){}) != VC_OK,
               "the first %zu bytes load", size);
}

TEST(fbx_error_names_the_cause) {
    const char *path = write_fbx((fbx_parts){.connections = CONNECT(21, 20)});
    ASSERT_FAILS(VC_ERROR_LIMIT, "cycle", try_load_level(path, nullptr, &error));
    path = write_text("old.fbx", "FBXHeaderExtension: { FBXVersion: 6100 }");
    ASSERT_FAILS(VC_ERROR_UNSUPPORTED, "6100", try_load_level(path, nullptr, &error));
    path = write_text("cut.fbx", "Objects: {\r\nModel: 1, 'wall");
    ASSERT_FAILS(VC_ERROR_DATA, "line 2: a string has no closing quote",
                 try_load_level(path, nullptr, &error));
    path = write_fbx((fbx_parts){.objects = OBJECT("Geometry", 11, "Mesh",
                                                   ARRAY("Vertices", 0, 0, 0)
                                                       ARRAY("PolygonVertexIndex", 0, 0, -8)),
                                 CONNECT(11, 20)});
    ASSERT_FAILS(VC_ERROR_DATA, "node \"wall\": the vertex index 7 is out of range",
                 try_load_level(path, nullptr, &error));
}
