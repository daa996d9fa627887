"""The behaviour browser: static pages for reading what models think."""
