import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS, topics

from tallybayes import NaiveBayes


@pytest.fixture
def mails():
    """A tuned model of six normal mails and four spam."""
    return NaiveBayes().fit(MAIL_TEXTS, MAIL_LABELS)


@pytest.fixture
def three_topics():
    return NaiveBayes().fit(*topics(300, shares=(3, 2, 1)))
