from pathlib import Path

import hydra
import pytest
from helpers import REPOSITORY, compose, quick, refusal, write

import islands
from islands.config.catalogue import GROUPS, Catalogue
from islands.errors import BadInput


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mutation.rat=0.1", "Did you mean mutation.rate?"),
        ("+mutation.rat=0.1", "Did you mean mutation.rate?"),
        ("mutaton.rate=0.1", "Did you mean mutation.rate?"),
        ("popluation=3", "Did you mean population?"),
        ("stop.evals=3", "Did you mean stop.evaluations?"),
        ("problem=sentance", "Did you mean sentence?"),
        ("problem=../config", "There is no problem="),
        ("problem=sphere algorithm=de mutation.rate=0.1", "not used by algorithm=de"),
        ("algorithm=random selection=rank", "not used by algorithm=random"),
        ("problem=onemax mutation.radius=2", "mutation=bit_flip has no key mutation.radius"),
        ("runtime=local runtime.actors=2", "runtime=local has no key"),
        ("mutation._target_=os.system", "has no key"),
        ("mutation.rate=1.5", "less than or equal to 1"),
        ("mutation.rate=nan", "finite"),
        ("mutation.rate=0.1,0.2", "islands sweep"),
        ("mutation.rate.x=1", "There is no key"),
        ("mutation.radius=1.5", "integer"),
        ("islands=0", "greater than or equal to 1"),
        ("islands=true", "should be a number"),
        ("islands=1e9", "less than or equal to 10000"),
        ("population=1e9", "the limit is"),
        ("seed=-1", "seed=-1"),
        ("seed=${nothing}", "cannot be resolved"),
        ("mutation=gaussian", "works on real numbers"),
        ("problem=sphere algorithm=meta mutation=chromosomal", "works on chromosomes"),
        ("problem=onemax algorithm=de", "are bit strings"),
        ("problem=sphere mutation=bit_flip", "works on bit strings"),
        ("problem=sphere population=3", "at least 4"),
        ("problem=trap problem.dimension=9", "multiple"),
        ("problem.text=", "1 to"),
        ("selection.keep=26", "more than population"),
        ("migration.size=26", "more than population"),
        ("migration.leave=worst", "'random' or 'record'"),
        ("topology=custom", "topology.edges must be given"),
        ("topology=custom topology.edges=[[0,4]]", "numbered 0 to 3"),
        ("topology=custom topology.edges=" + "[" * 5000, "nested"),
        ("island.4.population=9", "no island.4"),
        ("island.0.seed=9", "cannot differ"),
        ("island.0.mutation.rat=0.1", "Did you mean mutation.rate?"),
        ("initial=[SHORT]", "36 characters"),
        ("stop.generations=null stop.target=null", "Nothing would stop"),
        ("tracking.uri=./mlruns", "not a store"),
        ("sentence", "not KEY=VALUE"),
        ("--config-dir nowhere", "does not exist"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_gets_one_message_before_anything_starts(capfd, arguments, message):
    assert message in refusal(capfd, "run", *arguments.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "text",
    ["ONE, TWO", "Ça va, Zoë?", "${oc.env:HOME}", "a=b", "[x]", "123", "null", "???", "it's"],
)
def test_a_users_text_stays_text(text):
    config = compose(f"problem.text={text}", "mutation.radius=${islands}")
    assert config.settings["problem.text"] == text and config.settings["mutation.radius"] == 4
    assert quick({"problem.text": text, "initial": [text]}).best == text
    write("conf/experiment/again.yaml", config.as_yaml())
    assert compose("experiment=again", config_dir="conf").settings == config.settings


def test_hydras_quotes_and_escapes_are_understood():
    for typed in ("'A, B'", '"A, B"', "A\\, B"):
        assert compose(f"problem.text={typed}").settings["problem.text"] == "A, B"


def test_counts_may_be_written_with_an_exponent():
    spec = compose("stop.evaluations=1e6", "seed=1e3").spec
    assert (spec.stop.evaluations, spec.seed) == (1_000_000, 1000)


def test_a_given_budget_replaces_the_default_but_not_the_target():
    stop = compose("stop.seconds=3").spec.stop
    assert (stop.generations, stop.seconds, stop.target) == (None, 3, 0)


def test_setting_an_operator_selects_the_generational_algorithm_and_says_so():
    config = compose("problem=sphere", "mutation.radius=0.3")
    assert config.settings["algorithm"] == "generational" and "mutation.radius" in config.notices[0]


def test_one_operators_values_do_not_leak_into_another():
    settings = compose("problem=trees", "mutation=polynomial").settings
    assert settings["mutation.rate"] is None and "mutation.radius" not in settings
    assert not any(key.startswith("mutation") for key in compose("problem=sphere").settings)


def test_the_stored_config_gives_the_same_run():
    config = compose("island.1.selection=rank", "island.2.algorithm=random", "seed=4")
    write("conf/experiment/again.yaml", config.as_yaml())
    again = compose("experiment=again", config_dir="conf")
    assert (again.settings, again.island_settings) == (config.settings, config.island_settings)


def test_a_preset_lies_under_the_users_overrides():
    assert compose("experiment=trees_original").settings["islands"] == 1
    settings = compose("experiment=trees_original", "islands=3").settings
    assert (settings["problem"], settings["islands"]) == ("trees", 3)


def test_python_takes_nested_mappings():
    nested = quick({"mutation": {"rate": 0.1}, "island": {0: {"mutation": {"radius": 1}}}})
    flat = quick({"mutation.rate": 0.1, "island.0.mutation.radius": 1})
    assert nested.fingerprint == flat.fingerprint != quick().fingerprint


def test_a_users_file_may_build_on_a_built_in_one():
    write("mön dir/problem/hello.yaml", "defaults:\n  - sentence\n  - _self_\ntext: HELLO\n")
    config = {"problem": "hello", "runtime": "local", "tracking": "none"}
    assert islands.run(config, config_dir="mön dir").best == "HELLO"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("step", "", "name of a built-in"),
        ("mine", "a: [", "cannot be composed"),
        ("mine", "rate: 1", "_target_"),
        ("mine", "_target_: nowhere.Thing", "cannot load"),
        ("mine", "_target_: islands.operators.mutation.Step\nradios: 1", "Did you mean radius"),
    ],
)
def test_a_users_broken_file_is_explained(name, content, message):
    write(f"conf/mutation/{name}.yaml", content)
    with pytest.raises(BadInput, match=message):
        compose(f"mutation={name}", config_dir="conf")


def test_it_works_inside_another_hydra_application(tmp_path):
    write("theirs/app.yaml", "answer: 42")
    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.3"):
        write("conf/topology/mine.yaml", "_target_: islands.archipelago.topology.Ring")
        assert compose("topology=mine", config_dir="conf").settings["topology"] == "mine"
        assert hydra.compose("app").answer == 42


def test_the_reference_names_every_option():
    reference = "".join(page.read_text() for page in (REPOSITORY / "docs").glob("*.md"))
    options = [f"{group}={option}" for group in GROUPS for option in Catalogue().options(group)]
    assert [option for option in options if option not in reference] == []


def test_lists_of_paths_and_functions_need_no_inner_quotes():
    write("größe 1.py", "def f(x): return 0\ndef g(x): return 0")
    problem = ["problem=function", "problem.target=größe 1.py:f", "problem.space=[[0,1]]"]
    lists = ["problem.files=[größe 1.py]", "problem.constraints=[größe 1.py:f, größe 1.py:g]"]
    settings = compose(*problem, *lists).settings
    assert settings["problem.files"] == ["größe 1.py"] and len(settings["problem.constraints"]) == 2
