"""A site's pages as a database of entities, attributes and relations, after WebKB (Craven and others, 2000)."""

from textlode.knowledge.building import build_knowledge_base
from textlode.knowledge.database import check_database_path, entity_table
from textlode.knowledge.ontology import Ontology

__all__ = ["Ontology", "build_knowledge_base", "check_database_path", "entity_table"]
