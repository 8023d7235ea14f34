/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searches a frame for objects in several runs of a detector: chooses the crops that it runs on,
 * and merges what it found in them. Used by one thread at a time. */
#pragma once

#include "ocl/inference/detection.h"
#include "ocl/inference/schedule.h"
#include "ocl/inference/settings.h"

typedef struct
{
  const OclSettings *settings;
  gint width, height; /* of the frame */
  OclView view;
  gint net_width, net_height;
  const OclRoi *rois; /* for inference-region=roi: at least one, inside the frame and not empty */
  guint n_rois;
} OclSearchParams;

typedef struct _OclSearch OclSearch;

/* The most crops that a search with @settings has. */
guint ocl_search_get_max_crops (const OclSettings *settings);

/* Keeps nothing that @params point to. */
OclSearch *ocl_search_new (const OclSearchParams *params);
void ocl_search_free (OclSearch *self);

/* OclRect, at least one: the frame and then its tiles, or crops around the regions. */
GArray *ocl_search_get_crops (const OclSearch *self);

/* Takes an OclDetections for each crop, and returns one in which each object stands once. */
OclResult *ocl_search_merge (const OclSearch *self, const GPtrArray *results);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclSearch, ocl_search_free)
