"""Columns that say who or which a row is about: people, groups of rows, and things like stores."""

import re
from collections.abc import Sequence

import numpy as np

from wirebrain.data.tables.cells import Floats

LEAST_IDS = 6  # fewer different values are a category, whatever the column is called
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_ID_ENDINGS = _ID_WORDS | {"name", "no", "nr", "num", "number", "code", "key"}
_PERSONAL_NAME = re.compile(
    r"(?:first|last|given|family|full|middle|nick|sur|user|fore|your|contact)name$"
    r"|(?:^|street|home|mail|ip|your)address$|^name$"
)
_PERSONAL_NUMBER = re.compile(
    r"(?:ssn|socialsecurity|passport|iban|phone|mobile|tele?fon[eo]?|whatsapp"
    r"|^(?:tel|cell|fax|contact|handy))(?:no|nr|num|number)?$"
)
# Words that only happen to end in "id".
_WORD_IN_ID = re.compile(
    r"(?:[aou]id|acid|[ou]bid|^bid|^[klm]id|[bg]rid|[aeiou][dgm]id|[aoi]lid|[aie]pid|[aio]vid|arid)$"
)
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "number", "key", "unnamed", "serial", "num"}
_COUNTER_WORDS |= {"rownames", "instant", "obs", "observation", "case", "record", "entry", "sno"}
_COUNTER_WORDS |= {"", "i", "line", "seq", "sl", "sr", "sn", "nummer", "numero", "column"}
_QUANTITY = re.compile(
    r"\b(?:[xtn]\b|age\b|time|step|year|month|week|day|hour|minute|second|temp|degree|celsius|angle|speed"
    r"|distance|depth|height|length|size|weight|dose|volt|level|percent|pressure"
    r"|price|cost|revenue|sale|income|amount|value|total|asset|budget|gdp|population|byte)(?:s|[a-z]{3,})?\b"
)
_MANY_DIGITS = re.compile(r"\D*(?:\d\D*){6,}")
_PEOPLE = {"patient", "customer", "client", "user", "person", "student", "pupil", "employee"}
_PEOPLE |= {"member", "participant", "respondent", "applicant", "donor", "guest", "passenger"}
_UNITS = {"subject", "recording", "session", "trial", "specimen", "animal", "family", "household"}
_UNITS |= {"store", "shop", "branch", "site", "school", "hospital", "clinic", "farm", "station"}
_UNITS |= {"device", "machine", "sensor", "product", "item", "sku", "seller", "vendor", "company"}
_CONTACT = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|\+\d[\d ()-]{7,}|\(?\d{3}\)?[ .-]\d{2,3}[ .-]\d{4}"
    r"|0[1-9](?: ?\d){8,10}"
)
_CODE = re.compile(r"[^\W\d]{1,12}[-_ #]?\d+|[0-9a-f-]{8,}")
_FULL_NAME = re.compile(r"[A-Z][^\W\dA-Z]+,? (?:[A-Z]\. )?[A-Z][^\W\d]+")


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def is_id_name(name: str) -> bool:
    words = name_words(name)
    is_run_together = words[-1].endswith("id") and not _WORD_IN_ID.search(words[-1])
    return words[0] in _ID_WORDS or words[-1] in _ID_WORDS or is_run_together


def ends_as_id(name: str) -> bool:
    return "".join(name_words(name)).endswith(tuple(_ID_ENDINGS)) or is_id_name(name)


def counts_up(filled: Floats) -> bool:
    """From 0 or 1. Rows without a target may have left holes in the count."""
    is_dense = len(filled) >= 10 and filled[0] in (0, 1) and filled[-1] < 1.25 * len(filled)
    return bool(is_dense and (np.diff(filled) > 0).all() and not (filled % 1).any())


def is_named_as_quantity(name: str) -> bool:
    return bool(_QUANTITY.search(" ".join(name_words(name))))


def why_an_id(name: str, whole: Floats) -> str:
    """The reason to take these whole numbers for ids, if there is one."""
    words, different = name_words(name), len(np.unique(whole))
    if different <= 0.9 * len(whole) or not np.isfinite(whole).all():
        return ""
    if is_id_name(name):
        return "an id"
    if is_named_as_quantity(name) or len(whole) < 10:
        return ""
    # Phone and account numbers are long, and all as long. So are Unix times.
    low, high = whole.min(), whole.max()
    is_unix_time = any(1e9 * unit < low and high < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    if low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and not is_unix_time:
        is_round = (whole % 100 == 0).mean() > 0.5
        return "an id" if not is_round and (ends_as_id(name) or low >= 2e9) else ""
    is_counter = words[-1] in _COUNTER_WORDS or ends_as_id(name)
    if counts_up(whole):  # people number things from 1, and measure from 0
        return "row numbers" if is_counter or whole[0] == 1 else ""
    is_named = is_counter and (words not in ([""], ["column"]) or name == "column_1")
    is_dense = different == len(whole) and high - low < 1.25 * len(whole)
    return "row numbers" if is_named and is_dense and not 1500 < low < high < 2200 else ""


def are_names_or_contacts(words: Sequence[str]) -> bool:
    return _mostly(_FULL_NAME, words) or _mostly(_CONTACT, words)


def _names_one_of(name: str, nouns: set[str]) -> bool:
    """Whether it is such as "store", "Store No" or "storeid", and not "store size"."""
    joined = "".join(name_words(name))
    return any(joined.removesuffix(ending) in nouns for ending in ("", *_ID_ENDINGS))


def _mostly(pattern: re.Pattern[str], words: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(word)) for word in words) > 0.8 * len(words)


def is_named_as_people(name: str) -> bool:
    joined = "".join(name_words(name))
    is_personal = _PERSONAL_NAME.search(joined) or _PERSONAL_NUMBER.search(joined)
    return bool(is_personal) or _names_one_of(name, _PEOPLE)


def identifies_people(name: str, words: Sequence[str]) -> bool:
    """`words` are some of the column's different values."""
    if _mostly(_CONTACT, words):
        return True
    if _PERSONAL_NUMBER.search("".join(name_words(name))):  # "phone" may also hold makes of phone
        return _mostly(_MANY_DIGITS, words)
    if name_words(name) == ["name"] and not any(word[:1].isupper() for word in words):
        return False  # things have names too
    return is_named_as_people(name) and len(words) >= LEAST_IDS


def is_named_as_id(name: str) -> bool:
    return is_id_name(name) or _names_one_of(name, _UNITS)


def may_name_groups(name: str) -> bool:
    return is_named_as_id(name) or is_named_as_people(name)


def looks_like_id(name: str, words: Sequence[str]) -> bool:
    is_spelt_so = _mostly(_CODE, words) or _mostly(_FULL_NAME, words)
    return len(words) >= LEAST_IDS and (is_named_as_id(name) or is_spelt_so)


def fixes_targets(codes: Floats, targets: Floats) -> bool:
    """Whether rows of one code all but always have the same targets, beyond what chance gives."""
    order = codes.argsort(kind="stable")
    same = codes[order[1:]] == codes[order[:-1]]
    if same.sum() < LEAST_IDS or not targets.size:
        return False
    changes = (targets[order[1:]] != targets[order[:-1]]).any(axis=1)[same].mean()
    shuffled = np.random.default_rng(0).permutation(targets)
    return bool(changes < 0.05 * (shuffled != targets).any(axis=1).mean())
