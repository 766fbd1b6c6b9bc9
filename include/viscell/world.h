// The graphics world, on top of viscell.h: links, shadows, Views, streaming and their thread.
#ifndef VISCELL_WORLD_H
#define VISCELL_WORLD_H

#include "graphics.h"
#include "links.h"
#include "remote.h"
#include "render.h"
#include "shadow.h"
#include "stream.h"
#include "view.h"
#include "viscell.h"

#endif
