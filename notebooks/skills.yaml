# The example workspace of the tutorials: a small online shop.
org: shop
sources:
  shared: {path: skills/shared}
  personal: {store: sqlite, scope: user}
permissions:
  - {operations: [write], paths: ["/skills/shared/**"], mode: deny}
