/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a device, keeps the process's one context for it, and replaces that after a failure.
 * Every function here is thread-safe. */
#pragma once

#include "ocl/runtime/context.h"

/* The process's one context for the device that @selector names, opened if need be. @selector takes
 * the values of the `device` property; NULL is `auto`. GST_OCLVISION_LIMITS supplies the limits
 * that ocl_context_new() describes. */
OclContext *ocl_context_acquire (const gchar *selector, GError **error);

/* A context that is shared with nobody. @limits, which may be NULL, lowers what the device reports
 * and allows, as comma-separated pairs: `family` (portable, cpu, gpu), `max-allocation`,
 * `global-memory`, `local-memory`, `constant-memory` (bytes), `max-group-size`, `vector-width`,
 * and `profile=embedded`, the smallest OpenCL 1.1 device. */
OclContext *ocl_context_new (const gchar *selector, const gchar *limits, GError **error);

/* For checks: a context of its own on @device, on which nothing has run yet. */
OclContext *ocl_context_new_untested (const OclDevice *device, const gchar *limits, GError **error);

/* A context around an application's cl_context, which is retained, and one of its cl_device_ids
 * (NULL for the first). It is never rebuilt. */
OclContext *ocl_context_new_wrapped (gpointer cl_context, gpointer cl_device, GError **error);

/* Whether an element whose `device` is @selector can use @context. Plain `auto` takes any. */
gboolean ocl_context_matches (OclContext *context, const gchar *selector);

/* Recovers from @failure, which work on @context gave. Returns the context on which to plan again
 * and retry: @context itself with portable kernels after a tuned one failed, a rebuilt one
 * after a loss, or, where @selector allows, the next device. Streams that fail together get the
 * same answer. Every path is bounded, so a caller may loop until this returns NULL, when @error is
 * the error to report. */
OclContext *ocl_context_recover (
    OclContext *context, const gchar *selector, const GError *failure, GError **error);
