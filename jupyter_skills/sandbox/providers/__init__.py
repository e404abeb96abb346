"""The kinds of sandbox: `local`, under one of two confinements, and `remote`, such as Daytona."""
