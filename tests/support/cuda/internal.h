/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stand-in's files share. All of it is used under the lock that ENTER() takes. */
#pragma once

#include "tests/support/cuda/stand-in.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name, suffix, parameters) CUresult name##suffix parameters;
OCL_CUDA_FUNCTIONS (DECLARE)
OCL_CUDA_NEWER_FUNCTIONS (DECLARE)
#undef DECLARE

struct CUctx_st
{
  CUdevice device;
};

/* Something that a stream has yet to do. */
typedef struct
{
  CUresult (*run) (gpointer data);
  GDestroyNotify free;
  gpointer data;
} Work;

extern GRecMutex stand_in_lock;

/* Opens a function of the driver: takes the lock, and returns the failure that is due. One that
 * frees something does so even after a fault, and cannot be made to fail. */
#define LOCK() \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&stand_in_lock)
#define ENTER_IF(needs_context) \
  LOCK (); \
  CUresult due = stand_in_get_failure (__func__, needs_context); \
  if (due != CUDA_SUCCESS) \
  return due
#define ENTER() ENTER_IF (TRUE)

/* devices.c */
CUresult stand_in_get_failure (const gchar *function, gboolean needs_context);
CUcontext stand_in_get_context (void);
gpointer stand_in_new (gsize size);
CUresult stand_in_free (gpointer object);

/* streams.c */
gboolean stand_in_is_mapped (CUdeviceptr address);
CUresult stand_in_queue (CUstream stream, Work work);
