import copy
import os

import pytest
import torch

from spanloop.model.hardware import usable_cores
from spanloop.model.inference import predict
from tests.model.examples import joined, trips


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "3200000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cores_are_limited_by_affinity_and_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert usable_cores(tmp_path) == cores


def assert_agrees_with_cpu_in_fp32(model):
    reference = copy.deepcopy(model)
    reference.move_to(torch.device("cpu"))
    reference.in_bfloat16 = reference.in_int8 = False
    assert reference.device_name == "cpu, fp32"
    texts = [example.text for example in [*trips(), joined(trips(40))]]
    for ours, expected in zip(predict(model, texts), predict(reference, texts), strict=True):
        sure = {one.span: one.confidence for one in expected.suggestions if one.confidence > 0.8}
        found = {one.span: one.confidence for one in ours.suggestions if one.span in sure}
        assert sure
        assert found == pytest.approx(sure, abs=0.05)


def test_the_chosen_precision_agrees_with_fp32(trained):
    assert_agrees_with_cpu_in_fp32(trained)


@pytest.mark.gpu
def test_a_model_trained_and_run_on_the_gpu_agrees_with_the_cpu(trained):
    assert trained.head.is_cuda
    assert_agrees_with_cpu_in_fp32(trained)
