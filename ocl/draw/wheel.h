/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colour wheel of the Middlebury flow benchmark (Baker et al., 2011): red to the right, yellow
 * down, light blue to the left, violet up. */
#pragma once

#include "ocl/draw/picture.h"

/* An opaque colour: white for (0, 0), and fully saturated from a length of 1 on. */
OclColor ocl_wheel_get_color (gfloat x, gfloat y);
