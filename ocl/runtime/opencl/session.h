/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the OpenCL backend share. Here an OclMemory is a cl_mem, and an OclEntry a
 * cl_kernel. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#include "ocl/base/error.h"
#include "ocl/runtime/opencl/opencl.h"

typedef struct _OclCommandBufferApi OclCommandBufferApi;

struct _OclSession
{
  const OclDevice *device;
  cl_context context;
  gchar *cache_identity; /* of the device and its driver, for the program cache */
  gsize max_group[3];
  OclCommandBufferApi *command_buffers; /* NULL where the driver has none that we can use */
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

/* command-buffer.c. Free the API with g_free(). */
OclCommandBufferApi *ocl_opencl_find_command_buffers (cl_device_id device);
gboolean ocl_opencl_has_sequences (OclSession *session);
OclSequence *ocl_opencl_sequence_new (
    OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error);
gboolean ocl_opencl_sequence_enqueue (OclQueue *queue, OclSequence *sequence,
    const OclCommand *launches, guint n_launches, GError **error);
void ocl_opencl_sequence_free (OclSequence *sequence);

/* devices.c */
gchar *ocl_opencl_get_cache_identity (const OclDevice *device);

/* memory.c */
OclMemory *ocl_opencl_memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error);
void ocl_opencl_memory_free (OclMemory *memory);

/* The buffers that the process has freed. Only a change of the number means anything. */
gint ocl_opencl_count_frees (void);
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
OclSession *ocl_opencl_queue_get_session (OclQueue *queue);

/* Books the outcome of @call, which queued a command; @event, which is taken, may be NULL. */
gboolean ocl_opencl_queue_note (
    OclQueue *queue, cl_int status, const gchar *call, cl_event event, GError **error);

/* Gives the kernel of @launch the arguments that have changed, and rounds its range up. */
gboolean ocl_opencl_prepare_launch (const OclLaunch *launch, gsize range[3], GError **error);
gboolean ocl_opencl_flush (OclQueue *queue, GError **error);
void ocl_opencl_seal (OclQueue *queue);
void ocl_opencl_await (OclQueue *queue);
gboolean ocl_opencl_finish (OclQueue *queue, GArray *times, GError **error);
