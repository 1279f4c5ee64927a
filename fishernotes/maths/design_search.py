"""The search for an optimal design, and its certificate from the equivalence theorem.

A few sweeps over the table show roughly where the points belong. Newton's method then moves the
points and their weights on the model itself, and a point is added wherever the gain still passes 1.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from .bounds import without_units
from .design_table import MAX_SPLITS, Table, split, transformed
from .distribution import Array, Index

MAX_SUPPORT = 50
NEWTON_STEPS = 40  # between one added point and the next
CERTIFIED_GAIN = 1 + 1e-4  # no design is returned with a greater gain anywhere
WANTED_GAIN = 1 + 2e-5  # about the error of a prior's quadrature, so not worth another point
ROUNDING = 1e-14  # of the loss
NUDGE = 1e-3  # the step of the differences along the design variable, in reaches


class Plan(NamedTuple):
    points: Array
    weights: Array


class Verdict(NamedTuple):
    """A design's loss, and for each scenario a W with Wᵀ M W = 1 and a Q that weighs its errors.

    The loss falls at the rate tr(Qᵀ Wᵀ A W Q), summed over the scenarios, as A is added to M.
    """

    loss: float
    frames: Array
    stakes: Array

    def gain(self, matrices: Array) -> Array:
        """The worth of one more observation at each point, relative to the design's average one."""
        half = self.frames @ self.stakes
        return np.asarray(matrices.reshape(len(matrices), -1) @ (half @ half.mT).ravel())


@dataclass(frozen=True)
class Criterion:
    """A convex loss of the scenarios' matrices M, which falls by log c when they grow c-fold.

    For D it is −E[log det M] / k, and for A, log E[tr(M⁻¹)]. With that scaling, a design's
    efficiency is exp(least loss − its loss).
    """

    name: str
    prior: Array
    whitening: Array

    def assess(self, weights: Array, matrices: Array) -> Verdict:
        k = matrices.shape[-1]
        total = (weights @ matrices.reshape(len(weights), -1)).reshape(-1, k, k)
        values, vectors = np.linalg.eigh(total)
        values = np.maximum(values, 1e-15)  # a singular trial design is very bad, not an error
        frames, shares = vectors / np.sqrt(values)[:, None], np.sqrt(self.prior)[:, None, None]
        if self.name == "D":
            loss = -self.prior @ np.log(values).sum(axis=1) / k
            return Verdict(loss, frames, shares * (np.eye(k) / k**0.5))
        stakes = shares * (self.whitening @ frames).mT  # the trace is in the user's parameters
        trace = np.vdot(stakes, stakes)
        return Verdict(np.log(trace), frames, stakes / np.sqrt(trace))

    def hessian(self, verdict: Verdict, matrices: Array) -> Array:
        """The second derivatives of the loss, as multiples of these matrices are added to M."""
        rows = (transformed(matrices, verdict.frames) @ verdict.stakes).reshape(len(matrices), -1)
        if self.name == "D":
            return np.asarray(rows @ rows.T)
        gains = verdict.gain(matrices)
        return np.asarray(2 * rows @ rows.T - np.outer(gains, gains))


def search(table: Table, criterion: Criterion, start: Plan | None = None) -> tuple[Plan, float]:
    """The optimal design and its greatest gain."""
    plan = sketch(table, criterion, start or first_plan(table, criterion))
    best, least, lowest, stalls = None, np.inf, np.inf, 0
    for _ in range(2 * MAX_SUPPORT):
        trial = polish(Trial(table, criterion, plan))
        peak, greatest = trial.highest_gain()
        if greatest < least:
            best, least = trial, greatest
        elif least <= CERTIFIED_GAIN:  # good enough, and more points have stopped helping
            break
        stalls += best is not trial and not trial.verdict.loss < lowest - 1e-9
        lowest = min(lowest, trial.verdict.loss)
        if least <= WANTED_GAIN or len(trial.plan.points) >= MAX_SUPPORT or stalls > 8:
            break
        plan = trial.including(peak)
    if best is None or least > CERTIFIED_GAIN:
        raise ValueError(
            f"no design could be certified: the best one found has a gain of {least:.6g}, where an "
            "optimal one has 1. Narrow the prior or the interval, or rewrite the model in "
            "parameters that are less alike, for example by centring the design variable"
        )
    # Where many designs are equally good, prefer one with fewer points.
    while len(best.plan.points) > 1 and best.has_equals():
        points, weights = (np.delete(part, best.plan.weights.argmin()) for part in best.plan)
        if criterion.assess(weights, table.at(points)).loss > best.verdict.loss + 2:
            break
        fewer = polish(Trial(table, criterion, Plan(points, weights)))
        if (greatest := fewer.highest_gain()[1]) > WANTED_GAIN:
            break
        best, least = fewer, greatest
    return best.plan, max(least, 1)


