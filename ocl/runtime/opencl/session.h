/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the OpenCL backend share. Here an OclMemory is a cl_mem, and an OclEntry a
 * cl_kernel. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#include "ocl/base/error.h"
#include "ocl/runtime/opencl/opencl.h"

struct _OclSession
{
  const OclDevice *device;
  cl_context context;
  gchar *cache_identity; /* of the device and its driver, for the program cache */
  gsize max_group[3];
  gint n_busy_queues; /* atomic */

  /* For committing and pinning memory; made at first use. */
  GMutex service_lock;
  OclQueue *service;
  OclProgram *service_program;
  OclEntry *clear;
};

/* status.c: TRUE for CL_SUCCESS. Otherwise sets @error to what @call returned, in words, with the
 * code that backend.h asks for. */
gboolean ocl_opencl_check (cl_int status, const gchar *call, GError **error);
const gchar *ocl_opencl_status_get_name (cl_int status);

/* devices.c */
gchar *ocl_opencl_get_cache_identity (const OclDevice *device);

/* memory.c */
OclMemory *ocl_opencl_memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error);
void ocl_opencl_memory_free (OclMemory *memory);
OclMemory *ocl_opencl_pin (OclSession *session, gsize size, gpointer *data);
void ocl_opencl_unpin (OclSession *session, OclMemory *memory, gpointer data);

/* program.c */
gchar *ocl_opencl_get_program_key (
    OclSession *session, const OclProgramSource *source, const gchar *defines);
OclProgram *ocl_opencl_program_new (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error);
void ocl_opencl_program_free (OclProgram *program);
OclEntry *ocl_opencl_entry_new (OclSession *session, OclProgram *program,
    const OclSignature *signature, OclEntryLimits *limits, GError **error);
void ocl_opencl_entry_free (OclEntry *entry);

/* queue.c */
OclQueue *ocl_opencl_queue_new (OclSession *session, gboolean profile, GError **error);
void ocl_opencl_queue_free (OclQueue *queue);
cl_command_queue ocl_opencl_queue_get_handle (OclQueue *queue);
guint ocl_opencl_enqueue (
    OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error);
gboolean ocl_opencl_flush (OclQueue *queue, GError **error);
gboolean ocl_opencl_finish (OclQueue *queue, GArray *times, GError **error);
