// Indexes the objects of an FBX file by id, and links their connections.
#include "level/formats/mesh/fbx_objects.h"

#include "common/base/message.h"

#include <stdlib.h>

static int compare_ids(const void *a, const void *b) {
    const fbx_object *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static fbx_object *find_object(const fbx_importer *importer, uint64_t id) {
    return bsearch(&(fbx_object){id}, importer->objects, importer->object_count, sizeof(fbx_object),
                   compare_ids);
}

static const fbx_connection *reverse_connections(const fbx_connection *list) {
    const fbx_connection *reversed = nullptr;
    while (list) {
        fbx_connection *first = (fbx_connection *)list;
        list = first->next;
        first->next = reversed;
        reversed = first;
    }
    return reversed;
}

// A connection is "OO", "OP", "PO" or "PP", by whether each end is an object or a property, and
// then the source's id and property, and the destination's id and property.
static vc_status link_connections(fbx_importer *importer) {
    const fbx_record *list = vci_find_fbx_child(&importer->document.root, "Connections");
    for (const fbx_record *record = get_first_fbx_child(list); record; record = record->next) {
        if (vci_get_fbx_string(record, 0)[0] != 'O' || record->value_count < 3) continue;
        fbx_object *source = find_object(importer, vci_get_fbx_id(record, 1));
        fbx_object *destination = find_object(importer, vci_get_fbx_id(record, 2));
        if (!source || !destination) continue;
        fbx_connection *ends = vci_arena_allocate(&importer->scene->scratch, 2, sizeof *ends);
        if (!ends) return vci_set_memory_error(importer->scene->error);
        ends[0] = (fbx_connection){source, vci_get_fbx_string(record, 3), destination->sources};
        ends[1] = (fbx_connection){destination, ends[0].property, source->destinations};
        destination->sources = &ends[0];
        source->destinations = &ends[1];
    }
    for (uint32_t i = 0; i < importer->object_count; i++) {
        fbx_object *object = &importer->objects[i];
        object->sources = reverse_connections(object->sources);
        object->destinations = reverse_connections(object->destinations);
    }
    return VC_OK;
}

vc_status vci_link_fbx_objects(fbx_importer *importer) {
    const fbx_record *first =
        get_first_fbx_child(vci_find_fbx_child(&importer->document.root, "Objects"));
    size_t capacity = 1;
    for (const fbx_record *record = first; record; record = record->next) capacity++;
    fbx_object *objects = vci_arena_allocate(&importer->scene->scratch, capacity, sizeof *objects);
    if (!objects) return vci_set_memory_error(importer->scene->error);
    uint32_t count = 0;
    objects[count++] = (fbx_object){.type = "", .subtype = ""};
    for (const fbx_record *record = first; record; record = record->next)
        if (vci_get_fbx_id(record, 0))
            objects[count++] = (fbx_object){vci_get_fbx_id(record, 0), record, record->name,
                                            vci_get_fbx_string(record, 2)};
    qsort(objects, count, sizeof *objects, compare_ids);
    importer->objects = objects;
    importer->object_count = count;
    return link_connections(importer);
}

bool vci_is_fbx_animation(const fbx_object *source) {
    if (!is_fbx_type(source, "AnimationCurveNode")) return false;
    for (const fbx_connection *curve = source->sources; curve; curve = curve->next)
        if (is_fbx_type(curve->object, "AnimationCurve")) return true;
    return false;
}

const fbx_record *vci_find_fbx_property(const fbx_record *owner, const char *name) {
    const fbx_record *property = get_first_fbx_property(owner);
    while (property && strcmp(vci_get_fbx_string(property, 0), name) != 0)
        property = property->next;
    return property;
}

const fbx_record *vci_find_fbx_template(const fbx_document *document, const char *type) {
    const fbx_record *record =
        get_first_fbx_child(vci_find_fbx_child(&document->root, "Definitions"));
    while (record && strcmp(vci_get_fbx_string(record, 0), type) != 0) record = record->next;
    return vci_find_fbx_child(record, "PropertyTemplate");
}

vc_status vci_convert_fbx_index(const fbx_importer *importer, double value, uint32_t limit,
                                uint32_t *index) {
    if (!(value >= 0 && value < limit))
        return vci_set_error(importer->scene->error, VC_ERROR_DATA,
                             "the vertex index %.0f is out of range; there are %u vertices", value,
                             limit);
    *index = (uint32_t)value;
    return VC_OK;
}
