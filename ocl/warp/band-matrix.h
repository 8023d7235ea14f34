/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The normal equations of a least-squares problem whose terms each join unknowns that lie close
 * together, solved by Cholesky's method. */
#pragma once

#include <glib.h>

/* Symmetric; only the lower half is kept. */
typedef struct
{
  gint size;
  gint reach; /* how far from the diagonal an entry can lie */
  gdouble *entries;
} OclBandMatrix;

/* All zeros. */
OclBandMatrix ocl_band_matrix_make (gint size, gint reach);
void ocl_band_matrix_clear (OclBandMatrix *matrix);

/* Both are of one size and reach. */
void ocl_band_matrix_copy (OclBandMatrix *to, const OclBandMatrix *from);

/* @column is at most @row. */
static inline gdouble *
ocl_band_matrix_at (const OclBandMatrix *matrix, gint row, gint column)
{
  return &matrix->entries[(row + 1) * matrix->reach + column];
}

/* Adds the term @weight * (sum of @factors[i] * x[@unknowns[i]])^2. @unknowns rise. */
static inline __attribute__ ((always_inline)) void
ocl_band_matrix_add_square (
    OclBandMatrix *matrix, gint count, const gint *unknowns, const gdouble *factors, gdouble weight)
{
#pragma GCC unroll 8
  for (gint i = 0; i < count; i++) {
#pragma GCC unroll 8
    for (gint j = 0; j <= i; j++)
      *ocl_band_matrix_at (matrix, unknowns[i], unknowns[j]) += weight * factors[i] * factors[j];
  }
}

/* Replaces @matrix, which is positive definite, by its factor. */
void ocl_band_matrix_factor (OclBandMatrix *matrix);

/* Replaces right-hand sides by solutions. @values has a row of @count for each unknown. */
void ocl_band_matrix_solve (const OclBandMatrix *factor, gdouble *values, gint count);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclBandMatrix, ocl_band_matrix_clear)
