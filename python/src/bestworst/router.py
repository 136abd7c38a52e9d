"""Chooses a config for each request, by a policy that `route` wrote.

    router = Router.load("policy.json", holdout=0.05, sticky="user")
    choice = router.choose({"text": message, "user": user})

It makes the same choices as `bestworst/router` does in TypeScript. This file needs the standard
library alone, and can be copied into a service by itself.
"""

import base64
import dataclasses
import decimal
import enum
import functools
import itertools
import json
import math
import operator
import os
import random as _random
import re
import struct
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypedDict

__all__ = ["Choice", "Record", "Router"]

_POLICY_VERSION = 2
_TERMS = ("bias", "scale", "perLogLength", "perLength")


class Record(TypedDict):
    """What to log beside a request's id and its result, for `fit` to read with `probability`."""

    config: str
    probability: float
    # The config that it would have got with no holdout and no exploration.
    policyChoice: str
    # Tells this policy from another that chooses differently.
    policyHash: str
    # The configs that it had a chance of getting, and its route's values, joined by commas.
    candidates: str
    route: str
    # A hash of its sticky field, if it has one.
    sticky: int | None


@dataclasses.dataclass(frozen=True)
class Choice:
    """The config for one request.

    Attributes:
        levels: Factor to level name.
        values: Factor to that level's value.
        fallbacks: The ids to try next, in order.
        probability: The chance that this request had of getting this config.
    """

    id: str
    levels: dict[str, str]
    values: dict[str, Any]
    fallbacks: tuple[str, ...]
    probability: float
    record: Record


@dataclasses.dataclass(frozen=True)
class _Route:
    name: str
    order: tuple[str, ...]
    p_best: dict[str, float]
    offsets: dict[str, float]


class Router:
    """It never changes once it is made, so threads can share one.

    Args:
        policy: A policy file's parsed JSON.
        holdout: The share of requests that go to a config drawn uniformly.
        explore: The share of the others that go to a config drawn by its chance of being the best.
        sticky: A field, such as a user's id. Requests with the same value of it get the same draw.
        random: Gives a number that is uniform on [0, 1).

    Raises:
        ValueError: The policy is malformed or newer than this release, or an option is wrong.
    """

    def __init__(
        self,
        policy: Mapping[str, Any],
        *,
        holdout: float = 0,
        explore: float = 0,
        sticky: str | None = None,
        random: Callable[[], float] | None = None,
    ) -> None:
        for name, share in {"holdout": holdout, "explore": explore}.items():
            if not 0 <= share <= 1:
                raise ValueError(f"{name} must be a share from 0 to 1.")
        self._holdout, self._explore, self._sticky = holdout, explore, sticky
        # A service may seed the shared generator, or be forked with one state in every worker.
        self._random = random or _random.SystemRandom().random
        try:
            self._read(policy)
        except (LookupError, TypeError) as error:
            raise ValueError(
                f"This is not a routing policy ({type(error).__name__}: {error}). Pass the parsed "
                "JSON of a file that route wrote, or its path to Router.load."
            ) from None

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        holdout: float = 0,
        explore: float = 0,
        sticky: str | None = None,
        random: Callable[[], float] | None = None,
    ) -> "Router":
        """The router of a policy file."""
        with open(path, encoding="utf-8-sig") as file:
            policy = json.load(file)
        return cls(policy, holdout=holdout, explore=explore, sticky=sticky, random=random)

    def choose(self, fields: Mapping[str, object], *, down: Collection[str] = ()) -> Choice:
        """Never raises. Configs in `down` are passed over, unless that leaves none.

        Args:
            fields: The request's, named as the examples' were.
        """
        fields = fields if isinstance(fields, Mapping) else {}
        down = [down] if isinstance(down, str) else down or ()
        when = tuple(_segment_text(fields.get(name)) for name in self._segment)
        route = self._routes.get(when, self._default)
        ranked = self._model.ranked(route, fields) if self._model else route.order
        order = [config for config in ranked if config not in down] or [ranked[0]]
        chances = self._chances(route, order)
        key = None if self._sticky is None else _text_of(fields.get(self._sticky))
        chosen = self._draw(chances, key)

        chance = chances[chosen]
        probability = chance + self._holdout * (1 / len(order) - chance)
        levels, values = self._configs[chosen]
        record = Record(
            config=chosen,
            probability=probability,
            policyChoice=order[0],
            policyHash=self._hash,
            candidates=",".join(config for config in self._configs if config in chances),
            route=route.name,
            sticky=_hash_of(key) if key else None,
        )
        fallbacks = tuple(config for config in order if config != chosen)
        return Choice(chosen, dict(levels), dict(values), fallbacks, probability, record)

    def _chances(self, route: _Route, order: Sequence[str]) -> dict[str, float]:
        """The configs that a request may get, each with its chance if it is not held out."""
        p_best = [route.p_best.get(config, 0) for config in order]
        total = _sum(p_best)
        explored = self._explore if total > 0 else 0
        chances = [explored * chance / total if explored else 0.0 for chance in p_best]
        chances[0] += 1 - explored
        pairs = zip(order, chances, strict=True)
        return {config: chance for config, chance in pairs if self._holdout > 0 or chance > 0}

    def _draw(self, chances: Mapping[str, float], key: str | None) -> str:
        configs, holdout = list(chances), self._holdout
        if key:
            # Being held out is a draw of its own, so a holdout moves nobody else.
            if _hash_of(f"holdout\n{key}") / 2**32 < holdout:
                return max(configs, key=lambda config: _hash_of(f"config\n{config}\n{key}"))
            left = _hash_of(key) / 2**32
        elif len(configs) == 1:
            return configs[0]
        else:
            draw = self._random()
            if draw < holdout:
                return configs[int(draw / holdout * len(configs))]
            left = (draw - holdout) / (1 - holdout)
        for config, chance in chances.items():
            left -= chance
            if left < 0:
                return config
        return configs[0]

    def _read(self, policy: Mapping[str, Any]) -> None:
        if policy["version"] > _POLICY_VERSION:
            raise ValueError(
                f"This policy is of version {policy['version']}, and this bestworst reads up to "
                f"{_POLICY_VERSION}. Upgrade it."
            )
        if policy["format"] != "bestworst-policy" or policy["version"] < 1:
            raise TypeError("its format or its version is unknown")
        self._segment = [str(name) for name in policy["segment"]]
        self._configs = {
            config["id"]: (dict(config["levels"]), dict(config["values"]))
            for config in policy["configs"]
        }
        self._model = _TextModel(policy["text"]) if "text" in policy else None
        self._default = self._route_of(policy["default"])
        self._routes: dict[tuple[str | None, ...], _Route] = {}
        for route in policy["routes"]:
            when = tuple(route["when"])
            if when in self._routes or len(when) != len(self._segment):
                raise ValueError(
                    f"The policy's route for {list(when)} is there twice, or does not have one "
                    "value for each segment field."
                )
            self._routes[when] = self._route_of(route)
        self._hash = _hash_of_policy(policy)

    def _route_of(self, route: Mapping[str, Any]) -> _Route:
        order = (route["config"], *route["fallbacks"])
        for config in order:
            if config not in self._configs:
                raise ValueError(
                    f"The policy routes to {config!r}, which is not among its configs."
                )
        scored = self._model.configs if self._model else ()
        return _Route(
            name=",".join(route.get("when", ())),
            order=order,
            p_best={each["id"]: each["pBest"] + 0.0 for each in route["estimates"]},
            offsets=dict(zip(scored, map(float, route.get("offsets", ())), strict=False)),
        )


