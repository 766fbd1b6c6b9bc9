// viscell tells a renderer what it need not draw. Start with stage.h, entity.h and query.h.
#ifndef VISCELL_VISCELL_H
#define VISCELL_VISCELL_H

#include "builder.h"
#include "data.h"
#include "depth_buffer.h"
#include "entity.h"
#include "inspect.h"
#include "query.h"
#include "stage.h"

#endif
