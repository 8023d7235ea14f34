/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* remap.cl with a row per work-item. */
#define WHOLE_ROWS
#include "kernels/warp/remap.cl"