class _TextModel:
    """Scores each config by what a request says."""

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._field, self._size = model["field"], operator.index(model["size"])
        self._reads_numbers = {"numbers": True, "text": False}[model["kind"]]
        self._shortest, self._longest = map(float, model["lengths"])
        self.configs: dict[str, tuple[tuple[int, ...], list[float]]] = {}
        for config in model["configs"]:
            packed = base64.b64decode(config["weights"])
            if len(packed) != 2 * self._size:
                raise ValueError(f"The policy's weights for {config['id']!r} are not whole.")
            terms = [config[name] + 0.0 for name in _TERMS]
            self.configs[config["id"]] = (struct.unpack(f"<{self._size}h", packed), terms)

    def ranked(self, route: _Route, fields: Mapping[str, object]) -> Sequence[str]:
        """The route's configs in the order that suits this request."""
        request = fields.get(self._field)
        scores = self._of_numbers(request) if self._reads_numbers else self._of_text(request)
        if scores is None:
            return route.order
        return sorted(
            route.order, key=lambda c: -scores.get(c, -math.inf) - route.offsets.get(c, 0)
        )

    def _of_numbers(self, request: object) -> dict[str, float] | None:
        plain = _plain(request)
        vector = [_plain(item) for item in (plain if isinstance(plain, list | tuple) else [plain])]
        is_sound = all(type(item) in (int, float) and abs(item) < 1.7e308 for item in vector)
        if len(vector) != self._size or not is_sound:
            return None
        return {
            config: bias + scale * _sum(map(operator.mul, map(float, vector), weights))
            for config, (weights, (bias, scale, *_)) in self.configs.items()
        }

    def _of_text(self, request: object) -> dict[str, float] | None:
        text, size = _read_request(request)
        buckets = _buckets_of(text, self._size)
        if not buckets:
            return None
        length = min(max(size, self._shortest), self._longest)
        return {
            config: bias
            + scale * sum(weights[bucket] for bucket in buckets) / math.sqrt(len(buckets))
            + per_log_length * math.log(1 + length)
            + per_length * length
            for config, (weights, (bias, scale, per_log_length, per_length)) in self.configs.items()
        }


# What follows is part of the policy's format, which is defined by what JavaScript does. So text is
# counted in UTF-16 code units, and numbers are added and written as they are there.

