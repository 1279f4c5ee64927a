"""Climbing a likelihood by scoring steps, and telling whether the climb ended on a peak.

Lengths are measured in standard errors throughout, so nothing depends on the parameters' units.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize

from .bounds import without_units
from .distribution import Array
from .likelihood import Likelihood

MAX_ITERATIONS = 200
RETREATS = 6  # from places that have no information
LARGE = 10_000  # observations, from which a rough slope far from the peak saves time
PROBES = (1e-2, 1e-4)  # how far to look around a supposed peak


class Place(NamedTuple):
    point: Array
    height: float

    @property
    def rounding(self) -> float:
        """A change of height that means nothing."""
        return 1e-13 * (100 + abs(self.height))


def unit_steps(matrix: Array) -> Array:
    """Columns that are uncorrelated steps of one standard error; blind directions are left out."""
    scaled, scale = without_units(matrix)
    values, vectors = np.linalg.eigh(scaled)
    seen = values > 1e-13
    return np.asarray(vectors[:, seen] / np.sqrt(values[seen]) / scale[:, None])


class Ascent:
    """One climb. After `run`, `path` holds the iterations and `peak` says how it ended."""

    patience = 1.0

    def __init__(self, likelihood: Likelihood, start: Array, dead_end: Place | None = None) -> None:
        """`dead_end` is where an earlier climb stopped without finding a peak."""
        self.likelihood, self.dead_end = likelihood, dead_end
        self.path = [Place(start, likelihood(start))]
        self.matrices: list[Array] = []
        """The information at each place on the path that has one."""
        self.refusal: ValueError | None = None
        """Why the last place has no information, if it has none."""
        self.peak = False
        self._heights: list[float] = []

    @property
    def here(self) -> Place:
        return self.path[-1]

    def visit(self, step: Array) -> Place:
        point = self.here.point + step
        return Place(point, self.likelihood(point))

    def run(self) -> "Ascent":
        last_length, refusals = np.inf, 0
        while len(self.path) <= MAX_ITERATIONS * self.patience:
            rough = last_length > 0.5 and self.likelihood.size >= LARGE
            try:
                score, matrix = self.likelihood.slope(self.here.point, rough)
            except ValueError as error:
                self.refusal = error
                refusals += 1
                if refusals <= RETREATS and self._retreat():
                    continue
                break
            self.refusal = None
            self.matrices.append(matrix)
            self._heights.append(self.here.height)
            frame = unit_steps(matrix)
            length = float(np.linalg.norm(score @ frame))
            if self._hopeless(length) or self._nears_dead_end():
                break
            slow, last_length = last_length / 4 < length < 0.5, length
            if not (slow or self._negligible(length)) and self._advance(
                self._scoring(score, frame)
            ):
                continue
            if rough:
                last_length = 0  # look again, closely
            elif not self._finish(score @ frame, frame):
                break
        return self

    def blind(self) -> bool:
        """Whether some direction had no information at any place on the path."""
        ranks = [unit_steps(matrix).shape[1] for matrix in self.matrices]
        return bool(ranks) and max(ranks) < len(self.here.point)

    def at_wall(self, reach: float) -> bool:
        """Whether the model's domain ends within so many standard errors."""
        steps = reach * unit_steps(self.matrices[-1]).T if self.matrices else np.empty(0)
        trials = (self.here.point + step for step in (*steps, *-steps))
        return any(np.isnan(self.likelihood.terms(point)).any() for point in trials)

    def running_away(self) -> bool:
        """Whether the standard errors explode on level ground, or collapse into rounding."""
        frames = [unit_steps(matrix) for matrix in self.matrices]
        full = [i for i, frame in enumerate(frames) if frame.shape[1] == len(frame)]
        if not full:
            return False
        if full[-1] < len(frames) - 1:
            return True
        errors = np.array([np.linalg.norm(frames[i], axis=1) for i in full])
        level = np.array(self._heights)[full] > self.here.height - 1
        growth = 3 if self.refusal else 20  # a refusal cuts the evidence short
        exploded = level.any() and (errors[-1] > growth * errors[level].min(axis=0)).any()
        return bool(exploded or (errors[-1] < 1e-12 * errors.max(axis=0)).all())

    def _negligible(self, length: float) -> bool:
        """Whether a step would gain too little for the likelihood to show."""
        return length**2 < 100 * self.here.rounding

    def _hopeless(self, length: float) -> bool:
        """Whether steps gain far less than they promise, because the promise lies past an edge."""

        def crawled(steps: int, share: float) -> bool:
            return self.here.height - self.path[-1 - steps].height < share * length**2

        count = len(self.path)
        if count > 3 and crawled(2, 1e-3) and self.at_wall(1e-3):
            return True
        return count > 16 and crawled(count // 2, 0.1) and self.running_away()

    def _nears_dead_end(self) -> bool:
        """Whether this climb is closing in on the same edge as the last, at the same height."""
        if self.dead_end is None or not 0 <= self.dead_end.height - self.here.height < 0.1:
            return False
        gap = self.dead_end.point - self.here.point
        return bool(gap @ self.matrices[-1] @ gap < 0.01**2) or self.running_away()

    def _advance(self, place: Place) -> bool:
        higher = place.height > self.here.height + self.here.rounding
        if higher:
            self.path.append(place)
        return higher

    def _retreat(self) -> bool:
        """Leave a place that has no information, by half the last step if that began at one."""
        if not self.matrices:
            return self._advance(self._simplex(None))
        place = self.visit((self.path[-2].point - self.here.point) / 2)
        if higher := place.height > self.path[-2].height:
            self.path[-1] = place
        return higher

    def _scoring(self, score: Array, frame: Array) -> Place:
        step = frame @ (score @ frame)
        promise = score @ step / 2
        best = self.visit(step)
        gain = best.height - self.here.height
        if 0.5 * promise < gain < 1.5 * promise:
            return best
        best = self._along(step, best)
        if gain < 0 and len(step) > 1:
            best = _highest([best, *self._detours(score)])
        return best

    def _along(self, step: Array, best: Place) -> Place:
        """Improve on `best`, the whole step, by doubling it or halving it."""
        base = self.here.height
        # Doubling must nearly double the gain, or it would leap far out onto a plateau.
        while best.height > base:
            place = self.visit(2 * step)
            if not place.height - base > 1.5 * (best.height - base):
                break
            best, step = place, 2 * step
        return self._shorten(step, best)

    def _shorten(self, step: Array, best: Place) -> Place:
        base, rounding = self.here.height, self.here.rounding
        while (self.here.point + step != self.here.point).any() and np.isfinite(step).all():
            step = step / 2
            place = self.visit(step)
            if place.height > best.height + rounding:
                best = place
            elif best.height >= base - rounding:
                break
        return best

    def _alone(self, score: Array) -> Array:
        """Rows that are each one parameter's scoring step, with the others held still."""
        entries = np.diag(self.matrices[-1])
        return np.diag(score / np.where(entries > 0, entries, np.inf))

    def _detours(self, score: Array) -> Iterator[Place]:
        """Other steps, for when one parameter swamps the scoring step or pins it to a wall."""
        yield from map(self.visit, self._alone(score))
        # Levenberg and Marquardt's damping holds back most in the directions least known.
        largest = np.max([np.diag(matrix) for matrix in self.matrices], axis=0)
        for damping in 10.0 ** np.arange(-6, 3):
            frame = unit_steps(self.matrices[-1] + np.diag(damping * largest))
            yield self.visit(frame @ (score @ frame))

    def _finish(self, score: Array, frame: Array) -> bool:
        """Look at the true curvature where scoring is slow or done. Returns whether to go on."""
        identified = len(score) == len(frame)
        curvature = self._curvature(score, frame) if identified else None
        if curvature is not None and np.linalg.eigvalsh(curvature)[0] > 1e-4:
            newton = np.linalg.solve(curvature, score)
            place = self.visit(frame @ newton)
            if self._negligible(float(np.sqrt(score @ newton))):
                self.path.append(place)
                self.peak = True
                return False
            if self._advance(self._along(frame @ newton, place)):
                return True
        if self._advance(self._simplex(frame)):
            return True
        # Nothing nearby is higher. This is a kink or a flat top, unless the ground ends here.
        enclosed = (self._falls(PROBES[-1] * frame.T) < 0.5).all()
        self.peak = bool(identified and enclosed and not self.running_away())
        return False

    def _falls(self, steps: Array, signs: tuple[int, ...] = (1, -1)) -> Array:
        heights = [[self.visit(sign * step).height for step in steps] for sign in signs]
        return np.asarray(self.here.height - np.array(heights))

    def _curvature(self, score: Array, frame: Array) -> Array | None:
        """Observed information along unit steps, or None if no quadratic fits the likelihood."""
        if len(score) > 3 and self._bends_as_expected(score, frame):
            return np.eye(len(score))
        for reach in PROBES:
            steps = reach * frame.T
            ahead, behind = self._falls(steps)
            lopsided = np.abs(ahead - behind + 2 * reach * score)
            if (lopsided < 0.1 * reach**2).all():
                curvature = np.diag(ahead + behind)
                i, j = np.triu_indices(len(steps), 1)
                mixed = self._falls(steps[i] + steps[j], (1,))[0] - ahead[i] - ahead[j]
                curvature[i, j] = curvature[j, i] = mixed
                return curvature / reach**2 if np.isfinite(mixed).all() else None
        return None

    def _bends_as_expected(self, score: Array, frame: Array) -> bool:
        """Whether observed and expected information agree, as they do in logistic regression.

        Three arbitrary directions can tell, where the whole matrix needs k²/2 of them.
        """
        k, reach = len(score), PROBES[0]
        steps = np.random.default_rng(0).normal(0, reach / np.sqrt(k), (3, k))
        promised = (steps**2).sum(axis=1) / 2 - np.outer([1, -1], steps @ score)
        return bool((np.abs(self._falls(steps @ frame.T) - promised) < 1e-3 * reach**2).all())

    def _simplex(self, frame: Array | None) -> Place:
        """A search without derivatives, to get off a saddle, along a kink or away from a wall."""
        k = len(self.here.point)
        if frame is None or frame.shape[1] < k:
            frame = np.diag(np.where(self.here.point == 0, 1, self.here.point) / 2)
        found = optimize.minimize(
            lambda z: -self.visit(frame @ z).height,
            np.zeros(k),
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([np.zeros(k), np.eye(k) / 4]),
                "xatol": 1e-7,
                "fatol": self.here.rounding,
                "adaptive": k > 2,
            },
        )
        return self.visit(frame @ found.x)


