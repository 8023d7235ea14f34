/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic on points as vectors. */
#pragma once

#include <math.h>

#include "ocl/base/geometry.h"

static inline OclPoint
ocl_vector_add (OclPoint first, OclPoint second)
{
  return (OclPoint){ first.x + second.x, first.y + second.y };
}

static inline OclPoint
ocl_vector_subtract (OclPoint first, OclPoint second)
{
  return (OclPoint){ first.x - second.x, first.y - second.y };
}

static inline OclPoint
ocl_vector_scale (OclPoint vector, gfloat factor)
{
  return (OclPoint){ vector.x * factor, vector.y * factor };
}

/* The point that lies @share of the way from @first to @second. */
static inline OclPoint
ocl_vector_blend (OclPoint first, OclPoint second, gfloat share)
{
  return ocl_vector_add (first, ocl_vector_scale (ocl_vector_subtract (second, first), share));
}

static inline gfloat
ocl_vector_dot (OclPoint first, OclPoint second)
{
  return first.x * second.x + first.y * second.y;
}

static inline gfloat
ocl_vector_get_square (OclPoint vector)
{
  return ocl_vector_dot (vector, vector);
}

static inline gfloat
ocl_vector_get_length (OclPoint vector)
{
  return sqrtf (ocl_vector_get_square (vector));
}

static inline gfloat
ocl_vector_get_distance (OclPoint first, OclPoint second)
{
  return ocl_vector_get_length (ocl_vector_subtract (first, second));
}
