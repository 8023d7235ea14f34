/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The instruction sets that kernels/meson.build compiles for, and which of them this CPU runs. */
#pragma once

#include <glib.h>

typedef struct
{
  guint index; /* in ocl_native_targets */
  const gchar *name;
  guint vector_width;
} OclNativeTarget;

/* The best target in the build that this CPU runs, with vectors of at most @max_width floats. */
gboolean ocl_native_choose_target (guint max_width, OclNativeTarget *target);
