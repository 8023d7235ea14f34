/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The result of OCL_INFERENCE_DETECT: the objects in a frame, or in a part of it. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/inference/result.h"
#include "ocl/model/graph.h"

/* The most candidates that one run of a net gives to suppression, and so the most objects. They are
 * the best ones. This bounds the time that any output can take. */
#define OCL_MAX_CANDIDATES 4096

/* Objects under the threshold are kept down to this score, as a tracker can follow a known object
 * with them. ByteTrack uses the same bound. */
#define OCL_WEAK_SCORE 0.1f

#define OCL_MAX_LANDMARKS 5

typedef struct
{
  OclBounds box; /* inside the frame, and not empty */
  gfloat score; /* above 0, and at most 1 */
  guint index; /* of its class */
  GQuark label;
  guint n_landmarks;
  OclPoint landmarks[OCL_MAX_LANDMARKS];
} OclDetection;

/* One of the net's outputs, as row-major floats. */
typedef struct
{
  GQuark name;
  OclShape shape;
  GBytes *data;
} OclRawOutput;

typedef struct
{
  OclResult parent;
  GArray *objects; /* OclDetection, best first */
  gfloat threshold;
  guint n_confident; /* the objects that reach @threshold; the rest are weak */
  GArray *areas; /* OclRect: the parts of the frame that the net saw */
  GArray *outputs; /* OclRawOutput, of the first area; empty unless asked for */
} OclDetections;

/* Without objects, areas or outputs. */
OclDetections *ocl_detections_new (gfloat threshold);
void ocl_detections_unref (OclDetections *self);

/* Appends an object that is no better than those before it. */
void ocl_detections_add (OclDetections *self, const OclDetection *object);

/* For g_array_sort(), which keeps the order of equals: by falling score. It suits any struct that
 * begins with an OclDetection. */
gint ocl_detection_compare (gconstpointer first, gconstpointer second);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclDetections, ocl_detections_unref)
