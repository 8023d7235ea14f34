/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detectors' decoders, a row each: its name, and what it reads. Of two that fit a net equally
 * well, the first is chosen. The decoder NAME is ocl_NAME_decoder, in NAME.c. */
#pragma once

/* clang-format off */
#define OCL_DETECTOR_DECODERS(ROW) \
  ROW (yolox, "YOLOX") \
  ROW (yolov5, "YOLOv5, v6 and v7: boxes with objectness") \
  ROW (yolov8, "YOLOv8, YOLO11 and their like: boxes without objectness") \
  ROW (nanodet, "NanoDet and PicoDet") \
  ROW (yunet, "YuNet: faces with landmarks") \
  ROW (ssd, "SSD's DetectionOutput") \
  ROW (detr, "DETR and other set predictors") \
  ROW (boxes, "Corners and scores, decoded in the net")
/* clang-format on */
