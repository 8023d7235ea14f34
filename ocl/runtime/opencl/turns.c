#include "ocl/runtime/opencl/turns.h"

#include "ocl/runtime/lock.h"

/* In microseconds: enough for the 300 launches of a very deep net. */
#define LONGEST_TURN 2000

void
ocl_turns_clear (OclTurns *turns)
{
  g_mutex_clear (&turns->lock);
}

static void
wake_first_waiter (OclTurns *turns)
{
  if (turns->waiters.head != NULL)
    g_cond_signal (turns->waiters.head->data);
}

void
ocl_turns_take (OclTurns *turns, gpointer owner)
{
  if (g_atomic_pointer_get (&turns->holder) == owner)
    return;

  GCond woken;
  GList place = { .data = &woken };
  OCL_SCOPED_LOCK (&turns->lock);

  g_cond_init (&woken);
  g_queue_push_tail_link (&turns->waiters, &place);
  while (turns->waiters.head != &place)
    g_cond_wait (&woken, &turns->lock);
  while (turns->holder != NULL && g_get_monotonic_time () < turns->expiry)
    g_cond_wait_until (&woken, &turns->lock, turns->expiry);

  g_atomic_pointer_set (&turns->holder, owner);
  turns->expiry = g_get_monotonic_time () + LONGEST_TURN;
  g_queue_unlink (&turns->waiters, &place);
  g_cond_clear (&woken);
  /* The next in line has the new expiry to watch. */
  wake_first_waiter (turns);
}

void
ocl_turns_pass (OclTurns *turns, gpointer owner)
{
  if (g_atomic_pointer_get (&turns->holder) != owner)
    return;

  OCL_SCOPED_LOCK (&turns->lock);
  if (turns->holder == owner) {
    g_atomic_pointer_set (&turns->holder, NULL);
    wake_first_waiter (turns);
  }
}

gboolean
ocl_turns_are_taken (OclTurns *turns)
{
  return g_atomic_pointer_get (&turns->holder) != NULL;
}
