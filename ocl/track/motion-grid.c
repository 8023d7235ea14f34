/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/motion-grid.h"

#include "ocl/track/vector.h"

/* In pixels. No frame is so large, and sums of squares of such lengths stay finite. */
#define MAX_LENGTH 1e5f

/* A camera that holds no numbers is taken to be still. */
static OclAffineMotion
convert_camera (const gfloat *camera, gfloat scale)
{
  OclAffineMotion motion = ocl_affine_motion_from_camera (camera, FALSE);

  for (guint i = 0; i < G_N_ELEMENTS (motion.map); i++) {
    motion.map[i] *= scale;
    if (!(fabsf (motion.map[i]) < MAX_LENGTH))
      return (OclAffineMotion){ 0 };
  }
  return motion;
}

static void
lay_out (OclMotionGrid *self, OclField field)
{
  ocl_field_use_overview_grid (&field);
  self->width = field.width;
  self->height = field.height;
  self->columns = field.grid_width;
  self->rows = field.grid_height;
  self->corner = (OclPoint){ field.grid_x, field.grid_y };
  self->pitch = (OclPoint){ field.cell_width, field.cell_height };
  if (self->vectors == NULL) {
    self->vectors = g_new (OclPoint, OCL_MOTION_GRID_MAX_BLOCKS);
    self->confidences = g_new (gfloat, OCL_MOTION_GRID_MAX_BLOCKS);
  }
}

/* Moves a vector that starts at @start to the block where it ends. Where several end in one block,
 * the one that is least like the camera's is in front. */
static void
carry_forward (OclMotionGrid *self, OclPoint start, OclPoint vector, gfloat confidence)
{
  const OclPoint end = ocl_vector_add (start, vector);
  const OclPoint camera = ocl_affine_motion_at (&self->camera, end);
  const gint block = ocl_motion_grid_find_block (self, end);

  if (end.x < 0 || end.y < 0 || end.x >= (gfloat) self->width || end.y >= (gfloat) self->height)
    return;
  if (self->confidences[block] == 0 ||
      ocl_vector_get_square (ocl_vector_subtract (vector, camera)) >
          ocl_vector_get_square (ocl_vector_subtract (self->vectors[block], camera))) {
    self->vectors[block] = vector;
    self->confidences[block] = confidence;
  }
}

/* A block of which nothing is known moves with the camera. */
static void
set_unknown (OclMotionGrid *self, gint column, gint row)
{
  self->vectors[row * self->columns + column] =
      ocl_affine_motion_at (&self->camera, ocl_motion_grid_get_position (self, column, row));
  self->confidences[row * self->columns + column] = 0;
}

void
ocl_motion_grid_read (OclMotionGrid *self, const OclField *field, gfloat scale)
{
  const gint step = ocl_field_get_overview_step (field->grid_width, field->grid_height);
  const gint first_column = MIN (step / 2, field->grid_width - 1);
  const gint first_row = MIN (step / 2, field->grid_height - 1);

  lay_out (self, *field);
  self->camera = convert_camera (field->camera, scale);
  for (gint row = 0; field->on_reference && row < self->rows; row++) {
    for (gint column = 0; column < self->columns; column++)
      set_unknown (self, column, row);
  }

  gfloat energy = 0;

  for (gint row = 0, block = 0; row < self->rows; row++) {
    gsize cell = (gsize) (first_row + row * step) * field->grid_width + first_column;

    for (gint column = 0; column < self->columns; column++, block++, cell += step) {
      const OclPoint given = { field->vectors[2 * cell], field->vectors[2 * cell + 1] };
      const OclPoint vector = ocl_vector_scale (given, scale);
      const gfloat confidence = field->confidence != NULL ? field->confidence[cell] : 1;

      if (!(ocl_vector_get_square (vector) < MAX_LENGTH * MAX_LENGTH && confidence >= 0 &&
              confidence <= 1)) {
        if (!field->on_reference)
          set_unknown (self, column, row);
        continue;
      }
      energy += confidence * ocl_vector_get_square (vector);
      if (field->on_reference) {
        const OclPoint start = ocl_motion_grid_get_position (self, column, row);

        carry_forward (
            self, ocl_vector_add (start, ocl_vector_subtract (given, vector)), vector, confidence);
      } else {
        self->vectors[block] = vector;
        self->confidences[block] = confidence;
      }
    }
  }
  self->energy = energy;
}

void
ocl_motion_grid_clear (OclMotionGrid *self)
{
  g_free (self->vectors);
  g_free (self->confidences);
  *self = (OclMotionGrid){ 0 };
}
