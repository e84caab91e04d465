"""Models from presets and from config.json."""

import json
import re

import pytest
from conftest import ROOT

SAMPLES = ROOT.parent / "shared" / "samples" / "hf-config"
JOB = """\
topology: {kind: single-switch, hosts: 2}
jobs: {train: {kind: training, model: {config: config.json}}}
fidelity: flow
"""
SMALL = {"model_type": "qwen3_moe", "num_hidden_layers": 4, "hidden_size": 1000, "num_attention_heads": 10,
         "num_key_value_heads": 2, "head_dim": 50, "intermediate_size": 4000, "vocab_size": 500, "num_experts": 20,
         "num_experts_per_tok": 4, "moe_intermediate_size": 100, "mlp_only_layers": [0]}


def check(workspace, config, *options):
    (workspace.folder / "config.json").write_text(config if isinstance(config, str) else json.dumps(config))
    return workspace.fabricsim("check", workspace.write(JOB), *options)


def figures(done):
    """Billions of parameters, billions that are active, and a token's bytes of cache."""
    assert done.returncode == 0, done.stderr
    text = " ".join(done.stdout.replace("#", " ").split())
    found = re.search(r"([\d.]+) billion parameters(?: \(([\d.]+) active\))?.*? take (\d+) bytes", text)
    return tuple(float(figure or 0) for figure in found.groups())


# The first two figures are those in the models' names or papers, which count the embeddings among the active too.
@pytest.mark.parametrize("preset, sample, published", [
    ("deepseek-v3", "deepseek-ai--DeepSeek-V3", (671, 37, 70272)),
    ("qwen3-235b", "Qwen--Qwen3-235B-A22B", (235, 22, 192512)),
    ("mixtral-8x7b", "mistralai--Mixtral-8x7B-v0.1", (46.7, 12.9, 131072))])
def test_a_preset_has_its_published_size_and_runs_as_its_config_does(workspace, preset, sample, published):
    assert figures(check(workspace, SMALL, "--set", f"jobs.train.model={preset}")) == pytest.approx(published, rel=0.02)
    if not SAMPLES.is_dir():
        pytest.skip("the samples are not here")
    models = [preset, f"{{config: {SAMPLES / sample}_config.json}}"]
    workspace.run(JOB + f"designs: {{a: {{jobs: {{train: {{model: {models[0]}}}}}}}, "
                  f"b: {{jobs: {{train: {{model: {models[1]}}}}}}}}}", "--set", "jobs.train.parallel.ep=2")
    first, second = workspace.rows()
    assert first["step_us"] == second["step_us"] != ""


def test_a_config_is_read_and_other_keys_override_it(workspace):
    # Attention 4 x 1.2 M, a dense layer 12 M, experts 3 x 20 x 0.3 M, and the embeddings 1 M.
    assert figures(check(workspace, SMALL)) == (0.0358, 0.0214, 4 * 2 * 2 * 50 * 2)
    assert figures(check(workspace, SMALL, "--set", "jobs.train.model.experts=40"))[0] == 0.0538
    assert figures(check(workspace, "\ufeff" + json.dumps({"text_config": SMALL})))[0] == 0.0358


@pytest.mark.parametrize("change, words", [
    ({"model_type": "other"}, "model_type 'other' is not known"),
    ({"sliding_window": 128}, "sliding window is left out"),
    ({"decoder_sparse_step": 2}, "simulated as the first")])
def test_what_a_config_has_beyond_the_model_is_named(workspace, change, words):
    done = check(workspace, SMALL | change)
    assert done.returncode == 0 and words in done.stderr


@pytest.mark.parametrize("config, words", [
    ("{", "is not valid JSON"), ("[]", "has no num_hidden_layers"), ("[" * 100_000, "nested too deeply"),
    (SMALL | {"hidden_size": -1}, "hidden_size must be a whole number"),
    (SMALL | {"num_experts_per_tok": 21}, "up to 20"),
    (SMALL | {"num_experts": None, "moe_num_experts": 64}, "no count of experts that we know")], ids=range(6))
def test_a_bad_config_is_refused_with_its_cause(workspace, config, words):
    done = check(workspace, config)
    assert done.returncode == 2 and words in done.stderr and "model.config" in done.stderr


DISPATCH = """\
topology: {kind: rail, hosts: 2}
host: h800
jobs: {j: {kind: dispatch, model: {layers: 2, hidden: 512, experts: 16, top_k: 2}, tokens: 128, mode: latency}}
fidelity: flow
"""


def test_a_preset_replaces_dimensions_that_stood_alone(workspace):
    workspace.run(DISPATCH + "designs: {named: {jobs: {j: {model: deepseek-v3}}}}")
    # Each of 16 GPUs has 4 tokens for each of the other host's 128 experts, and a count.
    assert float(workspace.rows()[0]["bytes"]) == 16 * 128 * (4 * 7408 + 4)


@pytest.mark.parametrize("change, said", [
    ("faults.f={kind: loss, where: host*.gpu1, rate: 0.01%}", "many times too slow"),
    ("jobs.j.mode=throughput", "with few tokens it is too fast"), ("host.interconnect=pcie", "needs NVLink"),
    ("jobs.j.imbalance=9", "must be below 8")])
def test_a_dispatch_says_where_it_cannot_be_trusted(workspace, change, said):
    assert said in workspace.run(DISPATCH, "--set", change).stderr


def test_one_caveat_does_not_hide_another(workspace):
    (workspace.folder / "config.json").write_text(json.dumps(SMALL | {"sliding_window": 128}))
    said = workspace.run(DISPATCH, "--set", "jobs.j={model: {config: config.json}, mode: throughput}").stderr
    assert "sliding window" in said and "with few tokens" in said
