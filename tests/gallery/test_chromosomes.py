import numpy as np
import pytest
from helpers import QUICK, quick

import islands
from islands.core.streams import spawn
from islands.gallery.chromosomes.operators import Chromosomal, Meiosis


def loci(space, genomes):
    """By genome, set and chromosome; -1 where there is no gene."""
    return ((genomes - 1) // 2 // space.alleles).reshape(-1, *space.shape)


def mutants(space, **chances):
    genomes = np.tile(space.encode("abcabcab"), (300, 1))
    kinds = dict.fromkeys(("inversion", "deletion", "duplication", "translocation"), 0) | chances
    Chromosomal(0, None, **kinds).mutate(genomes, space, spawn(0))
    return genomes


def test_the_earlier_letter_dominates_unless_a_gene_carries_a_mark():
    space = islands.Chromosomes("abc", 3, ploidy=2, dominance="carried")
    genome = space.encode("abc")
    genome[6:] = space.encode("cab")[6:]
    assert space.decode(genome) == "aab"
    genome[6] += 1
    assert space.decode(genome) == "cab"


def test_each_mutation_of_chromosomes_does_its_own_thing():
    space = islands.Chromosomes("abc", 8, chromosomes=2)
    for kind in ("inversion", "duplication", "translocation"):
        genomes = mutants(space, **{kind: 1})
        counts = (loci(space, genomes) >= 0).sum(axis=(1, 2, 3))
        assert set(space.rows(genomes)) == {"abcabcab"} and len(np.unique(genomes, axis=0)) > 9
        assert (counts > 8).all() if kind == "duplication" else (counts == 8).all()
        assert (loci(space, genomes)[:, 0, 0] > 3).any() == (kind == "translocation")
    shown = np.array([list(row) for row in space.rows(mutants(space, deletion=1))])
    assert ((shown == list("abcabcab")) | (shown == "c")).all() and (shown[:, 0] == "c").any()


@pytest.mark.parametrize("ploidy", [2, 4])
def test_meiosis_gives_mendels_ratio_and_crosses_homologues(ploidy):
    space = islands.Chromosomes("Aa", 6, ploidy=ploidy)
    hybrid = space.encode("AAAAAA")
    hybrid[space.length // 2 :] = space.encode("aaaaaa")[space.length // 2 :]
    for rate in (0.0, 1.0):
        shown = space.rows(Meiosis(rate).cross(hybrid[None], np.zeros(8000, int), space, spawn(1)))
        assert (len(set(shown)) > 2) == (rate > 0)
        if ploidy == 2:
            assert np.mean([row[2] == "a" for row in shown]) == pytest.approx(0.25, abs=0.02)


def test_the_users_function_gets_what_is_expressed():
    space = islands.Chromosomes("ACGT", 12, ploidy=3, chromosomes=2)
    assert islands.maximize(lambda s: s.count("C"), space, config=QUICK).best == "C" * 12


def test_a_schemas_share_is_recorded():
    config = {"problem": "environment", "problem.targets": ["0110"], "problem.schema": "01**"}
    table = quick(config | {"genome": "haploid", "mutation.rate": 0, "islands": 1}).adaptation
    shares = table[table.name == "schema.share"].value
    assert shares.iloc[0] < 0.5 and shares.iloc[-1] == 1


def test_butterflies_follow_each_background():
    best = quick({"problem": "butterflies"}).improvements.set_index("generation").value
    assert best[[39, 79, 119]].max() < 0.5 and best[[40, 80]].min() > 3
