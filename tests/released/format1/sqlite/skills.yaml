org: acme
sources:
  project: {path: skills}
  shared: {store: sqlite, scope: org}
  personal: {store: sqlite, scope: user}
conversations: sqlite
permissions:
  - {operations: [write], paths: ["/skills/personal/diary/**"], mode: interrupt}
