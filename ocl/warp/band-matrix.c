/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/band-matrix.h"

#include <math.h>

/* Rounding must not take a pivot below this share of its entry. */
#define LEAST_PIVOT 1e-15

OclBandMatrix
ocl_band_matrix_make (gint size, gint reach)
{
  return (OclBandMatrix){ size, reach, g_new0 (gdouble, (gsize) size * (reach + 1)) };
}

void
ocl_band_matrix_clear (OclBandMatrix *matrix)
{
  g_clear_pointer (&matrix->entries, g_free);
}

void
ocl_band_matrix_copy (OclBandMatrix *to, const OclBandMatrix *from)
{
  memcpy (to->entries, from->entries, sizeof (gdouble) * from->size * (from->reach + 1));
}

/* The factor's diagonal holds inverses. */
void
ocl_band_matrix_factor (OclBandMatrix *matrix)
{
  for (gint i = 0; i < matrix->size; i++) {
    gdouble *row = ocl_band_matrix_at (matrix, i, 0);
    gint first = MAX (i - matrix->reach, 0);

    for (gint j = first; j <= i; j++) {
      const gdouble *other = ocl_band_matrix_at (matrix, j, 0);
      gdouble rest = row[j];

      for (gint k = first; k < j; k++)
        rest -= row[k] * other[k];
      row[j] = j < i ? rest * other[j] : 1 / sqrt (MAX (rest, LEAST_PIVOT * row[j]));
    }
  }
}

/* Finishes unknown @i from those between @first and @end, which are done. */
static void
substitute (const OclBandMatrix *factor, gdouble *values, gint count, gint i, gint first, gint end)
{
  gdouble *row = values + (gsize) i * count;

  for (gint j = first; j < end; j++) {
    const gdouble entry = *ocl_band_matrix_at (factor, MAX (i, j), MIN (i, j));
    const gdouble *done = values + (gsize) j * count;

    for (gint c = 0; c < count; c++)
      row[c] -= entry * done[c];
  }
  for (gint c = 0; c < count; c++)
    row[c] *= *ocl_band_matrix_at (factor, i, i);
}

void
ocl_band_matrix_solve (const OclBandMatrix *factor, gdouble *values, gint count)
{
  for (gint i = 0; i < factor->size; i++)
    substitute (factor, values, count, i, MAX (i - factor->reach, 0), i);
  for (gint i = factor->size - 1; i >= 0; i--)
    substitute (factor, values, count, i, i + 1, MIN (i + 1 + factor->reach, factor->size));
}
