#include "ocl/flow/cut.h"

/* The matched share of the texture at which strangeness is one half. */
#define EVEN_SHARE 0.1f
/* Texture, in cells, that is taken as matched in any picture: a blank or tiny one proves no cut. */
#define BENEFIT_OF_DOUBT 4.0f

gfloat
ocl_cut_get_strangeness (const gfloat *samples, OclPlane cells)
{
  gfloat best = 0;

  /* A flash wipes out texture in one picture, but what is left of it matches in the other. */
  for (gint direction = 0; direction < OCL_FLOW_DIRECTIONS; direction++) {
    gfloat matched = BENEFIT_OF_DOUBT, textured = BENEFIT_OF_DOUBT;

    for (gint y = 0; y < cells.height; y++) {
      const gfloat *row = samples + OCL_PLANE_MARGIN +
          (gsize) (direction * cells.height + y) * OCL_SAMPLE_CHANNELS * cells.pitch;

      for (gint x = 0; x < cells.width; x++) {
        matched += row[OCL_SAMPLE_WEIGHT * cells.pitch + x];
        textured += row[OCL_SAMPLE_TEXTURE * cells.pitch + x];
      }
    }
    best = MAX (best, matched / textured);
  }
  return EVEN_SHARE / (EVEN_SHARE + best);
}
