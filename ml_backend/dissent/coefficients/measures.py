"""Every coefficient by name, and which of them suits a set of votes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from dissent.choices import Level
from dissent.coefficients import icc, pooled
from dissent.coefficients.alpha import alpha
from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.cohen import Pairs
from dissent.coefficients.pooled import Weights
from dissent.domain import Scale, Votes
from dissent.errors import DissentError

ALPHA = "krippendorff_alpha"
_OF_LABELS = {
    "observed": "Observed agreement",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Cohen's kappa, linear",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic",
    "fleiss_kappa": "Fleiss' kappa",
    ALPHA: "Krippendorff's alpha",
    "krippendorff_alpha_jaccard": "Krippendorff's alpha, Jaccard",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2_linear": "Gwet's AC2, linear",
    "gwet_ac2": "Gwet's AC2, quadratic",
    **{name: f"ICC({name[4]},{name[6]})" for name in icc.NAMES},
}
TITLES = _OF_LABELS | {
    "f1_exact": "Pairwise F1, exact spans",
    "f1_iou": "Pairwise F1, at an IoU of 0.5",
    "f1_overlap": "Pairwise F1, any overlap",
    "kendall_tau": "Kendall's tau",
    "spearman_rho": "Spearman's rho",
    "word_error_rate": "Word error rate",
}
KAPPAS: dict[str, Weights] = {
    "cohen_kappa": "plain",
    "cohen_kappa_linear": "linear",
    "cohen_kappa_quadratic": "quadratic",
}
_GWETS: dict[str, Weights] = {
    "gwet_ac1": "plain",
    "gwet_ac2_linear": "linear",
    "gwet_ac2": "quadratic",
}
UNORDERED = "the labels are nominal, and this needs them in order"
NOT_SETS = "it is for multi-select labels"
BANDS = ((0.75, "excellent"), (0.60, "good"), (0.40, "fair"))


@dataclass(frozen=True)
class Advice:
    """The coefficient to report, and why, in one sentence."""

    measure: str
    why: str


class Measures:
    """Works out coefficients on demand, sharing what they have in common."""

    def __init__(self, votes: Votes, scale: Scale) -> None:
        self.coded = Coded(votes, scale)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self.coded)

    @cached_property
    def _intraclass(self) -> dict[str, Coefficient]:
        return icc.intraclass(self.coded)

    @property
    def names(self) -> Collection[str]:
        """The coefficients that there are for this kind of answer."""
        return _OF_LABELS

    @property
    def of_a_pair(self) -> str:
        """The coefficient to show for two annotators."""
        return "cohen_kappa" if self.coded.scale.level is Level.NOMINAL else "cohen_kappa_quadratic"

    def all(self, names: Iterable[str] | None = None) -> dict[str, Coefficient]:
        """Return coefficients by name."""
        return {name: self.one(name) for name in (self.names if names is None else names)}

    def one(self, name: str) -> Coefficient:
        """Return one coefficient."""
        if name not in self.names:
            raise DissentError(
                f"There is no coefficient {name!r}. Choose from {', '.join(self.names)}."
            )
        return self._one(name)

    def _one(self, name: str) -> Coefficient:
        coded, weights = self.coded, (KAPPAS | _GWETS).get(name, "plain")
        if coded.scale.level is Level.NOMINAL and (weights != "plain" or name in icc.NAMES):
            return coded.counts.undefined(UNORDERED)
        if coded.votes.anonymous and (name in KAPPAS or name.startswith(("icc_2", "icc_3"))):
            return coded.counts.undefined("the votes do not say who cast them")
        if name in icc.NAMES:
            return self._intraclass[name]
        if name in KAPPAS:
            return self._pairs.average(weights)
        if name in _GWETS:
            return pooled.gwet(coded, weights)
        if name == "krippendorff_alpha_jaccard":
            return (
                alpha(coded, masi=False)
                if coded.scale.multiple
                else coded.counts.undefined(NOT_SETS)
            )
        return {"observed": pooled.observed, "fleiss_kappa": pooled.fleiss_kappa, ALPHA: alpha}[
            name
        ](coded)

    def advice(self) -> Advice:
        """Pick from the level, the number of annotators, and whether they stay the same."""
        scale, coded = self.coded.scale, self.coded.repeated
        people, level = len(coded.votes.annotators), scale.level
        even = people > 0 and coded.size.min() == coded.size.max()
        same = even and coded.size[0] == people and not coded.votes.anonymous
        if scale.multiple:
            return Advice(
                ALPHA, "A vote is a set of labels, and alpha with MASI gives credit for overlap."
            )
        if level is Level.RATIO:
            return Advice(
                ALPHA, "The labels are amounts, and only ratio alpha weighs gaps by their size."
            )
        if not people:
            return Advice(ALPHA, "Agreement needs two votes on a task; alpha will take any number.")
        if not even:
            return Advice(
                ALPHA, f"Tasks have different numbers of {level} votes, which alpha allows for."
            )
        who = (
            f"The same {people} annotators"
            if same
            else f"A changing set of {coded.size[0]} annotators"
        )
        who = (
            f"{who} gave each task {'a nominal' if level is Level.NOMINAL else f'an {level}'} label"
        )
        if level is Level.INTERVAL:
            if same:
                return Advice(
                    "icc_2_1", f"{who}, and ICC(2,1) counts their leniency as disagreement."
                )
            return Advice("icc_1_1", f"{who}, which is the design that ICC(1,1) assumes.")
        if level is Level.ORDINAL:
            name = "cohen_kappa_quadratic" if same and people == 2 else ALPHA
            return Advice(name, f"{who}, and this gives credit for near misses.")
        if same and people == 2:
            return Advice("cohen_kappa", f"{who}, and Cohen's kappa allows for each one's habits.")
        return Advice("fleiss_kappa", f"{who}, and Fleiss' kappa suits equal numbers of votes.")


def band(value: float) -> str:
    """Return `poor` under 0.40, `fair` under 0.60, `good` under 0.75, or `excellent`.

    >>> band(0.39), band(0.4), band(0.74), band(0.75)
    ('poor', 'fair', 'good', 'excellent')
    """
    return next((word for start, word in BANDS if round(value, 9) >= start), "poor")


def in_words(coefficient: Coefficient) -> str | None:
    """Return a coefficient's band, and the bands that its interval spans if there are several."""
    if coefficient.value is None:
        return None
    word = band(coefficient.value)
    if coefficient.low is None or coefficient.high is None:
        return f"{word}, with no interval to say how surely"
    low, high = band(coefficient.low), band(coefficient.high)
    return word if low == high else f"{word}, but the interval spans {low} to {high}"
