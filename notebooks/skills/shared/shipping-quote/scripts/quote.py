"""What the shop charges for shipping."""

import math

from zones import zone_of

FREE_FROM = 60


def quote(grams: int, country: str, total: float = 0) -> dict:
    """The zone and the price in euros of one parcel. At home, a large order ships free."""
    zone = zone_of(country)
    extra_kilos = max(0, math.ceil(grams / 1000) - 1)
    cents = zone.first_kilo + extra_kilos * zone.extra_kilo
    free = zone.name == "home" and total >= FREE_FROM
    return {"zone": zone.name, "price": 0 if free else cents / 100}
