"""What many soups become: counted in a census, on threads or a cluster, or identified in bulk."""

from lifeplane.soup_search.api import census, census_soup
from lifeplane.soup_search.bulk import identify_many
from lifeplane.soup_search.results import Census

__all__ = ["Census", "census", "census_soup", "identify_many"]
