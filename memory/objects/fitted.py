"""The small fitted models that decide what is one object, and what it is. `hippocam-eval fit` writes their file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError

FILE = Path(__file__).with_name("fitted.json")

Features = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Classifier:
    """A perceptron with one hidden layer. Features are held within the range that it was fitted on."""

    features: list[str]
    bounds: np.ndarray
    """(2, features)."""
    hidden: np.ndarray
    """(features + 1, units), the biases last."""
    output: np.ndarray
    """(features + units + 1,): from the features themselves, from the units, and the bias."""

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Classifier":
        return cls(fields["features"], *(np.array(fields[key], np.float32) for key in ("bounds", "hidden", "output")))

    def to_json(self) -> dict[str, Any]:
        rounded = np.vectorize(lambda value: float(f"{value:.4g}"), otypes=[float])
        return {key: value if key == "features" else rounded(value).tolist() for key, value in vars(self).items()}

    def __call__(self, features: Features) -> np.ndarray:
        """The probability for each row."""
        inputs = np.column_stack([features[name] for name in self.features]).astype(np.float32).clip(*self.bounds)
        units = np.tanh(inputs @ self.hidden[:-1] + self.hidden[-1])
        return expit(np.hstack([inputs, units]) @ self.output[:-1] + self.output[-1]).astype(float)


@dataclass(frozen=True)
class Fitted:
    classifiers: Mapping[str, Classifier]
    numbers: Mapping[str, float]

    @classmethod
    def read(cls, path: Path) -> "Fitted":
        try:
            fields = json.loads(read_text(path))
            return cls(
                {key: Classifier.from_json(own) for key, own in fields["classifiers"].items()}, fields["numbers"]
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise HippocamError(f"{path} is not a file that hippocam-eval fit wrote") from None

    def to_text(self) -> str:
        lines = (f'  "{name}": {json.dumps(one.to_json())}' for name, one in self.classifiers.items())
        return '{"numbers": ' + json.dumps(self.numbers) + ',\n "classifiers": {\n' + ",\n".join(lines) + "\n}}\n"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_text().encode()).hexdigest()

    def __getitem__(self, name: str) -> Classifier:
        return self.classifiers[name]
