/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What inference decides without a device: settings, best scores and its schedule. */
#include <math.h>

#include "ocl/inference/classification.h"
#include "ocl/inference/schedule.h"
#include "tests/ocl/inference/options.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

static gchar *root, *folder;

static void
setup (void)
{
  root = test_folder_new ();
  folder = g_build_filename (root, "mod\303\250le 1", NULL);
  g_mkdir_with_parents (folder, 0700);
}

static void
teardown (void)
{
  test_folder_remove (root);
  g_free (folder);
  g_free (root);
}

static OclSettings *
resolve (const gchar *model, const gchar *options)
{
  g_autoptr (GError) error = NULL;
  OclSettings *settings = test_resolve (folder, model, options, &error);

  ck_assert_no_error (error);
  return settings;
}

static void
check_path (const gchar *path, const gchar *name)
{
  g_autofree gchar *expected = g_build_filename (folder, name, NULL);

  ck_assert_pstr_eq (path, expected);
}

static const struct
{
  const gchar *written, *name;
} commented_paths[] = {
  { "a.txt  # in English ; and short", "a.txt" },
  { "a.txt\t; in English", "a.txt" },
  { "\"a #2.txt\" # in English", "a #2.txt" },
  { "a#2.txt", "a#2.txt" },
  { "set #1.txt", "set #1.txt" },
  { "set #1.txt # in English", "set #1.txt" },
};

START_TEST (a_comment_may_follow_a_value)
{
  g_autofree gchar *text =
      g_strdup_printf ("[model] # pets\nmodel-file=a.onnx\ntop-k=3 # enough\nlabels-file=%s\n",
          commented_paths[_i].written);

  test_model_write_file (folder, "set #1.txt", "cat\n", -1);
  test_model_write_file (folder, "model.ini", text, -1);
  g_autoptr (OclSettings) settings = resolve ("$", "");

  ck_assert_uint_eq (settings->top_k, 3);
  check_path (settings->labels_file, commented_paths[_i].name);
}
END_TEST

START_TEST (every_key_is_read_from_model_ini)
{
  test_model_write_file (folder, "model.ini",
      "[model]\nmodel-file=a.prototxt\nweights-file=sub/b\nlabels-file=/c\nmean=1, 2.5 ,-3\n"
      "scale=1/4\npreprocess=inception\nchannel-order=rgb\nresize-mode=letterbox\n"
      "input-size=30x20\noutput-name=fc/8\nsoftmax=off\nprecision=fp16\nbatch-size=3\ntop-k=7\n"
      "threshold=0.5\nattach-tensor=true\ninference-interval=9\ninference-region=roi\n"
      "roi-type=face\nno-block=yes\n",
      -1);
  g_autoptr (OclSettings) s = resolve (_i == 0 ? "$" : "$/model.ini", "");

  check_path (s->model_file, "a.prototxt");
  check_path (s->weights_file, "sub/b");
  ck_assert_str_eq (s->labels_file, "/c");
  ck_assert (s->mean.count == 3 && s->mean.values[1] == 2.5f && s->mean.values[2] == -3);
  ck_assert (s->scale.count == 1 && s->scale.values[0] == 0.25f);
  ck_assert (
      s->preprocess == OCL_PREPROCESS_INCEPTION && s->channel_order == OCL_CHANNEL_ORDER_RGB);
  ck_assert (s->resize_mode == OCL_RESIZE_LETTERBOX && s->softmax == OCL_SOFTMAX_OFF);
  ck_assert (s->input_size.width == 30 && s->input_size.height == 20);
  ck_assert_str_eq (s->output_name, "fc/8");
  ck_assert (s->precision == OCL_PRECISION_FP16 && s->batch_size == 3);
  ck_assert (s->top_k == 7 && s->threshold == 0.5f && s->attach_tensor && s->no_block);
  ck_assert (s->inference_interval == 9 && s->inference_region == OCL_INFERENCE_ROI);
  ck_assert_str_eq (s->roi_type[0], "face");
  ck_assert_ptr_null (s->roi_type[1]);
}
END_TEST

