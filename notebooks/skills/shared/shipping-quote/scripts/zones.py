"""Where the shop ships to. Prices are in cents."""

from typing import NamedTuple


class Zone(NamedTuple):
    name: str
    countries: tuple[str, ...]
    first_kilo: int
    extra_kilo: int


ZONES = [
    Zone("home", ("DE",), 490, 100),
    Zone("neighbours", ("AT", "BE", "DK", "FR", "NL", "PL"), 890, 250),
    Zone("europe", ("ES", "FI", "IE", "IT", "PT", "SE"), 1290, 350),
]


def zone_of(country: str) -> Zone:
    for zone in ZONES:
        if country.upper() in zone.countries:
            return zone
    raise ValueError(f"We do not ship to {country!r}.")
