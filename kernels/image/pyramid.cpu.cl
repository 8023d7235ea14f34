/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* pyramid.cl with a row per work-item. */
#define WHOLE_ROWS
#include "kernels/image/pyramid.cl"
