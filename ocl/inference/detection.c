/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/detection.h"

static void
clear_output (gpointer data)
{
  g_bytes_unref (((OclRawOutput *) data)->data);
}

static void
clear_detections (gpointer data)
{
  OclDetections *self = data;

  g_array_unref (self->objects);
  g_array_unref (self->areas);
  g_array_unref (self->outputs);
}

OclDetections *
ocl_detections_new (gfloat threshold)
{
  OclDetections *self = ocl_result_new (sizeof (OclDetections), clear_detections);

  self->threshold = threshold;
  self->objects = g_array_new (FALSE, FALSE, sizeof (OclDetection));
  self->areas = g_array_new (FALSE, FALSE, sizeof (OclRect));
  self->outputs = g_array_new (FALSE, FALSE, sizeof (OclRawOutput));
  g_array_set_clear_func (self->outputs, clear_output);
  return self;
}

void
ocl_detections_unref (OclDetections *self)
{
  ocl_result_unref (&self->parent);
}

void
ocl_detections_add (OclDetections *self, const OclDetection *object)
{
  g_array_append_vals (self->objects, object, 1);
  self->n_confident += object->score >= self->threshold;
}

gint
ocl_detection_compare (gconstpointer first, gconstpointer second)
{
  const OclDetection *a = first, *b = second;

  return (a->score < b->score) - (a->score > b->score);
}
