from textlode.links.foil import FOIL as FOIL
from textlode.links.graph import LinkGraph as LinkGraph
from textlode.links.phits import PHITS as PHITS
from textlode.links.phits import Citations as Citations
from textlode.links.relations import Predicates as Predicates
from textlode.links.relations import link_views as link_views
from textlode.links.relations import page_views as page_views
