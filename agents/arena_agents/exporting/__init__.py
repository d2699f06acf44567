"""From torch modules to policy files."""
