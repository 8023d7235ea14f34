/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream runs one element's work on a device. It is an ordered queue of transfers and launches,
 * used by one thread at a time. A plan records a frame's commands once, and each frame replays
 * them.
 *
 * Queuing reports no errors. The first failure is kept, later commands are dropped, and
 * ocl_stream_finish() returns it; so a frame's work has one check, at its end. The stream holds a
 * reference to each buffer until then. What a stream wrote is visible to other streams once it has
 * finished.
 *
 * Some drivers compile at a kernel's first launch, so a plan ends with one run of its launches. */
#pragma once

#include "ocl/runtime/argument.h"
#include "ocl/runtime/command-list.h"
#include "ocl/runtime/kernel.h"
#include "ocl/runtime/profile-entry.h"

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

/* clang-format off */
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

/* Until ocl_stream_end_recording(), transfers, launches and labels are checked and kept, and
 * nothing runs. @name is for errors and the log.
 *
 * @placeholders stand for what changes from frame to frame. They are distinct, and need only last
 * until the recording ends; one that is NULL, or that no command uses, is ignored. A replay puts
 * its own binding wherever a command used a placeholder's buffer, or a place in its memory. Other
 * host memory of transfers must outlive the list. */
void ocl_stream_begin_recording (
    OclStream *stream, const gchar *name, const OclBinding *placeholders, guint n_placeholders);

/* The list, or NULL with the first failure of the recording. */
OclCommandList *ocl_stream_end_recording (OclStream *stream, GError **error);

/* Queues the commands of @list, with @bindings in the order of its placeholders. None is queued if
 * a binding is unset, released, of another context, or shorter than the commands reach. Structs are
 * copied at once; the memory of transfers is in use until ocl_stream_finish() returns. */
void ocl_stream_replay (
    OclStream *stream, OclCommandList *list, const OclBinding *bindings, guint n_bindings);

/* Has the device start on all that was queued, and does not wait for it. On `native` there is
 * nothing left to start, because commands run as they are queued. */
void ocl_stream_flush (OclStream *stream);

/* Has the next ocl_stream_finish() call @function first, while the device works on what is queued.
 * It may queue more. There is room for one such call. */
void ocl_stream_call_meanwhile (OclStream *stream, void (*function) (gpointer), gpointer data);

/* Waits, without spinning, until all that was queued is done, and reports the first failure since
 * the last call. After a failure, whatever the stream was to write or read is undefined. */
gboolean ocl_stream_finish (OclStream *stream, GError **error);

/* Files the commands that follow under @label, such as a layer's name. Free unless profiling. */
void ocl_stream_set_label (OclStream *stream, const gchar *label);

/* The OclProfileEntry of all finished commands since the last call, in order of first use. */
GArray *ocl_stream_take_profile (OclStream *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclStream, ocl_stream_free)
