/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the runtime asks of a way to run kernels: an OpenCL driver, or `native`. Budgets, checks and
 * recovery are above this line, so a backend only does as it is told and reports.
 *
 * A session is thread-safe. A queue and a kernel are used by one thread at a time. */
#pragma once

#include "ocl/runtime/programs.h"

typedef struct _OclSession OclSession;
typedef struct _OclMemory OclMemory;
typedef struct _OclProgram OclProgram;
typedef struct _OclEntry OclEntry; /* one kernel of a program */
typedef struct _OclQueue OclQueue;
typedef struct _OclSequence OclSequence; /* launches that the driver replays as one */

/* What a kernel, as built, needs and allows. */
typedef struct
{
  gsize max_group[3];
  gsize max_group_size;
  guint64 local_memory;
} OclEntryLimits;

/* The bytes of an argument. Those of a buffer are an OclMemory pointer. */
typedef struct
{
  gpointer data;
  gsize size;
} OclValue;

typedef struct
{
  OclEntry *entry;
  gsize range[3];
  gsize group[3];
  guint n_args;
  OclValue *args;
  guint32 changed; /* a bit for each argument that @entry did not have at its last launch */
} OclLaunch;

G_STATIC_ASSERT (OCL_MAX_PARAMETERS <= 32);
#define OCL_ALL_ARGUMENTS G_MAXUINT32

typedef enum
{
  OCL_COMMAND_WRITE,
  OCL_COMMAND_READ,
  OCL_COMMAND_COPY,
  OCL_COMMAND_LAUNCH,
} OclCommandKind;

/* A transfer or a launch that has passed its checks. */
typedef struct
{
  OclCommandKind kind;

  OclMemory *to, *from;
  gsize to_offset, from_offset, size;
  gpointer to_data;
  gconstpointer from_data;

  OclLaunch launch;
} OclCommand;

/* Failures are OCL_ERROR_MEMORY_REFUSED where the driver has no room, OCL_ERROR_BUILD for a
 * compiler error, OCL_ERROR_KERNEL where it refuses a kernel or a launch and is otherwise sound,
 * OCL_ERROR_UNFIT where it calls a sound launch invalid and always will, and OCL_ERROR_DEVICE_LOST
 * for the rest. */
typedef struct
{
  /* @device must outlive the session. @foreign is an application's cl_context, or NULL. */
  OclSession *(*open) (const OclDevice *device, gpointer foreign, GError **error);
  void (*close) (OclSession *session);
  gpointer (*get_session_handle) (OclSession *session);

  /* Committed memory that holds @data, or zeros. */
  OclMemory *(*memory_new) (
      OclSession *session, gsize size, gconstpointer data, gboolean host_backed, GError **error);
  void (*memory_free) (OclMemory *memory);
  gpointer (*get_memory_handle) (OclMemory *memory);

  /* Stands for @size bytes of device memory that belong to someone else, such as a decoder's
   * CUdeviceptr. memory_unwrap leaves those alone. Either may be NULL. */
  OclMemory *(*memory_wrap) (OclSession *session, gpointer handle, gsize size, GError **error);
  void (*memory_unwrap) (OclMemory *memory);

  /* Page-locked host memory at @data, or NULL if there is none. May itself be NULL. */
  OclMemory *(*pin) (OclSession *session, gsize size, gpointer *data);
  void (*unpin) (OclSession *session, OclMemory *memory, gpointer data);

  /* A cache key of all that decides how a program is built. NULL in a backend that builds nothing,
   * whose programs then need no check. */
  gchar *(*get_program_key) (
      OclSession *session, const OclProgramSource *source, const gchar *defines);

  OclProgram *(*program_new) (
      OclSession *session, const OclProgramSource *source, const gchar *defines, GError **error);
  void (*program_free) (OclProgram *program);
  OclEntry *(*entry_new) (OclSession *session, OclProgram *program, const OclSignature *signature,
      OclEntryLimits *limits, GError **error);
  void (*entry_free) (OclEntry *entry);

  OclQueue *(*queue_new) (OclSession *session, gboolean profile, GError **error);
  void (*queue_free) (OclQueue *queue);

  /* Queues @commands in order, and returns how many went before one failed. A replay brings all of
   * its list in one call. */
  guint (*enqueue) (OclQueue *queue, const OclCommand *commands, guint n_commands, GError **error);

  /* Optional, all three or none: replay in the driver, for @launches that follow one another in a
   * recorded list. They have been through enqueue once, and each has an entry of its own. Entries,
   * ranges and groups then stay as they are, and @queue is the same in each call and does not
   * profile.
   *
   * sequence_new returns NULL and sets no error where the driver has no such thing or it would not
   * pay. sequence_enqueue gets the launches as they are now, with `changed` naming the arguments
   * that differ from the call before, or from sequence_new; an earlier replay may be unfinished. If
   * either fails, nothing was queued, and the launches go through enqueue from then on. A sequence
   * is freed while it is not running, before its entries, and perhaps after its queue. */
  OclSequence *(*sequence_new) (
      OclQueue *queue, const OclCommand *launches, guint n_launches, GError **error);
  gboolean (*sequence_enqueue) (OclQueue *queue, OclSequence *sequence, const OclCommand *launches,
      guint n_launches, GError **error);
  void (*sequence_free) (OclSequence *sequence);

  /* For a backend where only some drivers have sequences. Those that do are tested before they are
   * used. NULL if all have them, or none. */
  gboolean (*has_sequences) (OclSession *session);

  /* Has the device start on what is queued, without waiting for it. */
  gboolean (*flush) (OclQueue *queue, GError **error);

  /* The first two steps of finish(), which a dispatcher takes apart; both may be NULL. seal() tells
   * the driver that no more is coming. await() then sleeps until the work is done, and only asks
   * the driver about it now and then. finish() reports whatever went wrong. */
  void (*seal) (OclQueue *queue);
  void (*await) (OclQueue *queue);

  /* Leaves the queue idle, on failure too. A profiling queue appends each command's nanoseconds to
   * @times, as guint64. */
  gboolean (*finish) (OclQueue *queue, GArray *times, GError **error);
} OclBackend;
