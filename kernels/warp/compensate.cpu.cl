/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* compensate.cl with a row of tiles per work-item. */
#define WHOLE_ROWS
#define MAX_LANES 8 /* a tile is no wider */
#include "kernels/warp/compensate.cl"
