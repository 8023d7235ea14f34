/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classifier small enough to work out by hand, and files to go with it. */
#pragma once

#include <glib.h>

#define TEST_MODEL_WIDTH 8
#define TEST_MODEL_HEIGHT 6
#define TEST_MODEL_CLASSES 4

/* Writes a Caffe model that names a picture's colour into @folder: deploy.prototxt,
 * weights.caffemodel, labels.txt and model.ini. Its blobs are
 *
 *   data    [1, 3, TEST_MODEL_HEIGHT, TEST_MODEL_WIDTH], RGB in 0...1
 *   colour  the mean of each channel
 *   logits  @gain times those means, and then @gain / 2: red, green, blue and dark
 *   prob    their softmax */
void test_model_write (const gchar *folder, gfloat gain);

/* Writes a Caffe model with seeded weights and a model.ini, whose four scores change with any shift
 * of the picture. Its labels are north, east, south and west. */
void test_model_write_convolutional (const gchar *folder);

/* Writes an ONNX model of that input size whose output is its input, as the file @name. */
void test_model_write_onnx_identity (
    const gchar *folder, const gchar *name, gboolean channels_last);

/* Writes a NumPy array of floats. */
void test_model_write_array (const gchar *folder, const gchar *name, const gfloat *values,
    gint channels, gint height, gint width);

/* Writes the file @name; @size is -1 for a string. These all end the program on failure. */
void test_model_write_file (
    const gchar *folder, const gchar *name, gconstpointer data, gssize size);
