/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the CUDA backend share. */
#pragma once

#include "ocl/runtime/cuda/cuda.h"
#include "ocl/runtime/cuda/driver.h"

struct _OclSession
{
  const OclDevice *device;
  CUcontext context;
  gboolean overlaps; /* a graph's kernel may start, and then waits, while the one before it ends */
  gint n_busy_queues; /* atomic */

  /* For filling new memory; made at first use. */
  GMutex service_lock;
  OclQueue *service;
};

struct _OclMemory
{
  OclSession *session;
  CUdeviceptr address;
  gpointer host; /* where the memory is the host's */
  gboolean is_foreign;
};

/* It holds no arguments, since each launch brings them all. */
struct _OclEntry
{
  CUfunction function;
  const OclSignature *signature;
};

/* The most groups that CUDA launches along y. A taller range is launched in bands. */
#define OCL_CUDA_MAX_BAND 65535u

/* A launch in the driver's terms. @params points into the rest, and into the launch's values. */
typedef struct
{
  CUDA_KERNEL_NODE_PARAMS params;
  gpointer arguments[OCL_MAX_PARAMETERS + 1];
  struct
  {
    guint32 first, total; /* groups along y */
  } band; /* the argument that build-aux/ptx.py adds to every kernel */
} OclCudaLaunch;

/* session.c: makes @session's context the thread's for the rest of the block, and then gives back
 * the one that the thread had, which may be the application's. */
#define OCL_CUDA_ENTER(session) \
  G_GNUC_UNUSED __attribute__ ((cleanup (ocl_cuda_leave))) gboolean has_entered = \
      ocl_cuda.cuCtxPushCurrent ((session)->context) == CUDA_SUCCESS
void ocl_cuda_leave (const gboolean *has_entered);

/* memory.c */
OclMemory *ocl_cuda_memory_new (
    OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error);
OclMemory *ocl_cuda_memory_wrap (OclSession *session, gpointer handle, gsize size, GError **error);
void ocl_cuda_memory_free (OclMemory *memory);
OclMemory *ocl_cuda_pin (OclSession *session, gsize size, gpointer *data);
void ocl_cuda_unpin (OclSession *session, OclMemory *memory, gpointer data);

/* program.c */
gchar *ocl_cuda_get_program_key (
    OclSession *session, const OclProgramSource *source, const gchar *defines);
OclProgram *ocl_cuda_program_new (
    OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error);
void ocl_cuda_program_free (OclProgram *program);
OclEntry *ocl_cuda_entry_new (OclSession *session, OclProgram *program,
    const OclSignature *signature, OclEntryLimits *limits, GError **error);
void ocl_cuda_entry_free (OclEntry *entry);
void ocl_cuda_launch_init (OclCudaLaunch *translated, const OclLaunch *launch);

/* queue.c */
OclQueue *ocl_cuda_queue_new (OclSession *session, gboolean profile, GError **error);
void ocl_cuda_queue_free (OclQueue *queue);
OclSession *ocl_cuda_queue_get_session (OclQueue *queue);
/* The stream, for work that the next finish is to wait for. */
CUstream ocl_cuda_queue_use (OclQueue *queue);
guint ocl_cuda_enqueue (
    OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error);
gboolean ocl_cuda_flush (OclQueue *queue, GError **error);
gboolean ocl_cuda_finish (OclQueue *queue, GArray *times, GError **error);

/* graph.c */
OclSequence *ocl_cuda_sequence_new (
    OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error);
gboolean ocl_cuda_sequence_enqueue (OclQueue *queue, OclSequence *sequence,
    const OclCommand *launches, guint n_launches, GError **error);
void ocl_cuda_sequence_free (OclSequence *sequence);
