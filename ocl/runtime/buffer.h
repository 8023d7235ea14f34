/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory, and the accounts that it is charged to. Every function here is thread-safe. */
#pragma once

#include "ocl/runtime/context.h"
#include "ocl/runtime/usage.h"

/* An owner of memory, such as an element or a model's weights. */
typedef struct _OclAccount OclAccount;
typedef struct _OclBuffer OclBuffer;

OclAccount *ocl_account_new (OclContext *context, const gchar *owner);
OclAccount *ocl_account_ref (OclAccount *account);
void ocl_account_unref (OclAccount *account);
OclContext *ocl_account_get_context (OclAccount *account);
OclUsage ocl_account_get_usage (OclAccount *account);

/* A stream adds its kernel launches to its account. Taking returns those since the last time. */
void ocl_account_add_launches (OclAccount *account, guint count);
guint ocl_account_take_launches (OclAccount *account);

/* The sum over all accounts. */
OclUsage ocl_context_get_usage (OclContext *context);

/* One line per owner with its bytes. Free with g_free(). */
gchar *ocl_context_describe_usage (OclContext *context);

/* A buffer of @size bytes, aligned to 64 at least, that holds @data, or zeros if that is NULL. It
 * is committed at once, so a driver that allocates lazily refuses here and not in the middle of a
 * frame. Where the budget or the driver has no room, idle pooled buffers are freed, and then it is
 * placed in host-backed memory. @size may not pass the device's max_allocation. @label is copied
 * and names the buffer in errors. */
OclBuffer *ocl_buffer_new (
    OclAccount *account, const gchar *label, gsize size, gconstpointer data, GError **error);

/* A buffer for @size bytes of device memory that belong to someone else, and that the budget does
 * not count. @handle is the backend's own name for them, a CUdeviceptr on `cuda`. @release gets
 * @owner, on any thread, when the buffer is freed or could not be made. Fails with
 * OCL_ERROR_SETTINGS on a device that takes no such memory. */
OclBuffer *ocl_buffer_wrap (OclAccount *account, const gchar *label, gpointer handle, gsize size,
    gpointer owner, GDestroyNotify release, GError **error);

OclBuffer *ocl_buffer_ref (OclBuffer *buffer);
void ocl_buffer_unref (OclBuffer *buffer);
gsize ocl_buffer_get_size (const OclBuffer *buffer);
OclContext *ocl_buffer_get_context (const OclBuffer *buffer);

/* The cl_mem, not retained; NULL on `native`. */
gpointer ocl_buffer_get_cl_mem (const OclBuffer *buffer);

/* Blocking transfers outside any stream, for set-up and for data that a finished stream left. */
gboolean ocl_buffer_write (
    OclBuffer *buffer, gsize offset, gconstpointer data, gsize size, GError **error);
gboolean ocl_buffer_read (
    OclBuffer *buffer, gsize offset, gpointer data, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclAccount, ocl_account_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclBuffer, ocl_buffer_unref)
