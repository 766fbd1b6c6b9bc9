// The core's internal interface to core/world, which includes no other header of the core.
#ifndef CORE_INTERNAL_H
#define CORE_INTERNAL_H

#include "core/platform/thread.h"
#include "core/query/observer.h"
#include "core/query/query.h"
#include "core/stage/entity_table.h"
#include "core/stage/light_camera.h"
#include "core/stage/pose.h"
#include "core/stage/stage.h"

#endif
