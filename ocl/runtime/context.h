/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context is a device in use. It holds what streams share: the memory budget, built programs and
 * shared objects such as weights. registry.h opens one. Every function here is thread-safe. */
#pragma once

#include "ocl/runtime/device.h"

typedef struct _OclContext OclContext;

OclContext *ocl_context_ref (OclContext *context);
void ocl_context_unref (OclContext *context);

const OclDevice *ocl_context_get_device (OclContext *context);

/* The family that new plans use. Read it once per plan: a failure can lower it to portable. */
OclFamily ocl_context_get_family (OclContext *context);

/* The cl_context and cl_device_id, not retained; NULL on `native` and `cuda`. */
gpointer ocl_context_get_cl_context (OclContext *context);
gpointer ocl_context_get_cl_device (OclContext *context);

/* The CUcontext, which lives as long as @context, and its CUdevice. NULL and 0 except on `cuda`. */
gpointer ocl_context_get_cuda_context (OclContext *context);
gint ocl_context_get_cuda_device (OclContext *context);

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

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclContext, ocl_context_unref)
