/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* caffeclassify's own properties. Each is also a key of model.ini, and wins over it only once it
 * has been set, so they are kept as the options of ocl_classifier_settings_resolve(). Thread-safe.
 */
#pragma once

#include <gst/gst.h>

#include "ocl/inference/settings.h"

typedef struct _GstCaffeClassifyOptions GstCaffeClassifyOptions;

void gst_caffe_classify_options_install (GObjectClass *object_class);

GstCaffeClassifyOptions *gst_caffe_classify_options_new (void);
void gst_caffe_classify_options_free (GstCaffeClassifyOptions *self);

void gst_caffe_classify_options_set (
    GstCaffeClassifyOptions *self, GParamSpec *spec, const GValue *value);
void gst_caffe_classify_options_get (
    GstCaffeClassifyOptions *self, GParamSpec *spec, GValue *value);

/* The settings that the properties and the model's own files now amount to. */
OclClassifierSettings *gst_caffe_classify_options_resolve (
    GstCaffeClassifyOptions *self, GError **error);

/* Brings @settings up to date with the properties that apply without a reload. */
void gst_caffe_classify_options_refresh (
    GstCaffeClassifyOptions *self, OclClassifierSettings *settings);
