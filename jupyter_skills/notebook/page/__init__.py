"""What a skill's page shows. Its calls are in `sidebar/calls/`, as it shares the sidebar's comm."""
