/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode, with a row or a tile per work-item. level.h describes the planes. */
#define WHOLE_ROWS
#include "kernels/flow/watch.h"
#include "kernels/flow/match.cpu.h"
#include "kernels/flow/check.h"
#include "kernels/flow/common.h"
#include "kernels/flow/refine.cpu.h"