_MOST_UNITS = 4096
_MOST_PIECES = 64
_FNV_START = 0x811C9DC5
_FNV_PRIME = 0x01000193
_WORD = re.compile("[0-9]+|[a-z\u00c0-\u0dff]+|[^\x00- ]")
_INDEX = re.compile("0|[1-9][0-9]{0,8}")
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _sum(numbers: Iterable[float]) -> float:
    """From Python 3.12, `sum` rounds differently."""
    return functools.reduce(operator.add, numbers, 0.0)


def _plain(value: Any) -> Any:
    """An enum's value, or NumPy's numbers and arrays as Python's own."""
    if isinstance(value, enum.Enum):
        return value.value
    return value.tolist() if hasattr(type(value), "tolist") else value


def _text_of(field: object) -> str | None:
    """A missing field is blank. A dict or a list has no text, and matches nothing."""
    value = _plain(field)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if value == 0 or 1e-6 <= abs(value) < 1e21:
            return format(decimal.Decimal(repr(value + 0.0)), "f").removesuffix(".0")
        return repr(value).replace("e-0", "e-").replace("inf", "Infinity")
    # A UUID has a text of its own. A plain object's would be its address.
    has_text = isinstance(value, int) or any(
        "__str__" in vars(kind) for kind in type(value).__mro__[:-1]
    )
    return str(value) if has_text else None


def _segment_text(field: object) -> str | None:
    text = _text_of(field)
    if text is None:
        return None
    text = unicodedata.normalize("NFC", text.strip(_SPACES))
    return text.lower() if text.lower() in ("true", "false") else text


def _units(text: str) -> str:
    """The text with one character for each UTF-16 code unit."""
    if text.isascii():
        return text
    packed = text.encode("utf-16-le", "surrogatepass")
    return "".join(map(chr, struct.unpack(f"<{len(packed) // 2}H", packed)))


def _ends(units: str) -> str:
    half = _MOST_UNITS // 2
    return units if len(units) <= _MOST_UNITS else f"{units[:half]}\n{units[-half:]}"


def _read_request(request: object) -> tuple[str, int]:
    """What a request says, and its size. Of a chat, only the user's turns are read."""
    if isinstance(request, Mapping):
        # JavaScript puts keys that are whole numbers first, in rising order.
        keys = sorted(request, key=lambda k: int(k) if _INDEX.fullmatch(str(k)) else math.inf)
        request = [request[key] for key in keys]
    said, size = [], 0
    for item in request[-_MOST_PIECES:] if isinstance(request, list | tuple) else [request]:
        turn = item if isinstance(item, Mapping) else {}
        content = turn.get("content", item)
        parts = [content]
        if isinstance(content, list | tuple):
            pieces = content[-_MOST_PIECES:]
            parts = [piece.get("text") for piece in pieces if isinstance(piece, Mapping)]
        for part in parts:
            if isinstance(part, str):
                size += len(part.encode("utf-16-le", "surrogatepass")) // 2
                if turn.get("role", "user") == "user":
                    # Only its ends are read, so a long part is cut before it is converted.
                    kept = part[:_MOST_UNITS] + part[_MOST_UNITS:][-_MOST_UNITS:]
                    said.append(_ends(_units(kept)))
    packed = _ends("\n".join(said)).encode("utf-16-le", "surrogatepass")
    return packed.decode("utf-16-le", "surrogatepass"), size


def _buckets_of(text: str, size: int) -> set[int]:
    """The buckets of a text's words, and of each two in a row."""
    words = _WORD.findall(_units(unicodedata.normalize("NFKC", text).lower()))
    hashes = [_fnv("0" if "0" <= word[0] <= "9" else word) for word in words]
    pairs = [
        _times(_times(first, _FNV_PRIME) ^ second, _FNV_PRIME)
        for first, second in itertools.pairwise(hashes)
    ]
    return {(each ^ (each >> 15)) & (size - 1) for each in hashes + pairs}


def _times(a: int, b: int) -> int:
    return (a * b) & 0xFFFFFFFF


def _fnv(units: str) -> int:
    mixed = _FNV_START
    for unit in units:
        mixed = _times(mixed ^ ord(unit), _FNV_PRIME)
    return mixed


def _hash_of_policy(policy: Mapping[str, Any]) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""

    def millionths(values: Iterable[float]) -> list[int]:
        return [math.floor(value * 1e6) for value in values]

    lines = [policy["segment"]]
    for route in ({**policy["default"], "when": ()}, *policy["routes"]):
        offsets = millionths(route.get("offsets", ()))
        lines.append([*route["when"], route["config"], *route["fallbacks"], *offsets])
    for config in policy["text"]["configs"] if "text" in policy else ():
        terms = millionths(config[name] for name in _TERMS)
        lines.append([config["id"], config["weights"], *terms])
    text = "\n".join(",".join(map(str, line)) for line in lines)
    return f"p{_hash_of(text)}"


def _hash_of(key: str) -> int:
    """FNV-1a and MurmurHash3's finaliser. A change would move users from one config to another."""
    mixed = _fnv(_units(key))
    mixed = _times(mixed ^ (mixed >> 16), 0x85EBCA6B)
    mixed = _times(mixed ^ (mixed >> 13), 0xC2B2AE35)
    return mixed ^ (mixed >> 16)
