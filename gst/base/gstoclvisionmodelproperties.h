/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's model settings as GObject properties, made from the table in
 * ocl/inference/settings.c. A property wins over model.ini only once it has been set. Thread-safe.
 */
#pragma once

#include <gst/gst.h>

#include "ocl/inference/settings.h"

typedef struct _GstOclVisionModelProperties GstOclVisionModelProperties;

/* Installs a property for each setting of @task, with ids from 1 on. An enum's type is named after
 * the class and the setting, as in GstCaffeClassifyResizeMode. */
void gst_ocl_vision_model_properties_install (GObjectClass *object_class, OclInferenceTask task);

GstOclVisionModelProperties *gst_ocl_vision_model_properties_new (OclInferenceTask task);
void gst_ocl_vision_model_properties_free (GstOclVisionModelProperties *self);

/* A text that cannot be parsed leaves the setting as it was; the calls below report it. */
void gst_ocl_vision_model_properties_set (
    GstOclVisionModelProperties *self, guint id, const GValue *value);
void gst_ocl_vision_model_properties_get (
    GstOclVisionModelProperties *self, guint id, GValue *value);

/* The settings that the properties and the model's own files amount to. */
OclSettings *gst_ocl_vision_model_properties_resolve (
    GstOclVisionModelProperties *self, GError **error);

/* Brings @settings up to date with the properties that apply without a reload. Returns a GError for
 * each of them that was given a wrong text since the last call. */
GPtrArray *gst_ocl_vision_model_properties_refresh (
    GstOclVisionModelProperties *self, OclSettings *settings);
