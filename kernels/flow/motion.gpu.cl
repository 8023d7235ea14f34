/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode, with few launches and patches read by the word. level.h describes the planes.
 *
 * SOLVE_WIDTH is the number of columns in a group of flow_solve. A device whose groups are too
 * small for flow_solve runs flow_relax.
 * -DMANY_REGISTERS is as in OclDevice, and -DNVIDIA_PTX allows inline PTX. */
#define WORD_LOADS
#include "kernels/flow/match.gpu.h"
#include "kernels/flow/common.h"
#include "kernels/flow/solve.gpu.h"
#include "kernels/flow/relax.h"
