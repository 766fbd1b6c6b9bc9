// Estimates the memory needed to parse a JSON text, by counting its punctuation. Jansson builds
// every value before it returns any, at up to 70 times the size of the text.
#include "common/base/message.h"
#include "level/formats/json/schema.h"

#include <sys/resource.h>
#include <unistd.h>

// Past the first count, a text may have one array or object for each so many bytes. The densest
// valid level repeats "[0,0,0],".
constexpr int UNCHECKED_CONTAINER_COUNT = 1 << 21;
constexpr int MIN_BYTES_PER_CONTAINER = 6;

// The bytes that Jansson 2.14 allocates for a small one of each, with 64-bit pointers and the
// overhead of malloc.
constexpr uint64_t OBJECT_SIZE = 224;
constexpr uint64_t ARRAY_SIZE = 128;
constexpr uint64_t KEY_SIZE = 64;
constexpr uint64_t VALUE_SIZE = 32;

constexpr size_t MIB = 1 << 20;

typedef struct token_counts {
    uint64_t objects, arrays, colons, commas;
} token_counts;

// `cursor` is just past the opening quote. Returns the position past the closing one.
static const char *skip_string(const char *cursor, const char *end) {
    while (cursor < end && *cursor != '"') cursor += *cursor == '\\' && cursor + 1 < end ? 2 : 1;
    return cursor < end ? cursor + 1 : end;
}

static token_counts count_punctuation(const char *cursor, const char *end) {
    token_counts counts = {};
    while (cursor < end) {
        char character = *cursor++;
        counts.objects += character == '{';
        counts.arrays += character == '[';
        counts.colons += character == ':';
        counts.commas += character == ',';
        if (character == '"') cursor = skip_string(cursor, end);
    }
    return counts;
}

// On a system that overcommits memory, malloc does not fail: the process is killed later.
static uint64_t get_memory_limit() {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    long page_count = sysconf(_SC_PHYS_PAGES);
    uint64_t physical_size =
        page_count > 0 ? (uint64_t)page_count * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    return limit.rlim_cur < physical_size ? limit.rlim_cur : physical_size;
}

vc_status vci_json_check_size(const char *text, size_t size, vc_error *error) {
    if (size <= MIB) return VC_OK;
    token_counts counts = count_punctuation(text, text + size);
    size_t container_count = counts.objects + counts.arrays;
    if (container_count > UNCHECKED_CONTAINER_COUNT &&
        container_count > size / MIN_BYTES_PER_CONTAINER)
        return vci_set_error(
            error, VC_ERROR_LIMIT,
            "its JSON has %zu arrays and objects; past %d, the limit is one for each "
            "%d bytes, so use fewer and longer arrays",
            container_count, UNCHECKED_CONTAINER_COUNT, MIN_BYTES_PER_CONTAINER);
    uint64_t required_size = size + counts.objects * OBJECT_SIZE + counts.arrays * ARRAY_SIZE +
                             counts.colons * KEY_SIZE + counts.commas * VALUE_SIZE;
    uint64_t limit = get_memory_limit();
    if (required_size <= limit) return VC_OK;
    return vci_set_error(
        error, VC_ERROR_LIMIT,
        "its JSON takes about %.0f MiB to read, and this process can have %.0f MiB",
        (double)required_size / MIB, (double)limit / MIB);
}
