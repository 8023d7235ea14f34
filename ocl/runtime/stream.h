/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream is an ordered queue of transfers and launches, used by one thread at a time.
 *
 * Queuing reports no errors. The first failure is kept, later commands are dropped, and
 * ocl_stream_finish() returns it; so a frame's work reads as a plain list of launches with one
 * check at the end. The stream holds a reference to each buffer until then. What a stream wrote is
 * visible to other streams once it has finished.
 *
 * Some drivers compile at a kernel's first launch, so a plan ends with one run of its launches. */
#pragma once

#include "ocl/runtime/buffer.h"
#include "ocl/runtime/kernel.h"

typedef struct _OclStream OclStream;

typedef enum
{
  OCL_STREAM_DEFAULT = 0,
  OCL_STREAM_PROFILE = 1 << 0, /* time each command on the device */
} OclStreamFlags;

/* @owner names the stream and its account. */
OclStream *ocl_stream_new (
    OclContext *context, const gchar *owner, OclStreamFlags flags, GError **error);

/* Waits for what is queued, then frees the stream. */
void ocl_stream_free (OclStream *stream);

OclContext *ocl_stream_get_context (OclStream *stream);
OclAccount *ocl_stream_get_account (OclStream *stream);

/* Transfers. @data must stay valid, and untouched, until ocl_stream_finish() returns. */
void ocl_stream_write (
    OclStream *stream, OclBuffer *buffer, gsize offset, gconstpointer data, gsize size);
void ocl_stream_read (
    OclStream *stream, OclBuffer *buffer, gsize offset, gpointer data, gsize size);
void ocl_stream_copy (OclStream *stream, OclBuffer *to, gsize to_offset, OclBuffer *from,
    gsize from_offset, gsize size);

typedef enum
{
  OCL_ARG_BUFFER,
  OCL_ARG_INT,
  OCL_ARG_UINT,
  OCL_ARG_FLOAT,
  OCL_ARG_STRUCT,
} OclArgType;

typedef struct
{
  OclArgType type;
  gsize size; /* of the value, or how far into the buffer the kernel reaches */
  union
  {
    OclBuffer *buffer;
    gint32 i;
    guint32 u;
    gfloat f;
    gconstpointer data;
  };
} OclArg;

/* Work-items per dimension; 0 counts as 1 for y and z. It is rounded up to whole groups, so a
 * kernel checks its own bounds. Nothing runs if x is 0. */
typedef struct
{
  gsize x, y, z;
} OclRange;

/* How many pieces of @divisor cover @value. */
static inline gint
ocl_divide_up (gint value, gint divisor)
{
  return (value + divisor - 1) / divisor;
}

/* clang-format off */
#define OCL_RANGE(...) ((OclRange) { __VA_ARGS__ })

/* @bytes is worked out from the shapes of this launch, not taken from the buffer. */
#define OCL_BUFFER(value, bytes) ((OclArg) { OCL_ARG_BUFFER, (bytes), { .buffer = (value) } })
#define OCL_INT(value) ((OclArg) { OCL_ARG_INT, sizeof (gint32), { .i = (gint32) (value) } })
#define OCL_UINT(value) ((OclArg) { OCL_ARG_UINT, sizeof (guint32), { .u = (guint32) (value) } })
#define OCL_FLOAT(value) ((OclArg) { OCL_ARG_FLOAT, sizeof (gfloat), { .f = (gfloat) (value) } })
/* A struct by value, declared in a header that C and OpenCL C share. It is copied at the launch. */
#define OCL_STRUCT(value) ((OclArg) { OCL_ARG_STRUCT, sizeof (value), { .data = &(value) } })

/* ocl_launch (stream, blur, OCL_RANGE (width, height),
 *     OCL_BUFFER (source, bytes), OCL_BUFFER (target, bytes), OCL_INT (width), OCL_INT (height));
 *
 * The arguments are checked against the kernel's signature and the buffers' sizes. */
#define ocl_launch(stream, kernel, range, ...) \
  ocl_stream_launch ((stream), (kernel), (range), (const OclArg[]) { __VA_ARGS__ }, \
      sizeof ((const OclArg[]) { __VA_ARGS__ }) / sizeof (OclArg))
/* clang-format on */

void ocl_stream_launch (
    OclStream *stream, OclKernel *kernel, OclRange range, const OclArg *args, guint n_args);

/* Waits, without spinning, until all that was queued is done, and reports the first failure since
 * the last call. After a failure, whatever the stream was to write or read is undefined. */
gboolean ocl_stream_finish (OclStream *stream, GError **error);

/* The time of the commands that share a label and a kernel. */
typedef struct
{
  gchar *label;
  gchar *kernel; /* or "write", "read", "copy" */
  guint count;
  guint64 nanoseconds;
} OclProfileEntry;

/* Files the commands that follow under @label, such as a layer's name. Free unless profiling. */
void ocl_stream_set_label (OclStream *stream, const gchar *label);

/* The OclProfileEntry of all finished commands since the last call, in order of first use. */
GArray *ocl_stream_take_profile (OclStream *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclStream, ocl_stream_free)
