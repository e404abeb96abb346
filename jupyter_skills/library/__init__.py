"""Many skills: sources, the catalog, rules, the gate, requests and history."""
