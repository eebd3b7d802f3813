"""Tasks, votes and scales: what every other folder speaks of."""

from dissent.domain.arrays import Bools, Floats, Ints, summing_matrix
from dissent.domain.content import Content, ContentEncoder, Medium, held_out, text_keys
from dissent.domain.corpus import Corpus
from dissent.domain.encoding import Encoding
from dissent.domain.estimate import Estimate, mean_of, share_of
from dissent.domain.form import Form
from dissent.domain.question import Question
from dissent.domain.scale import Classes, Scale, as_number
from dissent.domain.votes import Votes, disagreement
