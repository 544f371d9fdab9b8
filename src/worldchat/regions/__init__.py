"""The world map: places grouped into regions by what is said there (Leuski and Lavrenko, task D)."""