class OneAtATimeAscent(Ascent):
    """A climb that first mends the start, moving only the parameter that gains most.

    When a scale is far too small, the gain from raising it can hide a wild step in the rest.
    """

    patience = 0.3

    def _scoring(self, score: Array, frame: Array) -> Place:
        if len(self.path) > 3 * len(score):
            return super()._scoring(score, frame)
        return _highest(self._along(step, self.visit(step)) for step in self._alone(score))


class CautiousAscent(Ascent):
    """A climb in short steps, for when a long one may have leapt past the peak onto a plateau."""

    patience = 0.3

    def _scoring(self, score: Array, frame: Array) -> Place:
        start = np.abs(self.path[0].point)
        stride = (np.abs(self.here.point) + np.where(start > 0, start, 1) / 4) / 4
        step = frame @ (score @ frame)
        damping = 1e-6 * np.abs(score * stride).max()
        while (np.abs(step) > stride).any():
            frame = unit_steps(self.matrices[-1] + np.diag(damping / stride**2))
            step, damping = frame @ (score @ frame), 3 * damping
        return self._shorten(step, self.visit(step))


def _highest(places: Iterable[Place]) -> Place:
    return max(places, key=lambda place: place.height)


def climb(likelihood: Likelihood, start: Array) -> Ascent:
    """The usual climb, unless it finds no peak and a warier one finds a peak as high."""
    first = Ascent(likelihood, start).run()
    if first.peak or not first.matrices:
        return first
    for kind in [OneAtATimeAscent, CautiousAscent] if len(start) > 1 else [CautiousAscent]:
        other = kind(likelihood, start, first.here).run()
        if other.peak and other.here.height >= first.here.height:
            return other
    return first
