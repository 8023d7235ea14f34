/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The analysers in line, `flow`, `detect` and `classify`, with tiny generated models; and whole
 * pipelines. */
#pragma once

#include "tests/support/rig.h"

#define TEST_CHAIN_WIDTH 64
#define TEST_CHAIN_HEIGHT 48

/* A folder with a Caffe model of four classes. It is removed when the program ends. */
const gchar *test_chain_get_model (void);

/* A folder with the detector of colours, likewise. */
const gchar *test_chain_get_detector (void);

/* The description of the chain, with more properties for `flow`, and for both models. With no-block
 * only `classify` runs beside the stream. */
gchar *test_chain_new (const gchar *flow, const gchar *classify);

/* The chain in a rig that has started. */
TestRig *test_chain_start (const gchar *flow, const gchar *classify);

/* @count frames of the scene, from the first or from @start, as they leave an undisturbed chain. */
GPtrArray *test_chain_run_alone (guint count);
GPtrArray *test_chain_run_alone_from (guint start, guint count);

/* |ours - expected| / |expected| over the scores of the two frames: the larger of the classes' and
 * the objects', or only the classes'. */
gdouble test_chain_get_score_error (GstBuffer *ours, GstBuffer *expected);
gdouble test_chain_get_class_error (GstBuffer *ours, GstBuffer *expected);

/* Pushes those frames, and checks that the flow is identical and the scores within 1e-4. */
void test_chain_check (TestRig *rig, GPtrArray *expected);

GstElement *test_pipeline_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Waits for the end of the stream, and fails the test on an error or a stall. */
void test_pipeline_wait_for_end (GstElement *pipeline);
