// The monotonic clock.
#ifndef COMMON_BASE_CLOCK_H
#define COMMON_BASE_CLOCK_H

#include <stdint.h>

// Returns nanoseconds since an arbitrary point in time.
uint64_t vci_get_time_ns();

#endif
