// Assertions of internal invariants. They are compiled only with VC_DEBUG, which the ASan and fuzz
// builds define: a release build never aborts.
#ifndef COMMON_BASE_INVARIANT_H
#define COMMON_BASE_INVARIANT_H

#ifdef VC_DEBUG
#undef NDEBUG
#include <assert.h>
#define ASSERT_INVARIANT(...) assert(__VA_ARGS__)
#else
// The condition is type-checked, but not evaluated.
#define ASSERT_INVARIANT(...) ((void)(false && (__VA_ARGS__)))
#endif

#endif