START_TEST (model_ini_is_read_as_people_save_it)
{
  static const gchar *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };
  gsize size = 0;
  g_autofree gchar *text = g_convert ("\357\273\277; mine\r\n[Model]\r\n  # too\r\n"
                                      "model-file = \"caf\303\251 net.onnx\"  \r\n"
                                      "labels-file=a\\new.txt\r\nchannel-order=BGR\r\n\r\n\r\n",
      -1, encodings[_i], "UTF-8", NULL, &size, NULL);

  test_model_write_file (folder, "model.ini", text, (gssize) size);
  g_autoptr (OclSettings) settings = resolve ("$", "");

  check_path (settings->model_file, "caf\303\251 net.onnx");
  check_path (settings->labels_file, "a\\new.txt");
  ck_assert_int_eq (settings->channel_order, OCL_CHANNEL_ORDER_BGR);
}
END_TEST

START_TEST (options_win_over_model_ini)
{
  test_model_write_file (folder, "model.ini",
      "[model]\nmodel-file=a.onnx\nlabels-file=l\nmean-file=m\nscale=2\nchannel-order=bgr\ntop-k="
      "1\n",
      -1);
  g_autoptr (OclSettings) plain = resolve ("$", "top-k=5|labels-file=|weights-file=w");
  g_autoptr (OclSettings) mean = resolve ("$", "mean=7");
  g_autoptr (OclSettings) preset = resolve ("$", "preprocess=imagenet");
  g_autofree gchar *from_here = g_canonicalize_filename ("w", NULL);

  ck_assert (plain->top_k == 5 && plain->labels_file == NULL && plain->scale.values[0] == 2);
  ck_assert_str_eq (plain->weights_file, from_here);
  check_path (plain->mean_file, "m");
  ck_assert (mean->mean_file == NULL && mean->mean.values[0] == 7 && mean->scale.count == 1);
  ck_assert (preset->mean_file == NULL && preset->scale.count == 0);
  ck_assert_int_eq (preset->channel_order, OCL_CHANNEL_ORDER_AUTO);
}
END_TEST

/* A row whose type or offset is wrong would spoil its own value or a neighbour's. */
START_TEST (every_default_reads_back_as_it_is_written)
{
  g_autoptr (OclSettings) defaults = ocl_settings_new (OCL_INFERENCE_CLASSIFY);
  g_autoptr (OclSettings) parsed = ocl_settings_new (OCL_INFERENCE_CLASSIFY);
  const OclSetting *setting;

  for (guint i = 0; (setting = ocl_settings_describe (defaults->task, i)) != NULL; i++) {
    g_autofree gchar *text = ocl_setting_format (setting, OCL_SETTINGS_FIELD (defaults, setting));

    ck_assert_msg (ocl_settings_parse (parsed, setting->name, text, OCL_ORIGIN_DEFAULT, NULL),
        "%s=%s", setting->name, text);
  }
  ck_assert_mem_eq (parsed, defaults, sizeof (OclSettings));
}
END_TEST

START_TEST (a_folder_without_model_ini_is_searched)
{
  static const gchar *const names[] = { "deploy.prototxt", "._deploy.prototxt", "solver.prototxt",
    "train_val.prototxt", "a.caffemodel", "labels.txt" };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    test_model_write_file (folder, names[i], "", 0);
  g_autoptr (OclSettings) found = resolve ("$", "");

  check_path (found->model_file, "deploy.prototxt");
  check_path (found->weights_file, "a.caffemodel");
  check_path (found->labels_file, "labels.txt");

  test_model_write_file (folder, "b.caffemodel", "", 0);
  ck_assert_ptr_null (test_resolve (folder, "$", "", &error));
  ck_assert_error_says (error, "a.caffemodel, b.caffemodel. Set weights-file");
  g_autoptr (OclSettings) chosen = resolve ("$", "weights-file=$/b.caffemodel");
  check_path (chosen->weights_file, "b.caffemodel");
}
END_TEST

