/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Limits that make a device look, and behave, like a smaller one. */
#pragma once

#include "ocl/runtime/device.h"

/* Applies @limits, which ocl_context_new() describes and which may be NULL, to @device, and gives
 * the family to use on the result. */
gboolean ocl_device_apply_limits (
    OclDevice *device, const gchar *limits, OclFamily *family, GError **error);
