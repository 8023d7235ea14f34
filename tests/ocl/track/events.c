/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Zones and lines, and the events of made-up walks among them. */
#include "ocl/track/monitor.h"
#include "tests/support/suite.h"

#include <math.h>

#define STEP G_GUINT64_CONSTANT (100000000)
#define SIZE 60

static OclMonitor *monitor;
static GString *heard;
static guint64 now, time_in_zone;

static void
hear (const OclEvent *event, gpointer unused)
{
  static const gchar *const kinds[] = { "appear", "leave", "enter", "exit", "cross", "stop",
    "move" };

  g_string_append_printf (heard, "%s%s", heard->len > 0 ? " " : "", kinds[event->kind]);
  if (event->place != NULL)
    g_string_append_printf (heard, ":%s", event->place);
  if (event->side != 0)
    g_string_append (heard, event->side > 0 ? ":right" : ":left");
  if (event->kind == OCL_EVENT_EXIT)
    time_in_zone = event->duration;
}

static void
set_up (void)
{
  monitor = ocl_monitor_new (hear, NULL);
  heard = g_string_new (NULL);
}

static void
tear_down (void)
{
  ocl_monitor_free (monitor);
  g_string_free (heard, TRUE);
}

#define expect(events) \
  G_STMT_START \
  { \
    ck_assert_str_eq (heard->str, events); \
    g_string_truncate (heard, 0); \
  } \
  G_STMT_END

static void
set_places (OclPlaceKind kind, const gchar *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) places = ocl_places_parse (kind, text, 800, 600, &error);

  ck_assert_no_error (error);
  ocl_monitor_set_places (monitor, kind, places);
}

static void
show (const OclSighting *sighting, gboolean is_hidden)
{
  ocl_monitor_begin_frame (monitor, now += STEP, &(OclMonitorParams){ 30 * STEP, 20 * STEP });
  if (sighting != NULL)
    ocl_monitor_see (monitor, sighting);
  if (is_hidden)
    ocl_monitor_keep (monitor, 0, 1);
  ocl_monitor_end_frame (monitor);
}

static void
step_to (gfloat x, gfloat y)
{
  show (&(OclSighting){ 1, .position = { x, y }, .size = SIZE, .is_managed = TRUE }, FALSE);
}

static void
hover (gfloat x, gfloat y)
{
  for (gint i = 0; i < 200; i++)
    step_to (x + SIZE / 4.0f * sinf ((gfloat) i), y);
}