def peaks(values: Array) -> Index:
    """Where the values have a local maximum; the first place, on a plateau."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    rising = np.concatenate([[True], values[starts[1:]] > values[starts[:-1]], [False]])
    return np.asarray(starts[rising[:-1] & ~rising[1:]])


def first_plan(table: Table, criterion: Criterion) -> Plan:
    """Spread weight over the table, let it drift to where the gain is high, and gather it there."""
    weights = np.gradient(table.distances)
    power = 1.5 if criterion.name == "D" else 0.75  # at 2 and 1, the weights would swing for ever
    for _ in range(6):
        gains = criterion.assess(weights / weights.sum(), table.matrices).gain(table.matrices)
        weights = weights * np.maximum(gains, 0) ** power
    gains = gains.round(7)  # so that rounding error makes no peaks
    tops = peaks(gains)
    tops = np.sort(tops[np.argsort(-gains[tops])[: MAX_SUPPORT // 2]])
    valleys = [left + gains[left:right].argmin() for left, right in pairwise(tops)]
    weights = np.add.reduceat(weights, [0, *valleys])
    worthy = gains[tops] > 0.8 * min(gains.max(), 1)
    tops, weights = tops[worthy], weights[worthy] / weights[worthy].sum()
    # Peaks that have not yet parted leave the design blind in some direction.
    for _ in range(MAX_SUPPORT - len(tops)):
        gains = criterion.assess(weights, table.matrices[tops]).gain(table.matrices)
        if gains.max() < 3:
            break
        tops = np.append(tops, gains.argmax())
        weights = with_one_more(criterion, weights, table.matrices[tops])
    return Plan(table.points[tops], weights)


def sketch(table: Table, criterion: Criterion, plan: Plan) -> Plan:
    """Newton steps on the table alone, for as long as they are safe and it is fine enough."""
    for _ in range(4):
        rough = Trial(table, criterion, plan, tabulated=True)
        change, move = rough.newton_step()
        if np.abs(np.append(change / rough.plan.weights, move)).max() > 0.7:
            break
        plan = Plan(rough.plan.points + rough.reach * move, rough.plan.weights + change)
        if (np.abs(plan.points - rough.places[0]) < np.ptp(rough.places, axis=0) / 2).all():
            break
    return Plan(table.tidy(plan.points), plan.weights)


def with_one_more(criterion: Criterion, weights: Array, matrices: Array) -> Array:
    """The weights, after the last of the matrices is given about its best share."""
    for share in 0.5 * 4.0 ** -np.arange(20):
        mixed = np.append((1 - share) * weights, share)
        if criterion.assess(mixed, matrices).gain(matrices[-1:]) > 1:
            break
    return mixed


def _beside(room_below: Any, room_above: Any) -> Index:
    """Steps of 0, −1 and 1 from each point, or two the same way if an end is in the way."""
    return np.where([room_below, room_below, room_above], [[0], [-1], [1]], [[0], [2], [-2]])


class Trial:
    """A design, with the model's matrices at each point and at two places just beside it."""

    def __init__(
        self, table: Table, criterion: Criterion, plan: Plan, tabulated: bool = False
    ) -> None:
        """If `tabulated`, the points move to the table's nearest, which saves calling the model."""
        order = np.argsort(plan.points)
        points, weights = plan.points[order], plan.weights[order] / plan.weights.sum()
        low, high = table.points[[0, -1]]
        self.reach = table.reach(points)
        if tabulated:
            last = len(table.points) - 1
            rows = np.interp(points, table.points, np.arange(last + 1)).round().astype(int)
            rows = rows + _beside(rows > 0, rows < last)
            self.places, self.matrices = table.points[rows], table.matrices[rows]
        else:
            step = NUDGE * self.reach
            self.places = points + step * _beside(points - step > low, points + step < high)
            self.matrices = table.at(self.places.ravel()).reshape(3, -1, *table.matrices.shape[1:])
        self.table, self.criterion, self.plan = table, criterion, Plan(self.places[0], weights)
        self.room = np.array([self.places[0] - low, high - self.places[0]]) / self.reach
        self.verdict = criterion.assess(weights, self.matrices[0])

    @cached_property
    def quadratic(self) -> tuple[Array, Array]:
        """The gradient and Hessian of the loss, in each weight and each weight × move.

        M is linear in those, but for the bend in each point's own matrix. So the Hessian is the
        criterion's, plus the bend of the gain at each point. Adding the total weight to the loss
        makes that total 1, with no constraint.
        """
        weights, count = self.plan.weights, len(self.plan.weights)
        nudges = (self.places[1:] - self.places[0]) / self.reach
        centre, (a, b) = self.matrices[0], nudges[..., None, None, None]
        first, second = (self.matrices[1] - centre) / a, (self.matrices[2] - centre) / b
        bends = (second - first) / (b - a)
        directions = np.concatenate([centre, first - a * bends])
        gain, slope, bend = self.verdict.gain(np.concatenate([directions, bends])).reshape(3, -1)
        # On a kink or a jump the differences mean nothing, so the point stays where it is.
        slope[on_kink := (bend < -10) & (np.abs(slope) < -NUDGE * bend)] = 0
        stiffness = np.maximum(2 * np.abs(bend), np.abs(slope) / 2) + 1e-6 + 1e12 * on_kink
        hessian = self.criterion.hessian(self.verdict, directions)
        hessian[count:, count:] += np.diag(stiffness / weights)
        return np.append(1 - gain, -slope), hessian

    def newton_step(self) -> tuple[Array, Array]:
        """The change in each weight, and the move of each point in reaches."""
        weights, count = self.plan.weights, len(self.plan.weights)
        gradient, hessian = self.quadratic
        # No weight may fall below zero, and no point pass the nearer end.
        inwards = np.where(self.room[0] < self.room[1], 1, -1)
        signs = np.append(np.ones(count), inwards)
        floor = -np.append(weights, weights * np.minimum(self.room.min(axis=0), 10))
        step = signs * bounded_minimum(hessian * np.outer(signs, signs), signs * gradient, floor)
        return step[:count], step[count:] / np.maximum(weights, weights + step[:count])

    def has_equals(self) -> bool:
        """Whether the loss is level in some direction."""
        scaled, _ = without_units(self.quadratic[1])
        return bool(np.linalg.eigvalsh(scaled)[0] < 1e-4)

    def including(self, point: float) -> Plan:
        """The plan with this point added or, if that is better, in place of the nearest one."""
        points, weights = self.plan
        matrices = np.concatenate([self.matrices[0], self.table.at(np.array([point]))])
        added = with_one_more(self.criterion, weights, matrices)
        swapped, nearest = np.append(weights, 0), np.abs(points - point).argmin()
        swapped[nearest], swapped[-1] = 0, weights[nearest]
        best = min(added, swapped, key=lambda w: self.criterion.assess(w, matrices).loss)
        return Plan(np.append(points, point)[best > 0], best[best > 0])

    def without_twins(self) -> Plan:
        """The plan, with one point for any neighbours whose matrices it cannot tell apart."""
        points, weights = self.plan
        if len(points) == 1:
            return self.plan
        gaps = np.diag(self.criterion.hessian(self.verdict, np.diff(self.matrices[0], axis=0)))
        starts = np.flatnonzero(np.append(True, gaps > 1e-6))
        return Plan(points[starts], np.add.reduceat(weights, starts))

    def highest_gain(self) -> tuple[float, float]:
        """Where the gain is greatest, and its value there. This is the certificate."""
        table, gain = self.table, self.verdict.gain
        points, order = np.unique(np.append(self.places, table.points), return_index=True)
        gains = np.concatenate([*map(gain, self.matrices), gain(table.matrices)])[order]
        for _ in range(MAX_SPLITS):
            # A peak may rise between two points by as much as it falls to its neighbours. Close in
            # on any that might then fail the design, or be much the worst if it has failed already.
            tops = peaks(gains)
            cells = np.clip([tops - 1, tops], 0, len(points) - 2)
            possible = gains[tops] + np.abs(np.diff(gains))[cells].max(axis=0)
            doubtful = possible > max(WANTED_GAIN, 1 + 1.5 * (gains.max() - 1))
            if not doubtful.any():
                break
            cells = np.unique(cells[:, doubtful])
            points, gains = split(points, gains, cells, lambda x: gain(table.at(x)))
        return float(points[gains.argmax()]), float(gains.max())


