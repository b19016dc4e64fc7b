"""Particle swarm optimisation with constriction (Clerc and Kennedy, 2002)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from islands.algorithms.one_on_one import OneOnOne
from islands.algorithms.state import State
from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.ordering import beats, ranked
from islands.core.streams import COIN_SIDES, coins
from islands.core.types import Count, Floats, NonNegative, Probability, Scores, Stream
from islands.spaces.bounds import Bounds, bounds_of
from islands.spaces.box import Box

Flight = tuple[Floats, Floats]
Rules = tuple[int, float, float, float, float]


@dataclass(frozen=True)
class Swarm(OneOnOne):
    """The rows are the particles' best places, so a migrant draws a particle towards itself.

    A particle follows the best of itself and the `neighbours` on each side, or of the whole swarm.
    """

    spaces = (Box,)
    constriction: Probability
    own_pull: NonNegative
    social_pull: NonNegative
    neighbours: Count | None
    top_speed: Annotated[float, Gt(0), Le(1)]

    def begin(self, state: State[Box]) -> None:
        places = state.genomes.copy()
        speeds = (state.sample(len(places)) - places) / 2
        state.memory |= {"places": places, "speeds": speeds}

    def call(self, state: State[Box]) -> Call:
        flight = state.memory["places"], state.memory["speeds"]
        reach = self.neighbours or len(state.genomes)
        rules = reach, self.constriction, self.own_pull, self.social_pull, self.top_speed
        return Call(_fly, (flight, rules, bounds_of(state.space)))


@kernel
def _fly(
    bests: Floats, scores: Scores, stream: Stream, flight: Flight, rules: Rules, bounds: Bounds
) -> Floats:
    (count, length), (places, speeds), (low, high, width) = bests.shape, flight, bounds
    reach, constriction, own_pull, social_pull, top_speed = rules
    own_pull, social_pull = own_pull / COIN_SIDES, social_pull / COIN_SIDES
    tosses, leader = coins(stream, 2 * count, length), ranked(scores, 1, False)[0]
    for i in range(count):
        if 2 * reach + 1 < count:
            leader = i
            for near in range(i - reach, i + reach + 1):
                other = near + count * ((near < 0) - (near >= count))
                leader = other if beats(scores, other, scores, leader) else leader
        for j in range(length):
            place, limit = places[i, j], top_speed * width[j]
            pull = own_pull * tosses[2 * i, j] * (bests[i, j] - place)
            pull += social_pull * tosses[2 * i + 1, j] * (bests[leader, j] - place)
            speed = constriction * (speeds[i, j] + pull)
            speed = -limit if speed < -limit else limit if speed > limit else speed
            free = place + speed
            place = low[j] if free < low[j] else free
            place = high[j] if place > high[j] else place
            places[i, j], speeds[i, j] = place, speed if place == free else 0.0
    return np.copy(places)
