/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode, with few launches and patches read by the word. level.h describes the planes.
 *
 * A refinement is flow_refine; or flow_warp, flow_linearise and flow_solve; or, where groups are
 * too small for those, the kernels of refine.h. -DMANY_REGISTERS is as in OclDevice, and
 * -DNVIDIA_PTX allows inline PTX. */
#define WORD_LOADS
#include "kernels/flow/watch.gpu.h"
#include "kernels/flow/match.gpu.h"
#include "kernels/flow/check.gpu.h"
#include "kernels/flow/fit.gpu.h"
#include "kernels/flow/common.h"
#include "kernels/flow/refine.gpu.h"
#include "kernels/flow/refine.h"
#include "kernels/flow/solve.gpu.h"