START_TEST (mistakes_are_pointed_at)
{
  static const struct
  {
    OclPlaceKind kind;
    const gchar *text, *says, *mark;
  } cases[] = {
    { OCL_PLACE_ZONE, "1,1 9,1 9,9", "a name and a colon", ": >>>1,1" },
    { OCL_PLACE_ZONE, "tür:1,1 9,x 9,9", "character 11, in the zone \"tür\"", "9,>>>x" },
    { OCL_PLACE_ZONE, "a:1,1 9 9,9", "a comma", "9>>> 9,9" },
    { OCL_PLACE_ZONE, "a:1,1,9,1,9,9", "a space", "1,1>>>,9" },
    { OCL_PLACE_ZONE, "a:1,1 9,9;b:", "needs 3 points and has 2", "9,9>>>;b" },
    { OCL_PLACE_ZONE, "a:1,1 5,5 9,9", "no area", "a:>>>1,1" },
    { OCL_PLACE_ZONE, "a:0,0 9,9 9,0 0,9", "point 3 crosses that from point 1", ">>>9,0" },
    { OCL_PLACE_ZONE, "a:0,0 9%,9% 9%,0 0,9%", "crosses", ">>>9%,0" },
    { OCL_PLACE_ZONE, "a:nan,1 9,1 9,9", "a number must", ">>>nan" },
    { OCL_PLACE_ZONE, "a:1,1 99999999,1 9,9", "at most", ">>>9999" },
    { OCL_PLACE_LINE, "a:1,1 9,9;a:2,2 3,3", "same name", ";>>>a" },
    { OCL_PLACE_LINE, "a:1,1 9,9 5,5", "only 2 points", ">>>5,5" },
    { OCL_PLACE_LINE, "a:1,1 1,1", "lines is wrong", "1,1 >>>1,1" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;

    ck_assert_ptr_null (ocl_places_parse (cases[i].kind, cases[i].text, 0, 0, &error));
    ck_assert_error_says (error, cases[i].says);
    ck_assert_error_says (error, cases[i].mark);
  }
}
END_TEST

START_TEST (a_hollow_zone_in_shares)
{
  set_places (
      OCL_PLACE_ZONE, " the yard : 0,0 50%,0 50%,50% 300,300 300,100 100,100 100,300 0,300 0,0; ");

  const OclPlace *zone = (OclPlace *) ocl_monitor_get_places (monitor, OCL_PLACE_ZONE)->data;

  ck_assert_str_eq (zone->name, "the yard");
  ck_assert_float_eq (ocl_place_get_depth (zone, (OclPoint){ 390, 200 }), 10);
  ck_assert_float_eq (ocl_place_get_depth (zone, (OclPoint){ 50, 100 }), 50);
  ck_assert_float_eq (ocl_place_get_depth (zone, (OclPoint){ 120, 200 }), -20);
}
END_TEST

START_TEST (only_the_segment_counts)
{
  set_places (OCL_PLACE_LINE, "gate:400,100 400,300");
  step_to (300, 200);
  step_to (400, 200);
  expect ("appear");
  for (gint i = 0; i < 10; i++)
    step_to (401, 200);
  expect ("cross:gate:left");
  step_to (500, 400);
  step_to (300, 400);
  step_to (300, 200);
  expect ("");
  step_to (500, 200);
  step_to (300, 200);
  expect ("cross:gate:left cross:gate:right");
}
END_TEST

START_TEST (hovering_counts_once)
{
  set_places (OCL_PLACE_LINE, "gate:400,600 400,0");
  set_places (OCL_PLACE_ZONE, "yard:400,0 800,0 800,600 400,600");
  step_to (300, 200);
  hover (400, 200);
  step_to (500, 200);
  expect ("appear enter:yard cross:gate:right");
  hover (400, 200);
  show (NULL, FALSE);
  expect ("exit:yard cross:gate:left leave");

  /* A box that overshoots for a frame where its object turns has crossed nothing. */
  for (gint i = 0; i < 21; i++)
    step_to (405 - 6 * (gfloat) ABS (i - 10) - (i != 10 ? 4 : 0), 200);
  expect ("appear");
}
END_TEST

START_TEST (a_short_track_crosses_when_it_ends)
{
  set_places (OCL_PLACE_LINE, "gate:400,600 400,0");
  step_to (390, 200);
  step_to (410, 200);
  show (NULL, FALSE);
  expect ("appear cross:gate:right leave");
}
END_TEST

START_TEST (time_in_a_zone_ends_with_the_last_sight)
{
  set_places (OCL_PLACE_ZONE, "door:400,0 800,0 800,600 400,600");
  step_to (500, 200);
  step_to (500, 200);
  show (NULL, FALSE);
  expect ("appear enter:door exit:door leave");
  ck_assert_uint_eq (time_in_zone, STEP);

  /* The smoothed position is still outside when this one vanishes. */
  step_to (390, 200);
  step_to (405, 200);
  expect ("appear");
  show (NULL, FALSE);
  expect ("enter:door exit:door leave");
  ck_assert_uint_eq (time_in_zone, 0);
}
END_TEST

START_TEST (a_hidden_object_stays_and_may_cross)
{
  set_places (OCL_PLACE_LINE, "gate:400,600 400,0");
  step_to (300, 200);
  for (gint i = 0; i < 1000; i++)
    show (NULL, TRUE);
  step_to (500, 200);
  expect ("appear cross:gate:right");
}
END_TEST

START_TEST (places_change_under_an_object)
{
  set_places (OCL_PLACE_LINE, "gate:400,600 400,0");
  set_places (OCL_PLACE_ZONE, "a:0,0 800,0 800,600 0,600");
  step_to (300, 200);
  step_to (500, 200);
  expect ("appear enter:a cross:gate:right");

  set_places (OCL_PLACE_LINE, "new:0,0 9,9;gate:700,600 700,0");
  set_places (OCL_PLACE_ZONE, "b:450,0 800,0 800,600 450,600;a:0,0 700,0 700,600 0,600");
  step_to (500, 200);
  expect ("enter:b");
  ck_assert_int_eq (
      ((OclCount *) ocl_monitor_get_counts (monitor, OCL_PLACE_LINE, 1)->data)->right, 1);
  set_places (OCL_PLACE_ZONE, "a:0,0 100,0 100,600 0,600");
  step_to (500, 200);
  expect ("exit:b exit:a");
}
END_TEST

START_TEST (a_parked_car_of_another_tracker_is_silent)
{
  OclSighting car = { 1, .position = { 400, 200 }, .size = SIZE };

  set_places (OCL_PLACE_LINE, "gate:400,600 400,0");
  for (gint i = 0; i < 100000; i++) {
    car.position.x = 400 + 5 * sinf ((gfloat) i);
    show (i % 50 < 25 ? &car : NULL, FALSE);
  }
  expect ("appear stop");
  car.position.x = 300;
  show (&car, FALSE);
  for (gint i = 0; i < 30; i++)
    show (NULL, FALSE);
  expect ("move");
  show (NULL, FALSE);
  expect ("leave");
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("events");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, mistakes_are_pointed_at);
  tcase_add_test (cases, a_hollow_zone_in_shares);
  tcase_add_test (cases, only_the_segment_counts);
  tcase_add_test (cases, hovering_counts_once);
  tcase_add_test (cases, a_short_track_crosses_when_it_ends);
  tcase_add_test (cases, time_in_a_zone_ends_with_the_last_sight);
  tcase_add_test (cases, a_hidden_object_stays_and_may_cross);
  tcase_add_test (cases, places_change_under_an_object);
  tcase_add_test (cases, a_parked_car_of_another_tracker_is_silent);
  return test_run ("events", cases);
}
