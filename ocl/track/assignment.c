/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bertsekas's auction algorithm, which suits sparse problems: each first member bids for the second
 * member that is worth most to it at the current prices, and whoever it outbids bids again. */
#include "ocl/track/assignment.h"

typedef struct
{
  gfloat price;
  guint bidder; /* the index of its owner's first pair */
} Lot;

void
ocl_assign (const OclPair *pairs, guint n_pairs, gint *owners, guint n_second)
{
  g_autofree Lot *lots = g_new0 (Lot, n_second);

  for (guint i = 0; i < n_second; i++)
    owners[i] = -1;

  for (guint start = 0; start < n_pairs; start++) {
    gboolean is_bidding = start == 0 || pairs[start].first != pairs[start - 1].first;

    for (guint bidder = start; is_bidding;) {
      const guint first = pairs[bidder].first;
      gfloat best = 0, runner_up = 0;
      guint choice = 0;

      for (guint i = bidder; i < n_pairs && pairs[i].first == first; i++) {
        gfloat value = pairs[i].gain - lots[pairs[i].second].price;

        runner_up = MAX (runner_up, MIN (value, best));
        if (value > best) {
          best = value;
          choice = pairs[i].second;
        }
      }
      if (best <= 0)
        break;

      const Lot before = lots[choice];

      is_bidding = owners[choice] >= 0;
      owners[choice] = (gint) first;
      lots[choice] = (Lot){ before.price + best - runner_up + OCL_ASSIGNMENT_TOLERANCE, bidder };
      bidder = before.bidder;
    }
  }
}
