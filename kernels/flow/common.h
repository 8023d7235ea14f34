/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of flow mode whose body is the same in every family, in the order that they run. */
#include "kernels/flow/fit.h"
#include "kernels/flow/densify.h"
#include "kernels/flow/median.h"
#include "kernels/flow/assess.h"
#include "kernels/flow/output.h"
