/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects that the streams of a context share by key, such as a model's weights. They belong to no
 * stream and end with their last user. Thread-safe. */
#pragma once

#include "ocl/runtime/context.h"

typedef struct _OclShared OclShared;

typedef gpointer (*OclSharedCreateFunc) (OclContext *context, gpointer user_data, GError **error);

/* The object under @key, made by @create if there is none. Callers with the same key wait for one
 * another, and each tries for itself if the one before failed; other keys are not held up. */
OclShared *ocl_shared_acquire (OclContext *context, const gchar *key, OclSharedCreateFunc create,
    GDestroyNotify destroy, gpointer user_data, GError **error);

gpointer ocl_shared_get (OclShared *shared);
void ocl_shared_release (OclShared *shared);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclShared, ocl_shared_release)
