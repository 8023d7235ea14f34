/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/waiter.h"

/* A sleep overshoots by about the kernel's timer slack of 50 us, and a driver takes as long to wake
 * a blocked thread, which is much for a short frame. So we sleep until the work is nearly due, poll
 * closely for a moment, and if it is late block or go back to sleeping, ever longer. In
 * microseconds: */
#define WAKE_MARGIN 120
#define CLOSE_POLLING 300
#define SHORTEST_SLEEP 20
#define LONGEST_SLEEP 1000

/* Polling takes the driver's lock from those who are launching. So with more busy queues than one
 * pipeline has, waits are coarse. */
#define CROWD 3
#define CROWDED_SLEEP 1500

/* The second shortest of the recent waits: sleeping for that long is rarely too long, and one frame
 * with little to do does not make the next ones late. */
static gint64
predict_wait (const OclWaiter *waiter)
{
  gint64 shortest = G_MAXINT64, second = G_MAXINT64;

  for (guint i = 0; i < OCL_WAIT_HISTORY; i++) {
    second = MIN (second, MAX (shortest, waiter->waits[i]));
    shortest = MIN (shortest, waiter->waits[i]);
  }
  return second;
}

void
ocl_waiter_wait (OclWaiter *waiter, gpointer data)
{
  gint64 start = g_get_monotonic_time ();
  gint64 due = MAX (predict_wait (waiter) * 7 / 8 - WAKE_MARGIN, 0);
  gint64 busy_until = 0; /* a lower bound, so that oversleeping does not feed the next prediction */
  gint64 close_from = MAX (predict_wait (waiter) - WAKE_MARGIN, 0);

  for (gint64 elapsed = 0; !waiter->is_done (data); elapsed = g_get_monotonic_time () - start) {
    gboolean is_crowded = g_atomic_int_get (waiter->n_busy_queues) >= CROWD;
    gboolean is_late = elapsed >= close_from + CLOSE_POLLING;

    busy_until = elapsed;
    if (waiter->block != NULL && (is_crowded || is_late)) {
      waiter->block (data);
      busy_until = MAX (g_get_monotonic_time () - start - WAKE_MARGIN, elapsed);
      break;
    }
    if (elapsed < due)
      g_usleep (due - elapsed);
    else if (is_crowded)
      g_usleep (CROWDED_SLEEP);
    else if (elapsed < close_from)
      g_usleep (CLAMP ((close_from - elapsed) / 2, SHORTEST_SLEEP, LONGEST_SLEEP));
    else if (!is_late)
      g_thread_yield ();
    else
      g_usleep (CLAMP (elapsed / 32, SHORTEST_SLEEP, LONGEST_SLEEP));
  }
  waiter->waits[waiter->n_waits++ % OCL_WAIT_HISTORY] = busy_until;
}
