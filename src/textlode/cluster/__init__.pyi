from textlode.cluster.agglomerative import Agglomerative as Agglomerative
from textlode.cluster.bottleneck import InformationBottleneck as InformationBottleneck
from textlode.cluster.canopies import Canopies as Canopies
from textlode.cluster.canopies import find_canopies as find_canopies
from textlode.cluster.hierarchy import Hierarchy as Hierarchy
from textlode.cluster.kmeans import SphericalKMeans as SphericalKMeans
from textlode.cluster.mixture import MultinomialMixture as MultinomialMixture
from textlode.cluster.structure import structure_distance as structure_distance
