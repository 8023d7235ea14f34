/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nnf.cl with a row per work-item, comparing four pixels at a time. */
#define WHOLE_ROWS
#define ONE_LANE
#include "kernels/flow/nnf.cl"