static const struct
{
  const gchar *ini, *model, *options, *says;
} mistakes[] = {
  { NULL, "", "", "Set model-file" },
  { NULL, "$", "", "holds no .prototxt or .onnx file" },
  { NULL, "$/other.ini", "", "other.ini" },
  { NULL, "a.onnx", "mean=1,2", "mean cannot be \"1,2\"" },
  { NULL, "a.onnx", "mean=1,2,3,4", "one number or three" },
  { NULL, "a.onnx", "mean=1,,3", "mean cannot" },
  { NULL, "a.onnx", "mean=nan", "mean cannot" },
  { NULL, "a.onnx", "mean=1e39", "mean cannot" },
  { NULL, "a.onnx", "scale=0", "not zero" },
  { NULL, "a.onnx", "scale=1/0", "scale cannot" },
  { NULL, "a.onnx", "input-size=224", "such as 224x224" },
  { NULL, "a.onnx", "input-size=0x5", "input-size cannot" },
  { NULL, "a.onnx", "mean=1|mean-file=m", "Both mean and mean-file" },
  { "[model]\nmodel_file=a", "$", "", "model.ini: There is no setting \"model_file\"" },
  { "[model]\nsoftmax=maybe", "$", "", "one of auto, on, off" },
  { "[model]\ntop-k=-1", "$", "", "from 0 to 65535" },
  { "[model]\ninference-interval=0", "$", "", "from 1 to" },
  { "[model]\nno-block=2", "$", "", "true or false" },
  { "[model]\nmean=1\nmean-file=m", "$", "", "Both mean and mean-file" },
  { "[net]\nmean=1", "$", "", "groups are [net]" },
  { "mean=1", "$", "", "the line [model]" },
  { "[model]\nnonsense", "$", "", "nonsense" },
  { "[model]\nmean=1", "$", "", "that names a model-file" },
};

START_TEST (mistakes_are_named)
{
  g_autoptr (GError) error = NULL;

  if (mistakes[_i].ini != NULL)
    test_model_write_file (folder, "model.ini", mistakes[_i].ini, -1);
  ck_assert_ptr_null (test_resolve (folder, mistakes[_i].model, mistakes[_i].options, &error));
  ck_assert_error_says (error, mistakes[_i].says);
}
END_TEST

static void
check_best (guint top_k, gfloat threshold, const gchar *expected)
{
  const gfloat scores[] = { NAN, 0.5f, -2, 0.75f, 0.5f, 0.1f };
  OclScore best[8];
  gchar found[9] = "";
  guint count = ocl_scores_select (scores, G_N_ELEMENTS (scores), top_k, threshold, best);

  for (guint i = 0; i < count; i++)
    found[i] = (gchar) ('0' + best[i].index);
  ck_assert_str_eq (found, expected);
}

START_TEST (the_best_scores_come_first)
{
  check_best (8, 0, "314520");
  check_best (2, 0, "31");
  check_best (8, 0.5f, "314");
  check_best (8, -1, "3145");
  check_best (0, 0, "");
}
END_TEST

START_TEST (softmax_takes_large_logits)
{
  gfloat values[] = { 1000, 1000 + logf (3), -1000 };

  ocl_scores_softmax (values, values, 3);
  ck_assert_float_eq_tol (values[0], 0.25f, 1e-4f);
  ck_assert_float_eq_tol (values[1], 0.75f, 1e-4f);
  ck_assert_float_eq (values[2], 0);
}
END_TEST

/* Results whose one class is the left edge of the box that was classified. Frees @job. */
static void
complete (OclSchedule *schedule, GArray *job)
{
  g_autoptr (GPtrArray) results =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_classification_unref);

  for (guint i = 0; i < job->len; i++) {
    OclClassification *result = ocl_classification_new (1, NULL);

    result->classes[0].index = g_array_index (job, OclRect, i).x;
    g_ptr_array_add (results, result);
  }
  ocl_schedule_complete_job (schedule, results);
  g_array_unref (job);
}

/* @expected has "class@age" for each region. */
static void
check_results (OclSchedule *schedule, guint count, const gchar *expected)
{
  g_autoptr (GString) found = g_string_new (NULL);

  for (guint i = 0; i < count; i++) {
    OclScheduledResult newest = ocl_schedule_get_result (schedule, i);
    const OclClassification *result = (const OclClassification *) newest.result;

    if (result == NULL)
      g_string_append (found, "none ");
    else
      g_string_append_printf (found, "%u@%u ", result->classes[0].index, newest.age);
  }
  ck_assert_str_eq (g_strchomp (found->str), expected);
}

