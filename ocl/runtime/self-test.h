/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A quick check that a device builds, launches, transfers and replays correctly. */
#pragma once

#include "ocl/runtime/context.h"

gboolean ocl_context_self_test (OclContext *context, GError **error);
