import pytest

from gitmem.app.graph import graph_of
from tests.search.shelf import Shelf


class GraphShelf(Shelf):
    def graph(self, entity="", limit=500):
        return graph_of(self.rig.app, self.project, entity, limit)

    def links(self, entity=""):
        graph = self.graph(entity)
        names = {node.id: node.name for node in graph.nodes}
        return {(names[link.start], link.type, names[link.end]) for link in graph.links}

    def statuses(self, entity=""):
        return {node.name: node.status for node in self.graph(entity).nodes}


@pytest.fixture
def shelf(rig):
    return GraphShelf(rig)
