"""The built-in games. Each folder holds one game's rules, kernel, script and reference engine."""
