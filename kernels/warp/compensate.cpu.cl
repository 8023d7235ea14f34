/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* compensate.cl with a row of tiles per work-item. */
#define WHOLE_ROWS
#include "kernels/warp/compensate.cl"
