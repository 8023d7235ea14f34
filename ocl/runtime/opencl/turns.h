/* Lets the queues of a session take turns at launching kernels.
 *
 * NVIDIA's driver has one lock for all launches, and threads that fight over it halve each other's
 * rate. So a queue takes the turn at its first launch and keeps it until it waits for the device.
 * This is only advice, and cannot deadlock: a turn that is kept too long passes to the next queue.
 */
#pragma once

#include <glib.h>

/* Thread-safe. Zeros are a valid start. */
typedef struct
{
  GMutex lock;
  gpointer holder; /* read atomically */
  gint64 expiry;
  GQueue waiters; /* of GCond, first come first served */
} OclTurns;

void ocl_turns_clear (OclTurns *turns);

/* Returns at once if @owner has the turn. */
void ocl_turns_take (OclTurns *turns, gpointer owner);

/* Does nothing unless @owner has the turn. */
void ocl_turns_pass (OclTurns *turns, gpointer owner);

gboolean ocl_turns_are_taken (OclTurns *turns);
