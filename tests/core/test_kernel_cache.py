"""Each test runs a copy of the package, whose kernels have not been compiled."""

import shutil
from pathlib import Path

import pytest
from helpers import REPOSITORY, python, read_only, write

pytestmark = pytest.mark.slow
DRAW = """
    from islands.core.streams import spawn
    from islands.spaces.box import Box, _sample
    print(Box([0], [1]).sample(1, spawn(0))[0, 0], sum(_sample.stats.cache_hits.values()))
"""


@pytest.fixture
def env(tmp_path):
    for name in ("islands", "conf"):
        shutil.copytree(REPOSITORY / name, f"site/{name}", ignore=shutil.ignore_patterns("__py*"))
    for name in ("home", "t"):
        Path(name).mkdir()
    folders = {"PYTHONPATH": "site", "HOME": "home", "TMPDIR": "t"}
    unset = {"NUMBA_CACHE_DIR": ""}
    return unset | {name: str(tmp_path / folder) for name, folder in folders.items()}


@pytest.fixture(autouse=True)
def folders_follow_the_home(monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)


def test_a_kernel_is_compiled_again_when_only_a_helper_in_another_file_has_changed(env):
    first, hits = python(DRAW, env=env).split()
    assert hits == "0" and python(DRAW, env=env).split() == [first, "1"]
    streams = Path("site/islands/core/streams.py")
    write(streams, streams.read_text().replace("* 2.0**-53", "* 2.0**-54"))
    assert float(python(DRAW, env=env).split()[0]) == float(first) / 2


def test_a_kernel_is_compiled_again_when_the_type_of_an_argument_has_moved(env):
    script = "from islands.core.ordering import first; from {} import Pair; print(first(Pair(1)))"
    ordering = Path("site/islands/core/ordering.py")
    write(ordering, ordering.read_text() + "@kernel\ndef first(pair): return pair[0]")
    home = write("site/old.py", "import collections; Pair = collections.namedtuple('Pair', 'a')")
    assert python(script.format("old"), env=env).strip() == "1"
    home.rename("site/new.py")
    assert python(script.format("new"), env=env).strip() == "1"


def test_a_read_only_install_with_no_writable_home_runs_and_compiles_once(env):
    prefix = read_only(env["PYTHONPATH"], env["HOME"])
    assert [python(DRAW, prefix=prefix, env=env).split()[1] for _ in range(2)] == ["0", "1"]


def test_the_actors_of_a_read_only_install_find_the_kernels_and_the_fonts(env):
    script = """
        import islands

        def misses(x):
            import matplotlib, os
            from islands.core.ordering import to_scores
            to_scores(x, 1.0)
            assert to_scores.stats.cache_path.startswith(os.environ["HOME"])
            assert matplotlib.get_cachedir().startswith(os.environ["HOME"])
            return len(to_scores.stats.cache_misses)

        config = {"algorithm": "random", "runtime.actors": 1}
        result = islands.maximize(misses, [(0, 1)], evaluations=50_000, config=config)
        print("failures", result.failures, "misses", result.best_value)
    """
    printed = python(script, prefix=read_only(env["PYTHONPATH"]), env=env)
    assert "failures 0 misses 0.0" in printed
    assert list(Path(env["HOME"]).glob(".cache/matplotlib/fontlist*"))
