# SPDX-License-Identifier: LGPL-2.1-or-later
"""The GPU benchmark's peer: torchvision's nets on PyTorch and cuDNN, replaying a CUDA graph."""

import copy
import statistics
import warnings

import torch
import torchvision
from torch.fx.experimental.optimization import fuse
from torch.utils.flop_counter import FlopCounterMode

NETS = ("alexnet", "squeezenet1_1", "googlenet", "resnet50", "mobilenet_v2")
INPUT_SHAPE = (1, 3, 224, 224)

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False
torch.backends.cuda.matmul.allow_tf32 = False


def describe():
    return (
        f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}, "
        f"on {torch.cuda.get_device_name()}"
    )


def build(name):
    """The net with BatchNorm folded, and seeded weights that keep its activations near 1."""
    torch.manual_seed(0)
    options = {"aux_logits": False, "init_weights": False} if name == "googlenet" else {}
    net = torchvision.models.get_model(name, **options).eval()
    for part, module in net.named_modules():
        if isinstance(module, (torch.nn.Conv2d, torch.nn.Linear)):
            torch.nn.init.kaiming_normal_(module.weight)
        elif isinstance(module, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(module.bias, -0.1, 0.1)
            if part.endswith("bn3"):
                torch.nn.init.constant_(module.weight, 0.25)
    return fuse(net, inplace=True).requires_grad_(False)


def export(net, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(net, (torch.zeros(INPUT_SHAPE),), str(path), dynamo=False)


def count_flops(net):
    with FlopCounterMode(display=False) as counter:
        net(torch.zeros(INPUT_SHAPE))
    return counter.get_total_flops()


def count_weights(net):
    return sum(weights.numel() for weights in net.parameters())


def time_on_device(work, repeats):
    """The median milliseconds of one call, with the calls queued back to back."""
    times = []
    for _ in range(5):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / repeats)
    return statistics.median(times)


def capture(net, precision, shape=INPUT_SHAPE):
    """A call that replays the net as a CUDA graph."""
    net, image = copy.deepcopy(net).cuda(), torch.randn(shape, device="cuda")
    if precision == "fp16":
        net = net.half().to(memory_format=torch.channels_last)
        image = image.half().contiguous(memory_format=torch.channels_last)
    for _ in range(3):
        net(image)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        net(image)
    # The graph does not keep its weights and its input alive.
    return lambda _held=(net, image): graph.replay()


def time_net(net, precision):
    """Milliseconds of bare inference: no upload, no read-back and no wait for each result."""
    return time_on_device(capture(net, precision), 30)


def measure_flops_ceiling(precision):
    """Operations a second in a large matrix product."""
    side = 4096
    dtype = torch.float16 if precision == "fp16" else torch.float32
    matrix = torch.randn(side, side, device="cuda", dtype=dtype)
    return 2 * side**3 / time_on_device(lambda: matrix @ matrix, 5) * 1e3


def measure_bandwidth_ceiling():
    """Bytes a second, read and written, in a large copy."""
    source = torch.randn(1 << 27, device="cuda")
    target = torch.empty_like(source)
    return 2 * source.nbytes / time_on_device(lambda: target.copy_(source), 5) * 1e3
