/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a mode does for OclFlow. A matcher keeps two pictures, in slots 0 and 1, and gives its
 * commands to the stream, which records them. So they may depend on nothing but the arguments. */
#pragma once

#include "ocl/flow/output.h"
#include "ocl/image/frame.h"
#include "ocl/image/plane.h"

typedef struct _OclMatcher OclMatcher;

typedef struct
{
  guint source; /* the slot whose pixels get vectors; the other is the target */
  gboolean has_history; /* the last match was of the frame before, and was good */
} OclMatchStep;

/* The first member of each mode's own structure. */
struct _OclMatcher
{
  OclFlowOutputShape shape;
  OclFlowFit fit; /* all zero in a mode that has none */
  gboolean uses_history;

  void (*load) (OclMatcher *matcher, guint slot, const OclFrame *frame);
  void (*match) (OclMatcher *matcher, const OclMatchStep *step, OclFlowOutput *output,
      const OclFlowTarget *target);
  /* Queues the reading of what the score below is made from. NULL if that is nothing. */
  void (*download) (OclMatcher *matcher);
  /* Once the stream has finished: 0 for two views of one scene, up to 1 for unrelated pictures.
   * NULL in a mode that knows no scene cuts. */
  gfloat (*get_cut_score) (OclMatcher *matcher);
  void (*free) (OclMatcher *matcher);
};

/* That mode's program, by family. */
extern const OclRowsProgram ocl_nnf_programs;

/* @params have been checked. */
OclMatcher *ocl_motion_matcher_new (
    OclStream *stream, OclFamily family, const OclFlowParams *params, GError **error);
OclMatcher *ocl_nnf_matcher_new (
    OclStream *stream, OclFamily family, const OclFlowParams *params, GError **error);

static inline void
ocl_matcher_free (OclMatcher *matcher)
{
  matcher->free (matcher);
}

/* How often the frame must be halved to fit max_size. */
static inline guint
ocl_matcher_count_halvings (const OclFlowParams *params)
{
  guint last = MAX (params->width, params->height) - 1, halvings = 0;

  while (params->max_size > 0 && last >> halvings >= params->max_size)
    halvings++;
  return halvings;
}

/* The seed of one launch's random numbers. */
static inline gint32
ocl_matcher_mix_seed (guint32 seed, guint launch)
{
  guint32 bits = (seed ^ seed >> 15) * 0x2c1b3c6du + (launch + 1) * 0x297a2d39u;

  return (gint32) (bits ^ bits >> 13);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclMatcher, ocl_matcher_free)