static void
check_frame (OclSchedule *schedule, const OclRoi rois[2], const gchar *expected)
{
  ocl_schedule_advance (schedule, rois, 2, 0);

  GArray *job = ocl_schedule_take_job (schedule, 4);

  if (job != NULL)
    complete (schedule, job);
  check_results (schedule, 2, expected);
}

#define AT(x, ...) \
  { \
    { (x), 0, 20, 20 }, __VA_ARGS__ \
  }
#define PAIR(...) ((const OclRoi[2]){ __VA_ARGS__ })

START_TEST (classes_follow_ids_between_rounds)
{
  g_autoptr (OclSchedule) schedule = ocl_schedule_new ();

  check_frame (schedule, PAIR (AT (0, .id = 1), AT (100, .id = 2)), "0@0 100@0");
  check_frame (schedule, PAIR (AT (110, .id = 2), AT (10, .id = 1)), "100@1 0@1");
  /* A new id is a new thing, and so is an old id far away, unless a tracker vouches for it. */
  check_frame (schedule, PAIR (AT (11, .id = 3), AT (300, .id = 2)), "11@0 300@0");
  check_frame (schedule, PAIR (AT (200, .id = 1, .is_tracked = TRUE), AT (12, .id = 3, .type = 9)),
      "0@3 12@0");
  check_frame (schedule, PAIR (AT (201, .id = 1), AT (13, .id = 3, .type = 9)), "201@0 13@0");
}
END_TEST

START_TEST (classes_follow_boxes_without_ids)
{
  g_autoptr (OclSchedule) schedule = ocl_schedule_new ();

  check_frame (schedule, PAIR (AT (0), AT (30)), "0@0 30@0");
  check_frame (schedule, PAIR (AT (32), AT (2)), "30@1 0@1");
  check_frame (schedule, PAIR (AT (4), AT (45)), "0@2 45@0");
}
END_TEST

START_TEST (a_late_result_has_its_own_frames_age)
{
  g_autoptr (OclSchedule) schedule = ocl_schedule_new ();

  ocl_schedule_advance (schedule, PAIR (AT (0, .id = 1), AT (50, .id = 2)), 2, 700);
  GArray *job = ocl_schedule_take_job (schedule, 1);
  ocl_schedule_advance (schedule, PAIR (AT (1, .id = 1), AT (51, .id = 2)), 2, 800);
  check_results (schedule, 2, "none none");
  if (_i == 1)
    ocl_schedule_reset (schedule);
  ocl_schedule_advance (schedule, PAIR (AT (52, .id = 2), AT (90, .id = 3)), 2, 900);
  complete (schedule, job);
  check_results (schedule, 2, _i == 1 ? "none none" : "50@2 none");
  ck_assert_uint_eq (ocl_schedule_get_result (schedule, 0).timestamp, _i == 1 ? 0 : 700);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("settings");

  tcase_add_checked_fixture (cases, setup, teardown);
  tcase_add_loop_test (cases, a_comment_may_follow_a_value, 0, G_N_ELEMENTS (commented_paths));
  tcase_add_loop_test (cases, every_key_is_read_from_model_ini, 0, 2);
  tcase_add_loop_test (cases, model_ini_is_read_as_people_save_it, 0, 3);
  tcase_add_test (cases, options_win_over_model_ini);
  tcase_add_test (cases, every_default_reads_back_as_it_is_written);
  tcase_add_test (cases, a_folder_without_model_ini_is_searched);
  tcase_add_loop_test (cases, mistakes_are_named, 0, G_N_ELEMENTS (mistakes));
  tcase_add_test (cases, the_best_scores_come_first);
  tcase_add_test (cases, softmax_takes_large_logits);
  tcase_add_test (cases, classes_follow_ids_between_rounds);
  tcase_add_test (cases, classes_follow_boxes_without_ids);
  tcase_add_loop_test (cases, a_late_result_has_its_own_frames_age, 0, 2);
  return test_run ("settings", cases);
}
