from textlode.topics.lda import LDA as LDA
from textlode.topics.lsi import LSI as LSI
from textlode.topics.plsa import PLSA as PLSA
