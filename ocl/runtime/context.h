/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context is a device in use. It holds what streams share: the memory budget, built programs and
 * shared objects such as weights. Every function here is thread-safe. */
#pragma once

#include "ocl/runtime/device.h"

typedef struct _OclContext OclContext;

/* The process's one context for the device that @selector names, opened if need be. @selector takes
 * the values of the `device` property; NULL is `auto`. GST_OCLVISION_LIMITS supplies the limits
 * that ocl_context_new() describes. */
OclContext *ocl_context_acquire (const gchar *selector, GError **error);

/* A context that is shared with nobody. @limits, which may be NULL, lowers what the device reports
 * and allows, as comma-separated pairs: `family` (portable, cpu, gpu), `max-allocation`,
 * `global-memory`, `local-memory`, `constant-memory` (bytes), `max-group-size`, `vector-width`,
 * and `profile=embedded`, the smallest OpenCL 1.1 device. */
OclContext *ocl_context_new (const gchar *selector, const gchar *limits, GError **error);

/* A context around an application's cl_context, which is retained, and one of its cl_device_ids
 * (NULL for the first). It is never rebuilt. */
OclContext *ocl_context_new_wrapped (gpointer cl_context, gpointer cl_device, GError **error);

OclContext *ocl_context_ref (OclContext *context);
void ocl_context_unref (OclContext *context);

const OclDevice *ocl_context_get_device (OclContext *context);

/* The family that new plans use. Read it once per plan: a failure can lower it to portable. */
OclFamily ocl_context_get_family (OclContext *context);

/* Whether an element whose `device` is @selector can use @context. Plain `auto` takes any. */
gboolean ocl_context_matches (OclContext *context, const gchar *selector);

/* The cl_context and cl_device_id, not retained; NULL on `native`. */
gpointer ocl_context_get_cl_context (OclContext *context);
gpointer ocl_context_get_cl_device (OclContext *context);

/* Records @owner's wish for a budget of @bytes; 0 withdraws it. The smallest wish holds. */
void ocl_context_request_limit (OclContext *context, gconstpointer owner, guint64 bytes);

/* The bytes that can still be placed on the device without spilling or, where its memory is the
 * host's, running out. That takes some file reads, so ask while planning. */
guint64 ocl_context_get_headroom (OclContext *context);

/* Takes the oldest warning that no one has taken yet (a GPU passed over, memory spilled, a
 * recovery), or NULL. Cheap enough to call on every frame. Free with g_free(). */
gchar *ocl_context_pop_warning (OclContext *context);

/* Whether a failure on any stream has ruined @context. All work on it then fails with
 * OCL_ERROR_DEVICE_LOST. */
gboolean ocl_context_is_lost (OclContext *context);

/* The way out of @failure, which work on @context gave. Returns the context on which to plan again
 * and retry: @context itself with the portable family after a tuned kernel failed, a rebuilt one
 * after a loss, or, where @selector allows, the next device. Streams that fail together get the
 * same answer. Every path is bounded, so a caller may loop until this returns NULL, when @error is
 * the error to report. */
OclContext *ocl_context_recover (
    OclContext *context, const gchar *selector, const GError *failure, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclContext, ocl_context_unref)
