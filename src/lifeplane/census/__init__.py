"""Count the objects that random soups leave, on this machine's cores or on a Dask cluster."""

from lifeplane.census.results import Census
from lifeplane.census.taking import census, census_soup

__all__ = ["Census", "census", "census_soup"]