def bounded_minimum(hessian: Array, gradient: Array, floor: Array) -> Array:
    """The x ≥ `floor` that minimises a convex quadratic, which may be flat in some directions."""
    scaled, units = without_units(hessian)
    values, vectors = np.linalg.eigh(scaled)
    roots = np.sqrt(np.maximum(values, 1e-10))
    factor = (vectors * roots).T
    excess, _ = optimize.nnls(
        factor, -(gradient / units) @ vectors / roots - factor @ (floor * units)
    )
    return np.asarray(floor + excess / units)


def polish(trial: Trial) -> Trial:
    """Move the points and weights to the nearest minimum of the loss."""
    table, criterion, idle = trial.table, trial.criterion, 0
    for _ in range(NEWTON_STEPS):
        (points, weights), before = trial.plan, trial.verdict.loss
        change, move = trial.newton_step()
        if max(np.abs(change / weights).max(), np.abs(move).max()) < 1e-5:
            break
        for share in 4.0 ** -np.arange(5):
            moved = table.tidy(points + trial.reach * np.clip(share * move, -2, 2))
            if not (kept := weights + share * change > 1e-9 * weights).any():
                continue
            other = Trial(table, criterion, Plan(moved[kept], (weights + share * change)[kept]))
            if other.verdict.loss < before + ROUNDING:
                trial = other
                break
        # A point that insures against a rare scenario can matter to the gain but not to the loss.
        idle += trial.verdict.loss > before - ROUNDING
        if trial.plan.points is points or idle > 3:
            break
    fewer = trial.without_twins()
    if len(fewer.points) < len(trial.plan.points):
        return polish(Trial(table, criterion, fewer))
    return trial
