"""How files change: rules, the gate, requests, history and trust."""
