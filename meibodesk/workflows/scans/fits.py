"""The result of registering two scans, as it is stored and as it is put in words."""

from dataclasses import astuple, dataclass, fields
from pathlib import Path

from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.comparing.distances import Fit
from meibodesk.jaws.comparing.movement import Movement
from meibodesk.jaws.comparing.regions import Region
from meibodesk.workflows.jobs.requests import RegistrationMethod


@dataclass(frozen=True)
class FitRecord:
    """A registration and its quality: the content of the JSON file. Lengths are in the fixed scan's units."""

    matrix: list[list[float]]  # 4 x 4, by rows; it takes the moving scan onto the fixed one
    method: RegistrationMethod
    poor: bool  # whether the fit is too bad to be trusted
    overlap: float  # the share of one scan that lies within `tolerance` of the other
    rms: float | None  # the root mean square distance of that part, or None if there is none
    tolerance: float

    @classmethod
    def of(cls, matrix: list[list[float]], method: RegistrationMethod, fit: Fit) -> "FitRecord":
        return cls(matrix, method, poor=fit.poor, overlap=fit.overlap, rms=fit.rms, tolerance=fit.tolerance)

    def summary(self, unit: str = "", part: str = "one scan") -> str:
        """Returns the quality of the fit in two sentences. `unit` follows each length, as in " mm"."""
        verdict = "Poor fit: do not rely on these distances." if self.poor else "Good fit."
        closeness = f"{self.overlap:.0%} of {part} lies within {self.tolerance:.2g}{unit} of the other"
        if self.rms is not None:
            closeness += f", at an RMS distance of {self.rms:.2g}{unit}"
        return f"{verdict} {closeness}."


def distances_path(fitted_path: Path) -> Path:
    """Returns where the vertices' distances are kept, given the path of the fit."""
    return fitted_path.with_suffix(".npy")


@dataclass(frozen=True)
class Comparison:
    """Two cases laid over one another. The teeth's `movements` are from the scan `earlier` to the scan `later`."""

    fitted: FitRecord
    region: str  # in words
    earlier: str
    later: str
    movements: list[Movement]
    caution: str  # sentences on a scan that is doubted or reconstructed

    @property
    def summary(self) -> str:
        fit = self.fitted.summary(" mm", "one scan" if self.region == Region.WHOLE else self.region)
        return f"{self.caution} {fit}".strip()

    def movement_rows(self) -> list[list[Value]]:
        """Returns the table of movements, with its header."""
        about: dict[str, Value] = {"from": self.earlier, "to": self.later, "superimposed_on": self.region}
        header: list[Value] = [*about, *(field.name for field in fields(Movement)), "caution"]
        return [header, *([*about.values(), *astuple(movement), self.caution] for movement in self.movements)]
