#!/usr/bin/env python3
"""Checks exported models with ONNX's checker, and ONNX Runtime's outputs against `clcnn predict`.

Needs numpy, onnx and onnxruntime. Usage: scripts/check-onnx.py [--clcnn build/clcnn] [CASE...]
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

TOLERANCE = 1e-4
SAMPLES = 7
Json = dict[str, Any]

ACTIVATIONS: list[Json] = [
    *(
        {"activation": name}
        for name in [
            "linear",
            "relu",
            "gelu",
            "silu",
            "sigmoid",
            "tanh",
            "scaled_tanh",
            "softmax",
            "log",
            "sin",
            "gaussian",
            "steep_sigmoid",
            "bipolar_steep_sigmoid",
            "clipped_linear",
            "bipolar",
        ]
    ),
    {"activation": "leaky_relu", "slope": 0.2},
    {"activation": "scale", "factor": -1.5},
    {"activation": "threshold_relu", "threshold": 0.3},
    {"activation": "elliott", "slope": 2},
    {"activation": "elliott_symmetric", "slope": 3},
    {"activation": "step", "threshold": 0.1, "low": -2, "high": 3},
    {"activation": "ramp", "high_threshold": 0.7, "low_threshold": -0.4, "high": 2, "low": -1},
]


@dataclass
class Case:
    """A network, and the shape of its samples."""

    sample: list[int]
    layers: list[Json]
    normalize: str = "standardize"
    settings: Json = field(default_factory=lambda: {"loss": "squared_error"})


def layer(kind: str, **keys: object) -> Json:
    """`source` stands for the config's `from`, which Python reserves."""
    return {"type": kind, **{"from" if key == "source" else key: value for key, value in keys.items()}}


def cases() -> dict[str, Case]:
    """Return networks that together use every layer that can be exported."""
    names = [keys["activation"] for keys in ACTIVATIONS]
    dense = layer("dense", units=4)
    small = [layer("conv", filters=3, size=3, activation="tanh"), dense]
    return {
        "activations": Case(
            [1, 2, 3],
            [
                layer("dense", units=5, name="first"),
                *(
                    layer("activation", source="first", name=keys["activation"], **keys)
                    for keys in ACTIVATIONS
                ),
                layer("concat", source=names),
            ],
        ),
        "convolutions": Case(
            [3, 11, 14],
            [
                layer("conv", filters=6, size=[2, 4], padding="same", groups=3, activation="relu"),
                layer("conv", filters=4, size=3, stride=[2, 3], padding=2, dilation=[2, 1], bias=False),
                layer("conv", filters=3, size=2, connections=[[3, 0], [], [1, 1, 2]]),
                layer("conv", filters=2, size=4, stride=2, padding="same", activation="softmax"),
            ],
        ),
        "pools-and-branches": Case(
            [3, 9, 7],
            [
                layer("batchnorm", name="a"),
                layer("dropout", rate=0.5, activation="tanh", name="b"),
                layer("add", source=["a", "b"], name="sum"),
                layer("max_pool", size=3, stride=2, padding=1, name="max"),
                layer("avg_pool", source="sum", size=3, stride=2, padding=1, name="mean"),
                layer("subsample", source="sum", size=2, name="sub"),
                layer("concat", source=["max", "mean", "sub"]),
                layer("subsample", size=[2, 5]),
            ],
        ),
        "vectors": Case(
            [1, 4, 5],
            [
                layer("dense", units=12, bias=False),
                layer("batchnorm"),
                layer("conv", filters=12, size=1, groups=3),
                layer("conv", filters=4, size=2, input_shape=[2, 6]),
                layer("max_pool", size=2),
                layer("avg_pool", size="global"),
            ],
            "unit",
        ),
        "volumes": Case(
            [2, 3, 4, 4, 4],
            [
                layer("conv", filters=2, size=2),
                layer("conv", filters=3, size=2, padding=1, input_shape=[4, 3, 3, 3]),
                layer("max_pool", size=2, stride=1),
                layer("avg_pool", size=2),
            ],
        ),
        "clneural": Case([1, 8, 8], small, "clneural"),
        "clneural-unshifted": Case([1, 8, 8], small, "clneural_unshifted", {}),
        "views": Case(
            [3, 6, 7],
            [small[0], layer("dense", units=4, activation="softmax")],
            settings={"test_views": "mirror_shift"},
        ),
        "fp64": Case([1, 6, 7], small, settings={"precision": "fp64", "test_views": "mirror"}),
    }


def write_idx(path: Path, values: np.ndarray) -> None:
    """Write bytes as an IDX file."""
    header = struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape)
    path.write_bytes(header + values.astype(np.uint8).tobytes())


def disturb(path: Path, random: np.random.Generator) -> None:
    """Move every value of a safetensors file, so that no bias is zero and no variance is one."""
    content = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    values = np.frombuffer(content[start:], "<f8" if b'"F64"' in content[:start] else "<f4")
    path.write_bytes(
        content[:start] + (values + random.uniform(-0.2, 0.2, values.size)).astype(values.dtype).tobytes()
    )


def largest_error(clcnn: Path, case: Case, folder: Path) -> float:
    """Export a case, and return how far ONNX Runtime is from clcnn."""

    def run(command: str) -> list[Json]:
        done = subprocess.run(
            [clcnn, *command.split(), "--json"], cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    random = np.random.default_rng(1)
    samples = random.integers(0, 256, [SAMPLES, *case.sample])
    for part in ("train", "t10k"):
        write_idx(folder / f"{part}-images-idx3-ubyte", samples)
        write_idx(folder / f"{part}-labels-idx1-ubyte", np.arange(SAMPLES) % 2)
    np.savetxt(folder / "rows.csv", samples.reshape(SAMPLES, -1), "%d", ",")
    config = {"data": {"path": ".", "normalize": case.normalize}, "layers": case.layers, **case.settings}
    (folder / "config.json").write_text(json.dumps(config))

    run("train config.json --steps 0 -o first.txt")
    run("export first.txt -o weights.safetensors")
    disturb(folder / "weights.safetensors", random)
    run("train config.json --steps 0 --init weights.safetensors")
    run("export model.txt -o model.onnx")
    lines = run("predict model.txt rows.csv")

    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
    output = "probabilities" if "probabilities" in lines[0] else "outputs"
    expected = np.array([line[output] for line in lines])
    errors = []
    for count in (1, SAMPLES):
        (actual,) = session.run([output], {"input": samples[:count].astype(np.float32)})
        if actual.shape != expected[:count].shape:
            sys.exit(f"{output} has the shape {actual.shape}, not {expected[:count].shape}")
        errors.append(np.abs(actual - expected[:count]).max())
    return float(np.max(errors))


def main() -> int:
    """Check the named cases, or all of them."""
    known = cases()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clcnn", type=Path, default=Path("build/clcnn"))
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"any of: {', '.join(known)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    failed = False
    for name in arguments.names or known:
        with tempfile.TemporaryDirectory() as folder:
            error = largest_error(arguments.clcnn.resolve(), known[name], Path(folder))
        passed = error <= TOLERANCE  # false for NaN
        failed |= not passed
        print(f"{name:<20} {error:.1e}  {'ok' if passed else 'FAILED'}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
