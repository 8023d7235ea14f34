/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detectors whose results are known: stand-ins with any outputs, and one that really looks. */
#pragma once

#include <glib.h>

/* An ONNX model whose outputs are the same for every picture.
 *
 * @ports are words such as "images:1x3x64x96", the inputs and then after a ">" the outputs.
 * @values has a part for each output, with ";" between them. Its words are numbers, which fill
 * consecutive elements, and these: "@N" goes to element N, "/N" makes each step N elements, and
 * "=X" sets all elements to X. The rest are 0.
 *
 * The last value of each further input is added to the first element of the first output. */
typedef struct
{
  const gchar *ports, *values;
  const gchar *metadata; /* words such as "task=detect", or NULL */
  /* NULL, or a letter for each output, which then is a part of one output, joined along axis 1. A
   * part ends in a sigmoid for "s", and is multiplied by a stride of 8 for "x". */
  const gchar *parts;
} TestStandIn;

/* Writes it as model.onnx. */
void test_detector_write_stand_in (const gchar *folder, const TestStandIn *model);

#define TEST_DETECTOR_WIDTH 96
#define TEST_DETECTOR_HEIGHT 64

/* Writes model.onnx and labels.txt of a detector with the classes red, green and blue. For each, it
 * gives the one box around all pixels in which that channel is above 190. The score is from 0.5 to
 * 1, and rises with the channel's mean. */
void test_detector_write_colours (const gchar *folder);
