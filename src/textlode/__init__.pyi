from textlode.analysis import Analyzer as Analyzer
from textlode.api.classification import evaluate_classifier as evaluate_classifier
from textlode.api.classification import predict_labels as predict_labels
from textlode.api.classification import train_classifier as train_classifier
from textlode.api.corpus import Corpus as Corpus
from textlode.api.extraction import extract_table as extract_table
from textlode.api.index import Index as Index
from textlode.api.originals import copy_originals as copy_originals
from textlode.api.report import write_report as write_report
from textlode.api.retrieval_evaluation import compare_rankings as compare_rankings
from textlode.api.retrieval_evaluation import evaluate_search as evaluate_search
from textlode.api.writing import write as write
from textlode.core.errors import TextlodeError as TextlodeError
from textlode.corpus.dictionary import Dictionary as Dictionary
from textlode.encoders import Encoder as Encoder
from textlode.extract.rules import Rules as Rules
from textlode.knowledge import build_knowledge_base as build_knowledge_base
from textlode.models.classifier.classifier import Classifier as Classifier
from textlode.models.model_file import load as load
from textlode.models.tagger import Tagger as Tagger
from textlode.models.themes.clusterer import Clusterer as Clusterer
from textlode.models.themes.topic_model import TopicModel as TopicModel
from textlode.models.vectorizer import Vectorizer as Vectorizer
from textlode.reading.reader import read as read

__version__: str
