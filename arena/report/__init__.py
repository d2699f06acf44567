"""Results for people: terminal tables, an HTML page, and files for papers."""
