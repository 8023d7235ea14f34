/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread that makes the driver calls of all streams, while several are at work.
 *
 * NVIDIA's driver spends about 6 us of the caller's time on a launch, under one lock for the whole
 * context. When threads take turns at that, even politely, each finds the driver's state in another
 * core's cache and a launch costs twice as much. Even a flush or a finish from another thread has
 * that effect, so a stream's own thread only waits. A stream that has the device to itself is not
 * affected. Every function here is thread-safe. */
#pragma once

#include <glib.h>

typedef struct _OclDispatcher OclDispatcher;

OclDispatcher *ocl_dispatcher_new (void);
void ocl_dispatcher_free (OclDispatcher *dispatcher);

/* A stream has commands to queue. Returns whether it should keep them for
 * ocl_dispatcher_call(). Either way it calls ocl_dispatcher_leave() once they are all queued. */
gboolean ocl_dispatcher_enter (OclDispatcher *dispatcher);
void ocl_dispatcher_leave (OclDispatcher *dispatcher);

/* Runs @function on the dispatcher's thread, after those of earlier calls, and waits for it. */
void ocl_dispatcher_call (OclDispatcher *dispatcher, void (*function) (gpointer), gpointer data);
