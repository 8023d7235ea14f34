/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Flow mode, with few launches and patches read by the word. level.h describes the planes.
 * -DON_GPU says that the device is one, and -DNVIDIA_PTX allows inline PTX. */
#define WORD_LOADS
#include "kernels/flow/match.gpu.h"
#include "kernels/flow/common.h"
#include "kernels/flow/solve.gpu.h"
