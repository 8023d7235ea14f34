/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/track/frame-history.h"

/* About 128 x 96 and 160 x 120: finer than the maps on which detectors find small objects. */
#define MAX_CELLS 12288
#define MAX_PIXELS 19200

typedef struct
{
  OclPastFrame frame;
  OclField field;
  gfloat *cells; /* the vectors, and then the confidences; NULL until there is a field */
  OclPicture picture;
  guint8 *pixels; /* likewise */
} Entry;

struct _OclFrameHistory
{
  GPtrArray *entries; /* the newest first */
};

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_byte_array_unref (entry->frame.notes);
  g_free (entry->cells);
  g_free (entry->pixels);
  g_free (entry);
}

OclFrameHistory *
ocl_frame_history_new (void)
{
  OclFrameHistory *self = g_new0 (OclFrameHistory, 1);

  self->entries = g_ptr_array_new_with_free_func (entry_free);
  return self;
}

void
ocl_frame_history_clear (OclFrameHistory *self)
{
  g_ptr_array_set_size (self->entries, 0);
}

void
ocl_frame_history_free (OclFrameHistory *self)
{
  g_ptr_array_unref (self->entries);
  g_free (self);
}

/* Takes every few cells as they are: a mean would mix an object's motion with its background's. */
static void
copy_field (Entry *entry, const OclField *source)
{
  OclField *field = &entry->field;
  gint pitch = 0;

  *field = *source;
  do {
    pitch++;
    field->grid_width = (source->grid_width + pitch - 1) / pitch;
    field->grid_height = (source->grid_height + pitch - 1) / pitch;
  } while ((gint64) field->grid_width * field->grid_height > MAX_CELLS);
  field->cell_width *= (gfloat) pitch;
  field->cell_height *= (gfloat) pitch;
  field->grid_x -= source->cell_width * (gfloat) (pitch - 1) / 2;
  field->grid_y -= source->cell_height * (gfloat) (pitch - 1) / 2;

  if (entry->cells == NULL)
    entry->cells = g_new (gfloat, (gsize) 3 * MAX_CELLS);

  gfloat *vector = entry->cells, *confidence = entry->cells + (gsize) 2 * MAX_CELLS;

  field->vectors = vector;
  field->confidence = confidence;
  for (gint y = 0; y < source->grid_height; y += pitch) {
    for (gint x = 0; x < source->grid_width; x += pitch) {
      const gsize cell = (gsize) y * source->grid_width + x;

      *vector++ = source->vectors[2 * cell];
      *vector++ = source->vectors[2 * cell + 1];
      *confidence++ = source->confidence != NULL ? source->confidence[cell] : 1;
    }
  }
}

static void
copy_picture (Entry *entry, const OclPicture *source)
{
  gint shift = 0;

  while ((gint64) (((source->width - 1) >> shift) + 1) * (((source->height - 1) >> shift) + 1) >
      MAX_PIXELS)
    shift++;
  if (entry->pixels == NULL)
    entry->pixels = g_malloc ((gsize) 3 * MAX_PIXELS);

  const gint pitch = 1 << shift, stride = 3 * (((source->width - 1) >> shift) + 1);
  guint8 *pixel = entry->pixels;

  entry->picture = (OclPicture){ .width = source->width, .height = source->height, .is_yuv = TRUE };
  for (guint c = 0; c < 3; c++)
    entry->picture.components[c] = (OclPictureComponent){ pixel + c, stride, 3, shift, shift };
  for (gint y = 0; y < source->height; y += pitch) {
    for (gint x = 0; x < source->width; x += pitch, pixel += 3) {
      ocl_picture_read (source, MIN (x + pitch / 2, source->width - 1),
          MIN (y + pitch / 2, source->height - 1), pixel);
    }
  }
}

/* The number of frames that lie less than @lag seconds before the newest. */
static guint
count_frames (const OclFrameHistory *self, gfloat lag)
{
  guint count = 0;

  for (; count < self->entries->len; count++) {
    const gfloat elapsed = ocl_frame_history_get (self, count)->step.elapsed;

    if (lag < elapsed / 2)
      break;
    lag -= elapsed;
  }
  return count;
}

void
ocl_frame_history_add (
    OclFrameHistory *self, const OclFlowStep *step, const OclPicture *picture, gfloat duration)
{
  const guint needed = count_frames (self, duration), kept = MIN (needed, OCL_MAX_PAST_FRAMES - 1);
  Entry *entry;

  if (self->entries->len > kept) {
    entry = g_ptr_array_steal_index (self->entries, kept);
    g_ptr_array_set_size (self->entries, (gint) kept);
  } else {
    entry = g_new0 (Entry, 1);
    entry->frame.notes = g_byte_array_new ();
  }

  entry->frame.step = *step;
  if (step->field != NULL) {
    copy_field (entry, step->field);
    entry->frame.step.field = &entry->field;
  }
  if (picture != NULL)
    copy_picture (entry, picture);
  entry->frame.picture = picture != NULL ? &entry->picture : NULL;
  g_ptr_array_insert (self->entries, 0, entry);
}

gint
ocl_frame_history_find (const OclFrameHistory *self, gfloat lag)
{
  const guint age = count_frames (self, lag);

  if (age == OCL_MAX_PAST_FRAMES)
    return OCL_MAX_PAST_FRAMES - 1;
  return age < self->entries->len ? (gint) age : -1;
}

const OclPastFrame *
ocl_frame_history_get (const OclFrameHistory *self, guint age)
{
  const Entry *entry = g_ptr_array_index (self->entries, age);

  return &entry->frame;
}
