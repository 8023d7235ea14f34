/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode, with one element per work-item. level.h describes the planes. */
#include "kernels/flow/watch.h"
#include "kernels/flow/match.h"
#include "kernels/flow/check.h"
#include "kernels/flow/common.h"
#include "kernels/flow/refine.h"
