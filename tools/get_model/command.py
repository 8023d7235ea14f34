# SPDX-License-Identifier: LGPL-2.1-or-later
"""Download a trained model for caffeclassify or visiondetect, and print its folder.

Models come from huggingface.co (or $HF_ENDPOINT), and are kept in the user's cache. Later runs need
no network.

  resnet50              an ImageNet classifier (the default)
  resnet18              a less accurate one, at under half the size and time
  detector              DETR, which finds people, vehicles and COCO's other objects
  OWNER/NAME            a repository on the hub that has an ONNX file
  OWNER/NAME/FILE.onnx  one of several ONNX files there

  gst-launch-1.0 ... ! caffeclassify model-file="$(gst-oclvision-get-model)" ! ...
  gst-launch-1.0 ... ! visiondetect model-file="$(gst-oclvision-get-model detector)" ! ...
"""

import argparse
import sys
from collections.abc import Sequence

from . import builtin, hub, repository


def main(arguments: Sequence[str]) -> int:
    """Run the command."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", default=builtin.DEFAULT_MODEL, help="one of the above")
    name = parser.parse_args(arguments).model
    request = repository.REQUEST.fullmatch(name)
    if not request and name not in builtin.MODELS:
        parser.error(f"{name!r} is none of {', '.join(builtin.MODELS)} and OWNER/NAME")
    try:
        print(repository.get(request[1], request[2]) if request else builtin.get(name))
    except hub.DownloadError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        remedy = "Set XDG_CACHE_HOME to a writable folder with room for it."
        print(f"{parser.prog}: cannot store the model: {error}. {remedy}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
