org: acme
sources:
  project: {path: skills}
  shared: {store: $SKILLS_DB, scope: org}
  personal: {store: $SKILLS_DB, scope: user}
conversations: $SKILLS_DB
permissions:
  - {operations: [write], paths: ["/skills/personal/diary/**"], mode: interrupt}
